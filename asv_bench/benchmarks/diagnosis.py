import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Diagnosis(OnTrainedMap):
    def prepare(self):
        self.faulty = fastsom.faults.swap(fastsom.faults.twist(self.som, 4), 11, 88)

    def time_diagnose(self, _):
        fastsom.diagnose(self.faulty, self.X)

    def time_repair(self, _):
        fastsom.repair(self.faulty, self.X)

    def time_local_shape(self, _):
        fastsom.local_shape(self.faulty)
