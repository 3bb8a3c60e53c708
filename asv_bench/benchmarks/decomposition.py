import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Decomposition(OnTrainedMap):
    def prepare(self):
        self.stats = self.som.voronoi(self.X)

    def time_from_data(self, _):
        fastsom.decompose(self.fresh_map(), self.X)

    def time_from_statistics(self, _):
        fastsom.decompose(self.som, self.stats)
