"""The plan of a batch training: on how many rows each epoch runs, and on which grid.

On a large table, all epochs but the last run on samples. While the radius is large they also run on
a coarser grid, since units much closer than the radius move as one. The last samples go only part
of the way to their update, so that their noise does not roughen the map.
"""

from typing import NamedTuple

import numpy as np

from fastsom.geometry.coarse import coarsened
from fastsom.geometry.grid import Grid
from fastsom.geometry.neighborhoods import default_radius
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats, Indices

# At radius r a map has about units / r² degrees of freedom, and a few rows for each will do.
_ROWS_PER_FREEDOM = 10
# A small map still needs so many rows at radius 1, or its few units would jitter.
_ROWS_AT_RADIUS_1 = 6000
# Fewer rows than this save no time, since the update costs as much.
_SMALLEST_SAMPLE = 2000
# Below this radius the units move alone, and need no more rows.
_SMALLEST_RADIUS = 0.4
# The noise of the last samples stays in the map, so they are this many times larger.
_LAST_SAMPLES = 1.5, 2.0
# And for the same reason they go only so far toward their update.
_LAST_STEPS = 0.9, 0.65
# On a coarser grid the radius is at least so many times the default, or it would lose its order.
_COARSE_RADIUS = 1.4
# The map needs so many epochs on its own grid to take up the detail that a coarser one lacks.
_FINE_EPOCHS = 6
# A smaller map is searched so fast that a coarser one gains nothing.
_SMALLEST_COARSENED = 150


class Epoch(NamedTuple):
    """How one epoch is run."""

    number: int
    grid: Grid
    radius: float  #: in the units of that grid
    n_sampled: int | None = None  #: None stands for all rows
    step: float = 1.0  #: how far the prototypes go toward their update


def plan_epoch(som: Map, radii: Floats, number: int, *, is_sampled: bool) -> Epoch:
    """Plan one of the epochs that take a map through some radii."""
    grid, radius = som.grid, float(radii[number])
    epochs_after = len(radii) - 1 - number
    if not is_sampled or not epochs_after:
        return Epoch(number, grid, radius)
    n_sampled = int(rows_needed(grid.n_units, radii)[number])
    step = _LAST_STEPS[-epochs_after] if epochs_after <= len(_LAST_STEPS) else 1.0
    stride = radius / (_COARSE_RADIUS * default_radius(som.neighborhood))
    may_coarsen = not grid.graph and grid.n_units >= _SMALLEST_COARSENED
    if may_coarsen and epochs_after >= _FINE_EPOCHS and stride >= 2:
        grid = coarsened(grid, 2 ** int(np.log2(stride)))
        radius *= max(grid.shape) / max(som.grid.shape)
    return Epoch(number, grid, radius, n_sampled, step)


def rows_needed(n_units: int, radii: Floats) -> Indices:
    """Return the number of rows for an epoch at each radius."""
    freedom = np.maximum(radii, _SMALLEST_RADIUS) ** -2
    rows = max(_ROWS_PER_FREEDOM * n_units, _ROWS_AT_RADIUS_1) * freedom
    rows[-1 - len(_LAST_SAMPLES) : -1] *= _LAST_SAMPLES
    return np.array(np.maximum(rows, _SMALLEST_SAMPLE), np.intp)
