import tempfile
from pathlib import Path

import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Files(OnTrainedMap):
    def prepare(self):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "map.npz")
        fastsom.save(self.som, self.path)

    def time_save(self, _):
        fastsom.save(self.som, self.path)

    def time_load(self, _):
        fastsom.load(self.path)
