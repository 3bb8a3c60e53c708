import numpy as np

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Search(OnTrainedMap):
    def prepare(self):
        self.with_gaps = np.where(
            np.random.default_rng(0).random(self.X.shape) < 0.1, np.nan, self.X
        )

    def time_bmus(self, _):
        self.fresh_map().bmus(self.X)

    def time_bmus_with_gaps(self, _):
        self.fresh_map().bmus(self.with_gaps)

    def time_bmus_of_one_row(self, _):
        self.som.bmus(self.X[:1])

    def time_nearest(self, _):
        self.fresh_map().nearest(self.X)

    def time_project(self, _):
        self.fresh_map().project(self.X)

    def time_distances(self, _):
        self.som.distances(self.X[:2000])
