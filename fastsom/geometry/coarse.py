"""Coarser copies of a lattice, and values carried between them."""

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.runtime.arrays import Floats


def coarsened(grid: Grid, stride: int) -> Grid:
    """Return a lattice with about one unit for every `stride` along each axis, and at least two."""
    sides = [
        min(max(round(side / stride), 2 + wraps), side)
        for side, wraps in zip(grid.shape, grid.wraps, strict=True)
    ]
    if (grid.lattice, grid.topology) == ("hex", "torus"):  # it needs an even number of rows
        sides[0] += sides[0] % 2
    return Grid(sides, grid.lattice, grid.topology)


def resampled(values: Floats, source: Grid, target: Grid) -> Floats:
    """Interpolate values per unit linearly, for a lattice that covers the same ground."""
    values = values.reshape(*source.shape, -1)
    for axis, (old, new) in enumerate(zip(source.shape, target.shape, strict=True)):
        if old == new:
            continue
        places = (np.arange(new) + 0.5) * (old / new) - 0.5
        below = np.floor(places).astype(np.intp)
        below = below if source.wraps[axis] else np.clip(below, 0, old - 2)
        first, second = (values.take(i, axis, mode="wrap") for i in (below, below + 1))
        second -= first
        second *= (places - below).reshape(-1, *[1] * (values.ndim - axis - 1))
        values = np.add(first, second, out=first)
    return values.reshape(target.n_units, -1)
