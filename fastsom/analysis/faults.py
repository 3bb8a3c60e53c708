"""The paper's two topological errors, to plant in a map or to undo. Each is its own inverse."""

import numpy as np

from fastsom.data import checks
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, MapLike, map_of, moved
from fastsom.runtime.arrays import Indices

__all__ = ["swap", "twist"]


def swap(som: MapLike, first: int, second: int) -> Map:
    """Return the map with the prototypes of two units exchanged (the paper's Fig. 4).

    Examples
    --------
    >>> swap(Map([[0], [1], [2]], (3,)), 0, 2).codebook.ravel()
    array([2., 1., 0.])
    """
    som = map_of(som)
    order = np.arange(som.grid.n_units)
    pair = [checks.integer(unit, "a unit", 0, len(order) - 1) for unit in (first, second)]
    order[pair] = pair[::-1]
    return reordered(som, order)


def twist(som: MapLike, start: int, axis: int = 0) -> Map:
    """Return a 2-D map mirrored from row `start` on, or from that column with ``axis=1`` (Fig. 6).

    Examples
    --------
    >>> twist(Map([[0], [1], [2], [3]], (2, 2)), 1).codebook.ravel()
    array([0., 1., 3., 2.])
    """
    som = map_of(som)
    return reordered(som, mirroring(som.grid, start, axis))


def mirroring(grid: Grid, start: int, axis: int) -> Indices:
    """Return the order of units that `twist` gives."""
    order = grid.reshape(np.arange(grid.n_units))
    if order.ndim != 2:
        raise ValueError(f"only a 2-D map can be twisted, not one of shape {order.shape}")
    lines = np.moveaxis(order, checks.integer(axis, "axis", 0, 1), 0)
    start = checks.integer(start, "start", 1, len(lines) - 1)
    lines[start:] = lines[start:, ::-1]
    return order.ravel()


def reordered(som: Map, order: Indices) -> Map:
    """Return the map whose unit j has the prototype of unit ``order[j]``."""
    labels = som.unit_labels and tuple(som.unit_labels[unit] for unit in order)
    return moved(som, som.codebook[order], unit_labels=labels)
