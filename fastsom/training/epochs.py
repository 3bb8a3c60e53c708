"""The epochs of a batch training: on which rows each runs, and on which grid.

With a pool, all epochs but the last run on samples. While the radius is large they also run on a
coarser grid, since units much closer than the radius move as one. The last samples are averaged, so
that their noise does not roughen the map.
"""

import numpy as np

from fastsom.data.table import require_observed
from fastsom.geometry.coarse import coarsened, resampled
from fastsom.geometry.grid import Grid
from fastsom.geometry.neighborhoods import default_radius
from fastsom.model import Map
from fastsom.runtime.arrays import Floats
from fastsom.search.planner import Memory
from fastsom.search.searcher import Searcher
from fastsom.training.pool import rows_needed
from fastsom.training.start import Start, revived
from fastsom.training.step import batch_step

# On a coarser grid the radius is at least so many times the neighbourhood's default.
_COARSE_RADIUS = 1.4
# The last epochs run on the map's own grid, and so does any map with fewer units than the second.
_FINE_EPOCHS, _FEW_UNITS = 6, 150
#: How far the last sampled epochs go toward their update.
_LAST_STEPS = 0.9, 0.65


class Epochs:
    """Takes a map through its epochs. Between them it may be on a coarser grid."""

    def __init__(self, start: Start, radii: Floats, threads: int) -> None:
        self._start, self._radii, self._threads, self._memory = start, radii, threads, Memory()
        self._grid = start.som.grid
        self._counts = rows_needed(self._grid.n_units, radii) if start.pool else radii[:0]

    def _grid_for(self, epoch: int) -> Grid:
        grid, is_late = self._grid, epoch >= len(self._radii) - _FINE_EPOCHS
        if not self._start.pool or is_late or grid.graph or grid.n_units < _FEW_UNITS:
            return grid
        stride = self._radii[epoch] / (
            _COARSE_RADIUS * default_radius(self._start.som.neighborhood)
        )
        return coarsened(grid, 2 ** int(np.log2(stride))) if stride >= 2 else grid

    def resumed(self, first: Map, saved: Map, done: int) -> Map:
        """Return the map after `done` epochs. A coarse one is not saved, but soon had again."""
        if not done or self._grid_for(done - 1) is self._grid:
            return saved
        for epoch in range(done):
            first = self.after(first, epoch)
        return first

    def in_full(self, som: Map, epoch: int) -> Map:
        """Return the map after an epoch, on its own grid."""
        return _on(self._grid, som, self._radii[epoch])

    def after(self, som: Map, epoch: int) -> Map:
        """Run one epoch."""
        start, grid, ahead = self._start, self._grid_for(epoch), len(self._radii) - 1 - epoch
        radius = self._radii[epoch]
        if grid is not self._grid:
            radius *= max(grid.shape) / max(self._grid.shape)
        if grid != som.grid:
            self._memory = Memory()
        som, table = revived(_on(grid, som, radius), start.survey), start.table
        if start.pool and ahead:
            table = start.metric.rows(start.pool.rows(self._counts[epoch], epoch))
        self._memory.searches_ahead = ahead
        memory = None if table is start.table else self._memory  # all rows repay a contest
        stats = Searcher(som.prototypes, self._threads, memory).voronoi(table, scatter=False)
        if table is start.table:
            require_observed(stats.hits.sum())
        som.prototypes.planners.clear()  # the update needs their memory
        updated = batch_step(som, stats, radius, n_jobs=self._threads)
        if not start.pool or not 0 < ahead <= len(_LAST_STEPS):
            return updated
        held_back = (1 - _LAST_STEPS[-ahead]) * np.nan_to_num(som.codebook - updated.codebook)
        return som.moved(updated.codebook + held_back, radius)


def _on(grid: Grid, som: Map, radius: float) -> Map:
    if grid == som.grid:
        return som
    return som.moved(resampled(som.codebook, som.grid, grid), radius, grid=grid)
