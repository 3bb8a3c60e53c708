"""Values per unit, drawn on the grid."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastsom import quality
from fastsom.analysis.segments.segments import Segments, legend_of
from fastsom.data import checks
from fastsom.data.cells import NO_LEVEL, classes
from fastsom.data.labels import by_label
from fastsom.data.source import Data
from fastsom.decomposition import Decomposition
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model.map import Map, MapLike, encoding_of, held_map, map_of, stats_for
from fastsom.plot import canvas, colors
from fastsom.plot.cells import centers, draw_cells, label_places, panel_size
from fastsom.quality import walks
from fastsom.runtime.arrays import Array
from fastsom.runtime.extras import require
from fastsom.search.stats import VoronoiStats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More panels, or colours, cannot be read.
MAX_COMPONENTS = 100
_EXTENDS = "neither", "min", "max", "both"


def units(
    som: MapLike | GridLike,
    values: ArrayLike,
    *,
    ax: Any = None,
    title: str = "",
    cmap: Any = "viridis",
    **style: Any,
) -> "Axes":
    """Colour each unit by a value, grey where it is NaN, and add a colour bar.

    `values` has the shape (n_units,) or that of the grid. `style` may hold ``vmin``, ``vmax`` or
    ``norm``. By default a few outlying values lie beyond the ends of the scale.
    """
    held = held_map(som)
    grid = held.grid if held else Grid.of(cast(GridLike, som))
    array = checks.real_array(by_label(values, None, "values", "unit"), "values").astype(np.float64)
    flat = _per_unit(grid, array, "values")
    axes: Axes = canvas.panel(ax, panel_size(grid, 4))
    low, high = colors.limits(flat[:, None])[:, 0]
    if "norm" not in style and high > low:
        style = {"vmin": low, "vmax": high} | style
    cells = draw_cells(axes, grid, flat, cmap, **style)
    beyond = (
        (flat < cells.norm.vmin).any() + 2 * (flat > cells.norm.vmax).any()
        if cells.norm.scaled()
        else 0
    )
    # An inset follows the map's own height, and needs no room found for it by the layout.
    bar = axes.figure.colorbar(
        cells, cax=axes.inset_axes((1.03, 0, 0.05, 1)), extend=_EXTENDS[beyond]
    )
    bar.ax.tick_params(labelsize="small")
    bar.ax.xaxis.set_visible(False)
    axes.set_title(
        canvas.wrapped(
            title, int(7 * axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi) + 8
        ),
        y=1,
        **canvas.plain(title),
    )
    return axes


def _per_unit(grid: Grid, array: Array, name: str) -> Array:
    if array.shape not in ((grid.n_units,), grid.shape):
        raise ValueError(
            f"{name} needs one value per unit, {grid.n_units}, not shape {array.shape}"
        )
    return array.ravel()


def clusters(
    som: MapLike, labels: ArrayLike | None = None, *, ax: Any = None, title: str = "Clusters"
) -> "Axes":
    """Colour each unit by a label, such as one from `cluster_units`, and name each group on it.

    A unit whose label is missing is grey. Segments need no labels, and show their own names.
    """
    if labels is None:
        if not isinstance(som, Segments):
            raise TypeError("a map needs labels, one for each unit; segments have their own")
        has_names = bool(legend_of(som).names)
        labels = np.array(som.names)[som.unit_labels] if has_names else som.unit_labels
    som = map_of(som)
    given: Array = np.ma.asarray(by_label(labels, None, "labels", "unit"), object)
    names, numbers = classes(_per_unit(som.grid, given, "labels"))
    codes = np.where(numbers == NO_LEVEL, np.nan, numbers)
    if len(names) > MAX_COMPONENTS:
        raise ValueError(f"cannot tell {len(names)} labels apart; use plot.units for a quantity")
    axes: Axes = canvas.panel(ax, panel_size(som.grid, 4))
    palette = require("matplotlib.colors").ListedColormap(colors.distinct(max(len(names), 1)))
    draw_cells(axes, som.grid, codes, palette, vmin=-0.5, vmax=palette.N - 0.5)
    groups = np.array(list(dict.fromkeys(numbers[numbers != NO_LEVEL])), np.intp)
    box = {"boxstyle": "round", "facecolor": "white", "linewidth": 0}
    for name, (x, y) in zip(
        names[groups], label_places(centers(som.grid), numbers, groups), strict=True
    ):
        axes.text(
            x,
            y,
            canvas.wrapped(str(name), 16),
            ha="center",
            va="center",
            bbox=box,
            **canvas.plain(name),
        )
    axes.set_title(title, y=1, **canvas.plain(title))
    return axes


def u_matrix(som: MapLike, *, between: bool = False, ax: Any = None) -> "Axes":
    """Draw each unit's mean distance to its neighbours. Bright ridges part the clusters.

    With `between`, a cell between each two neighbours of a 2-D map shows their own distance.
    """
    som = map_of(som)
    means = quality.u_matrix(som)
    grid = som.grid
    if not between:
        return units(som, means, ax=ax, title="U-matrix", cmap="magma")
    if len(grid.shape) != 2:
        raise ValueError(
            f"only a 2-D map has cells between its units, not one of shape {grid.shape}"
        )
    is_hex = grid.lattice == "hex"
    (rows, columns) = grid.shape
    fine = Grid((2 * rows - 1, 2 * columns - 1 + is_hex), grid.lattice)
    places = centers(grid)
    first, second = places[grid.edges.T]
    is_inner = np.isclose(np.hypot(*(first - second).T), 1)
    cells = Map(centers(fine), fine).bmus(np.vstack([2 * places, (first + second)[is_inner]]))
    values = np.full(fine.n_units, np.nan)
    values[cells] = np.append(means, walks.edge_lengths(som, 1)[is_inner])
    if not is_hex:  # a cell between four units takes the mean of the four beside it
        sheet = fine.reshape(values)
        sheet[1::2, 1::2] = (
            sheet[1::2, :-1:2] + sheet[1::2, 2::2] + sheet[:-1:2, 1::2] + sheet[2::2, 1::2]
        ) / 4
    axes = units(fine, values, ax=ax, title="U-matrix", cmap="magma")
    axes.set(xticks=[], yticks=[])
    return axes


def hits(
    som: MapLike, X: Data | VoronoiStats, *, ax: Any = None, n_jobs: int | None = None
) -> "Axes":
    """Draw how many samples each unit wins. Empty units are grey."""
    som = map_of(som)
    stats = stats_for(som, X, None, n_jobs)
    return units(som, np.where(stats.hits > 0, stats.hits, np.nan), ax=ax, title="Hits", vmin=0)


def components(
    som: MapLike, features: Sequence[int | str] | None = None, *, ax: Any = None
) -> "Figure":
    """Draw a plane for each feature, or for those listed by name or number, in the data's units."""
    som = map_of(som)
    chosen = encoding_of(som).feature_indices(features)
    if not 1 <= len(chosen) <= MAX_COMPONENTS:
        raise ValueError(
            f"cannot draw {len(chosen)} planes; choose 1 to {MAX_COMPONENTS} with features=[...]"
        )
    columns = math.ceil(math.sqrt(len(chosen)))
    axes = canvas.panels(ax, len(chosen), columns, panel_size(som.grid, 2))
    planes = encoding_of(som).columns.restored(som.codebook)
    for place, (panel, feature) in enumerate(zip(axes, chosen, strict=True)):
        units(som, planes[:, feature], ax=panel, title=encoding_of(som).feature_label(feature))
        # Ticks cost matplotlib more than the planes do, so only the outer panels have them.
        if ax is None and place % columns:
            panel.yaxis.set_visible(False)
        if ax is None and place + columns < len(chosen):
            panel.xaxis.set_visible(False)
    return axes[0].figure  # type: ignore[no-any-return]


def decomposition(d: Decomposition, *, ax: Any = None) -> "Figure":
    """Draw the distortion and its three terms per unit. Empty units are grey."""
    parts = canvas.parts(d)
    axes = canvas.panels(ax, len(parts), 2, panel_size(d.som.grid, 3))
    shares = ["", *(f" ({share:.0%})" for share in d.shares)]
    for panel, part, title, share in zip(axes, parts, canvas.TITLES, shares, strict=True):
        units(d.som, np.where(d.hits > 0, part.per_unit, np.nan), ax=panel, vmin=0)
        panel.set_title(title + share, y=1, parse_math=True)
    return axes[0].figure  # type: ignore[no-any-return]
