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
