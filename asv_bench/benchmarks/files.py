import contextlib
import io
import tempfile
from pathlib import Path

import pandas as pd

import fastsom
from fastsom.cli.main import main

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

    def time_sompak(self, _):
        fastsom.sompak.write_map(self.som, self.path.with_suffix(".cod"))
        fastsom.sompak.read_map(self.path.with_suffix(".cod"))

    def time_checkpoints(self, _):
        with tempfile.TemporaryDirectory() as folder:
            fastsom.train(self.X, self.som.grid, epochs=4, checkpoint=Path(folder, "run.npz"))


class Commands(OnTrainedMap):
    def prepare(self):
        self.folder = tempfile.TemporaryDirectory()
        self.data, self.map, self.output = (f"{self.folder.name}/{name}" for name in "abc")
        pd.DataFrame(self.X[:50_000, :16]).add_prefix("x").to_csv(self.data, index=False)
        self.time_train(None)

    def _run(self, *arguments):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            assert main(arguments) == 0

    def time_train(self, _):
        self._run("train", self.data, "-o", self.map, "--shape", "10x10")

    def time_map(self, _):
        self._run("map", self.map, self.data, "-o", self.output)
