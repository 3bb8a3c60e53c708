"""Names, pies and stars, drawn on each unit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.units import label_counts
from fastsom.data.source import Data
from fastsom.model.map import Map, MapLike, encoding_of, map_of
from fastsom.plot import canvas, colors
from fastsom.plot.cells import centers, draw_cells, panel_size
from fastsom.runtime.arrays import Floats
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More lines of text do not fit in a unit.
_NAMES_PER_UNIT = 3
# More colours cannot be told apart.
_MAX_SLICES = 24
# At the size of a unit, an arc of so many points looks round.
_ARC_POINTS = 16


def _blank_map(som: Map, ax: Any, title: str, side: float) -> "Axes":
    axes: Axes = canvas.panel(ax, panel_size(som.grid, side))
    shades = np.indices(som.grid.shape).sum(axis=0).ravel() % 2 * 0.04 + 0.05
    draw_cells(axes, som.grid, shades, "Greys", vmin=0, vmax=1)
    axes.set_title(title, y=1)
    return axes


def labels(som: MapLike, X: Data, names: ArrayLike, *, ax: Any = None) -> "Axes":
    """Write on each unit the commonest names or classes of its rows, and how many more it has."""
    som = map_of(som)
    found, counts = label_counts(som, X, names)
    axes = _blank_map(som, ax, "Rows by unit", min(0.75 * np.sqrt(som.grid.n_units) + 2, 16))
    for (x, y), own in zip(centers(som.grid), counts, strict=True):
        present = np.flatnonzero(own)
        shown = present[np.argsort(-own[present], kind="stable")[:_NAMES_PER_UNIT]]
        lines = [_with_count(f"{found[i]!s:.14}", own[i]) for i in shown]
        if len(present) > len(shown):
            lines.append(f"+{len(present) - len(shown)}")
        if lines:
            axes.text(
                x, y, "\n".join(lines), ha="center", va="center", size=7, **canvas.plain(*lines)
            )
    return axes


def _with_count(name: str, count: float) -> str:
    return name if count == 1 else f"{name} ({count:g})"


def pies(som: MapLike, X: Data, classes: ArrayLike, *, ax: Any = None) -> "Axes":
    """Draw each unit's shares of some classes as a pie, whose area follows its number of rows."""
    som = map_of(som)
    names, counts = label_counts(som, X, classes)
    totals = counts.sum(axis=1, keepdims=True)
    radii = np.broadcast_to(np.sqrt(totals / (totals.max() or 1)), counts.shape)
    return _wedges(
        som, ax, "Classes by unit", list(names), counts / np.where(totals > 0, totals, 1), radii
    )


def stars(som: MapLike, features: Sequence[int | str] | None = None, *, ax: Any = None) -> "Axes":
    """Draw each prototype as a star, whose rays run from each feature's low to its high."""
    som = map_of(som)
    chosen = encoding_of(som).feature_indices(features)
    values = som.codebook[:, chosen]
    low, high = colors.limits(values)
    radii = np.nan_to_num(np.clip((values - low) / np.where(high > low, high - low, 1), 0, 1))
    names = list(map(encoding_of(som).feature_label, chosen))
    return _wedges(
        som, ax, "Prototypes", names, np.full(values.shape, 1 / max(len(chosen), 1)), radii
    )


def _wedges(
    som: Map, ax: Any, title: str, names: list[Any], shares: Floats, radii: Floats
) -> "Axes":
    if not 1 <= len(names) <= _MAX_SLICES:
        raise ValueError(f"cannot tell {len(names)} slices apart; choose 1 to {_MAX_SLICES}")
    axes = _blank_map(som, ax, title, 6)
    places = centers(som.grid)
    size = 0.48 * (np.ptp(places, axis=0).max() / np.sqrt(len(places)) if som.grid.graph else 1)
    ends = shares.cumsum(axis=1)
    handles = []
    for i, color in enumerate(colors.distinct(len(names))):
        angles = 2 * np.pi * np.linspace(ends[:, i] - shares[:, i], ends[:, i], _ARC_POINTS, axis=1)
        arcs = np.stack([np.sin(angles), -np.cos(angles)], axis=2) * size * radii[:, i, None, None]
        shapes = np.hstack([0 * arcs[:, :1], arcs]) + places[:, None]
        wedges = require("matplotlib.collections").PolyCollection(
            shapes[shares[:, i] > 0], facecolors=color, linewidths=0, zorder=3
        )
        handles.append(axes.add_collection(wedges, autolim=False))
    texts = [canvas.wrapped(str(name)) for name in names]
    legend = axes.legend(
        handles, texts, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    for text in legend.get_texts():
        text.set(**canvas.plain(*texts))
    return axes
