import tempfile
from pathlib import Path

import dask.array as da
import h5py
import numpy as np

import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Chunks(OnTrainedMap):
    def prepare(self):
        self.folder = tempfile.TemporaryDirectory()
        path = Path(self.folder.name, "X.npy")
        np.save(path, self.X)
        self.mapped = np.load(path, mmap_mode="r")
        self.stored = h5py.File(path.with_suffix(".h5"), "w").create_dataset("X", data=self.X)
        self.chunks = da.from_array(self.X, (len(self.X) // 4, -1))

    def time_memory_map(self, _):
        fastsom.train(self.mapped, self.som.grid, epochs=4)

    def time_hdf5(self, _):
        fastsom.train(self.stored, self.som.grid, epochs=4)

    def time_dask(self, _):
        fastsom.train(self.chunks, self.som.grid, epochs=4)
