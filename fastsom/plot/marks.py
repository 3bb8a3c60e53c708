"""A diagnosis, drawn on the map."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom import quality
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.model.map import MapLike, map_of
from fastsom.plot import canvas
from fastsom.plot.cells import centers
from fastsom.plot.maps import units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS = {
    "fold": ("^", canvas.GREEN),
    "twist": ("X", canvas.VERMILION),
    "misplaced": ("o", canvas.ORANGE),
    "mixed": ("D", canvas.BLUE),
    "outlier": ("s", canvas.PURPLE),
}


def findings(som: MapLike, found: Iterable[Finding], *, ax: Any = None) -> "Axes":
    """Mark the units of each finding from `diagnose` on the map's U-matrix."""
    som = map_of(som)
    found = list(found)
    points = centers(som.grid)
    title = "Findings on the U-matrix" if found else "U-matrix: no findings"
    axes = units(som, quality.u_matrix(som), ax=ax, title=title, cmap="Blues")
    size = float(np.clip(12_000 / som.grid.n_units, 12, 110))
    for kind, (marker, color) in _MARKS.items():
        marked = [unit for finding in found if finding.kind == kind for unit in finding.units]
        if marked:
            style: dict[str, Any] = {
                "marker": marker,
                "color": color,
                "edgecolors": "black",
                "linewidths": 0.5,
            }
            x, y = points[marked].T
            axes.scatter(x, y, size, label=kind, zorder=3, **style)
    if any(finding.units for finding in found):
        axes.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=1.6,
            ncols=4,
            frameon=False,
            columnspacing=0.6,
            handletextpad=0.1,
        )
    return axes
