from fastsom import quality

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Errors(OnTrainedMap):
    def time_quantization_error(self, _):
        quality.quantization_error(self.fresh_map(), self.X)

    def time_topographic_error(self, _):
        quality.topographic_error(self.fresh_map(), self.X)

    def time_summary(self, _):
        quality.summary(self.fresh_map(), self.X)


@with_peak_memory
class Topology(OnTrainedMap):
    def time_u_matrix(self, _):
        quality.u_matrix(self.fresh_map())

    def time_topographic_product(self, _):
        quality.topographic_product(self.som, sample_size=200)

    def time_topographic_function(self, _):
        quality.topographic_function(self.som, self.X)

    def time_trustworthiness(self, _):
        quality.trustworthiness(self.som, self.X, sample_size=3000)

    def time_continuity(self, _):
        quality.continuity(self.som, self.X, sample_size=3000)

    def time_c_measure(self, _):
        quality.c_measure(self.som, self.X, sample_size=3000)
