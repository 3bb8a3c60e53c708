"""The map drawn in the space of its data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.labels import by_label
from fastsom.data.source import Data
from fastsom.decomposition import Distortion
from fastsom.model.map import MapLike, encoding_of, map_of, table_for
from fastsom.plot import canvas
from fastsom.runtime.arrays import spread_indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More points only hide each other, and take long to draw.
_MAX_POINTS = 20_000


def mesh(
    som: MapLike,
    X: Data | None = None,
    *,
    sizes: ArrayLike | Distortion | None = None,
    features: Sequence[int | str] = (0, 1),
    ax: Any = None,
    title: str = "Map in data space",
) -> "Axes":
    """Draw the prototypes joined to their neighbours, over the data (the paper's Figs. 3, 4 and 6).

    Parameters
    ----------
    som : Map
    X : array-like, optional
        Up to 20,000 of its rows are drawn.
    sizes : array-like of shape (n_units,), or a decomposition or one of its terms, optional
        Draw a circle on each unit, with an area in proportion.
    features : pair of int or str
        The features on the two axes.
    """
    som = map_of(som)
    pair = encoding_of(som).feature_indices(features)
    if len(pair) != 2:
        raise ValueError(f"features must name two features, not {len(pair)}")
    n_units = som.grid.n_units
    points = encoding_of(som).columns.restored(som.codebook)[:, pair]
    table = None if X is None else table_for(som, X)
    rows = None if table is None else table.take(spread_indices(table.n_rows, _MAX_POINTS))
    rows = None if rows is None else encoding_of(som).columns.restored(rows)
    if sizes is not None:
        sizes = (
            sizes.per_unit
            if isinstance(sizes, Distortion)
            else by_label(sizes, None, "sizes", "unit")
        )
        areas = np.nan_to_num(checks.real_array(sizes, "sizes").astype(np.float64).ravel())
        if len(areas) != n_units or areas.min() < 0:
            raise ValueError(f"sizes needs one value per unit, {n_units} in all, and none negative")

    axes: Axes = canvas.panel(ax, (5, 4.8))
    if rows is not None:
        axes.plot(*rows[:, pair].T, ".", color="0.75", markersize=2, rasterized=True)
    # One line with a break after each edge draws much faster than one line per edge.
    breaks = np.full((len(som.grid.edges), 1, 2), np.nan)
    segments = np.hstack([points[som.grid.edges], breaks]).reshape(-1, 2)
    axes.plot(*segments.T, color="0.15", linewidth=min(30 / np.sqrt(n_units), 0.8))
    if sizes is not None:
        areas *= min(60_000 / n_units, 450) / (areas.max() or 1)
        axes.scatter(
            points[:, 0],
            points[:, 1],
            areas,
            color=canvas.VERMILION,
            alpha=0.5,
            linewidths=0,
            zorder=3,
        )
    axes.set_xlabel(
        encoding_of(som).feature_label(pair[0]),
        **canvas.plain(encoding_of(som).feature_label(pair[0])),
    )
    axes.set_ylabel(
        encoding_of(som).feature_label(pair[1]),
        **canvas.plain(encoding_of(som).feature_label(pair[1])),
    )
    axes.set_title(title, **canvas.plain(title))
    return axes
