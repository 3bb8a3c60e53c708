import io
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import fastsom

from .base import OnTrainedMap


class Plots(OnTrainedMap):
    def time_decomposition(self, _):
        d = fastsom.decompose(self.som, self.X)
        fastsom.plot.decomposition(d, ax=Figure()).savefig(io.BytesIO())

    def time_components(self, _):
        fastsom.plot.components(self.som, range(4), ax=Figure()).savefig(io.BytesIO())

    def time_mesh(self, _):
        fastsom.plot.mesh(self.som, self.X, ax=Figure()).figure.savefig(io.BytesIO())

    def time_report(self, _):
        with tempfile.TemporaryDirectory() as folder:
            fastsom.report(self.som, self.X, Path(folder, "report.html"))
