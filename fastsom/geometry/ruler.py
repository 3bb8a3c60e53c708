"""A grid's distances, in the form that the online kernels read."""

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.geometry.neighborhoods import KINDS
from fastsom.geometry.smoothing import NO_STEPS
from fastsom.kernels.pull import Ruler


def ruler(grid: Grid, neighborhood: str) -> Ruler:
    """Tabulate the squared length of every move along each axis."""
    if grid.graph:
        tables = [np.zeros(1), np.zeros(1)]
        columns = np.append(np.arange(grid.longest_side) ** 2, np.inf).reshape(1, 1, -1)
    else:
        *others, across = (np.arange(1 - side, side) for side in grid.shape)
        tables = [np.zeros(1)] * (2 - len(others))
        tables += [grid.squared_length([0 * s] * i + [s], 0) for i, s in enumerate(others)]
        columns = np.empty((2, 2, len(across)))
        for row, move in np.ndindex(2, 2):
            before = [np.array(move * (grid.lattice == "hex"))] * len(others)
            columns[row, move] = grid.squared_length([*before, across], row)
            columns[row, move] -= grid.squared_length(before, row)
    steps = grid.graph.steps if grid.graph else NO_STEPS
    scratch = np.empty((2, columns.shape[2]))
    return Ruler(
        KINDS[neighborhood], tables[0], tables[1], columns, grid.lattice == "hex", steps, scratch
    )
