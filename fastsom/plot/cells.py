"""Draw one coloured cell per unit, with row 0 at the top."""

import math
from typing import Any

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.plot.canvas import EMPTY
from fastsom.runtime.arrays import Floats, Indices
from fastsom.runtime.extras import require

_ANGLES = np.radians(np.arange(30, 390, 60))
_HEXAGON = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / math.sqrt(3)
# Beyond this many units, the cells are too small for outlines or smoothed edges to show.
_FEW_UNITS = 2500
# A long, thin map is stretched rather than drawn as a hairline.
_MAX_ASPECT = 12


def centers(grid: Grid) -> Floats:
    """Return where each unit is drawn. The planes of a 3-D grid lie side by side."""
    points = grid.graph.layout if grid.graph and grid.positions is None else grid.positions
    points = np.column_stack([np.asarray(points), np.zeros((grid.n_units, 2))])
    if len(grid.shape) == 3:
        points[:, 0] += points[:, 2] * (grid.shape[2] + 1)
    return points[:, :2]


def panel_size(grid: Grid, side: float) -> tuple[float, float]:
    """Return the inches for a panel of this grid, with its title and colour bar."""
    width, height = np.ptp(centers(grid), axis=0) + (1e-9 if grid.graph else 1)
    shape = float(np.clip(math.sqrt(width / height), 0.7, 2))
    return side * shape + 1, side / shape + 0.5


def draw_cells(ax: Any, grid: Grid, values: Floats, cmap: Any, **style: Any) -> Any:
    """Colour the units by their values, grey for NaN. Return what a colour bar needs."""
    collections = require("matplotlib.collections")
    style["cmap"] = require("matplotlib").colormaps.get_cmap(cmap).with_extremes(bad=EMPTY)
    points = centers(grid)
    shown = np.ma.masked_invalid(values)
    if grid.graph:
        ax.add_collection(collections.LineCollection(points[grid.edges], colors="0.6", zorder=0))
        size = min(8000 / grid.n_units, 200)
        ax.set(xticks=[], yticks=[])
        return ax.scatter(*points.T, size, values, plotnonfinite=True, **style)

    (width, height) = points.max(axis=0)
    is_small = grid.n_units <= _FEW_UNITS
    if grid.lattice == "hex":
        limits = style.pop("vmin", None), style.pop("vmax", None)
        cells = collections.PolyCollection(
            [_HEXAGON],
            offsets=points,
            offset_transform=require("matplotlib.transforms").AffineDeltaTransform(ax.transData),
            array=shown,
            edgecolors="face" if is_small else "none",
            linewidths=0.3,
            antialiased=is_small,
            rasterized=not is_small,
            **style,
        )
        cells.set_clim(*limits)
        ax.add_collection(cells, autolim=False)
    else:
        image = np.full((int(height) + 1, int(width) + 1), np.nan)
        image[tuple(points.T[::-1].astype(int))] = values
        cells = ax.imshow(image, interpolation="nearest", origin="upper", **style)
        for plane in range(1, grid.shape[0] if len(grid.shape) == 3 else 0):
            gap = plane * (grid.shape[2] + 1) - 1
            ax.axvspan(gap - 0.5, gap + 0.5, color=ax.get_facecolor(), linewidth=0)
    margin = _HEXAGON[:, 1].max() if grid.lattice == "hex" else 0.5
    ax.set(xlim=(-0.5, width + 0.5), ylim=(height + margin, -margin), frame_on=False)
    ax.set_aspect("equal" if 1 / _MAX_ASPECT < (width + 1) / (height + 1) < _MAX_ASPECT else "auto")
    _number_axes(ax, grid, points)
    return cells


def _number_axes(ax: Any, grid: Grid, points: Floats) -> None:
    """Mark a few rows and columns, or the planes, so that a unit can be found."""
    planes, rows, columns = (1, 1, *grid.shape)[-3:]
    ticks = require("matplotlib.ticker").MaxNLocator(4, integer=True, steps=[1, 2, 5, 10])

    def some(count: int) -> list[int]:
        return [int(i) for i in ticks.tick_values(0, max(count - 1, 1)) if 0 <= i < count]

    ax.set_yticks([points[row * columns, 1] for row in some(rows)], labels=some(rows))
    if planes > 1:
        middles = [plane * (columns + 1) + (columns - 1) / 2 for plane in some(planes)]
        ax.set_xticks(middles, labels=[f"plane {plane}" for plane in some(planes)])
    else:
        ax.set_xticks(some(columns))
    ax.tick_params(length=0, labelsize="small", labelcolor="0.35")


def label_places(points: Floats, labels: Indices, groups: Indices) -> Floats:
    """Return for each group the place of the unit that lies nearest to its middle."""
    members = (points[labels == group] for group in groups)
    return np.array(
        [own[((own - own.mean(axis=0)) ** 2).sum(axis=1).argmin()] for own in members]
    ).reshape(-1, 2)
