"""`Searcher`: the one way from a table to its winners and their statistics."""

from functools import partial
from typing import Any

import numpy as np

from fastsom.data.table import Table
from fastsom.runtime import pool
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.search import costs, dense, sparse
from fastsom.search.dense import Nearest
from fastsom.search.direct import Points
from fastsom.search.planner import LastPlan, Planner
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats

# So many rows of all distances stay in cache while they are written.
_ROWS_AT_ONCE = 512
# And so does a block of so many values, with its winners' prototypes.
_VALUES_AT_ONCE = 2**16
# Most searches are for the winner or the runner-up. Planners for more are not worth their memory.
_LARGEST_KEPT_K = 2


class Searcher:
    """Searches tables of any kind, which are already prepared for the prototypes' metric.

    A `last_plan`, for prototypes that were much the same, may save it the planning.
    """

    def __init__(
        self, prototypes: Prototypes, threads: int, last_plan: LastPlan | None = None
    ) -> None:
        self.prototypes = prototypes
        self.threads = threads
        self._last_plan = last_plan
        # By k, what searches for the k nearest have prepared. No thread count is part of it.
        self._planners: dict[int, Planner] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.prototypes, self.threads)

    def on(self, threads: int) -> "Searcher":
        """Return the searcher for a task that has so many threads. It shares only the planners."""
        searcher = Searcher(self.prototypes, threads)
        searcher._planners = self._planners
        return searcher

    def planner(self, k: int) -> Planner:
        """Return the planner for the k nearest units."""
        planner = self._planners.get(k) or Planner(self.prototypes, k, self.threads)
        if k <= _LARGEST_KEPT_K:
            self._planners[k] = planner
        return planner

    def nearest(self, table: Table, k: int = 1, *, measure: bool = True) -> Nearest:
        """Find each row's k nearest units and, if asked to `measure`, its distances to them."""
        if not table.is_resident:
            like = np.empty((0, k), np.intp), np.empty((0, k if measure else 0))
            task = partial(self._nearest, k, measure)
            units, distances = table.per_row(task, self.threads, *like)
            return Nearest(units, distances, has_gaps=True)
        if not table.n_rows:
            return Nearest(np.empty((0, k), np.intp), np.empty((0, k)), has_gaps=False)
        if table.is_sparse and self.prototypes.can_be_screened:
            densely = partial(self._nearest_densely, k)
            return sparse.nearest(
                self.prototypes, k, table, self.threads, measure=measure, search_densely=densely
            )
        return self._nearest_densely(k, table, measure=measure)

    def _nearest_densely(self, k: int, table: Table, *, measure: bool = True) -> Nearest:
        return dense.nearest(self.planner(k), table, self.threads, measure=measure)

    def _nearest(self, k: int, measure: bool, piece: Table, threads: int) -> list[Array]:
        units, distances, _ = self.on(threads).nearest(piece, k, measure=measure)
        return [units, distances if measure else np.empty((len(units), 0))]

    def winners(self, table: Table) -> Indices:
        """Return each row's winner."""
        return self.nearest(table, measure=False).units[:, 0]

    def voronoi(self, table: Table, *, scatter: bool = True) -> VoronoiStats:
        """Return the statistics of the samples that each unit wins. Training needs no `scatter`."""
        if not table.is_resident:
            return table.fold(partial(self._voronoi, scatter), self.threads)
        if table.is_sparse:
            return self.winners_and_stats(table)[1]
        return dense.voronoi(self.planner(1), table, self.threads, self._last_plan, scatter=scatter)

    def _voronoi(self, scatter: bool, piece: Table, threads: int) -> VoronoiStats:
        return self.on(threads).voronoi(piece, scatter=scatter)

    def stats_by_unit(self, piece: Table, units: Indices, has_gaps: bool) -> VoronoiStats:
        """Return the statistics of checked rows in memory whose units are already known."""
        back_end = sparse if piece.is_sparse else dense
        stats: VoronoiStats = back_end.assigned(
            self.prototypes, piece, units, has_gaps, self.threads
        )
        return stats

    def winners_and_stats(self, table: Table) -> tuple[Indices, VoronoiStats]:
        """Return the winners and their statistics, from one search if the table is in memory."""
        units, _, has_gaps = self.nearest(table, measure=False)
        if not table.is_resident:
            return units[:, 0], self.voronoi(table)
        return units[:, 0], self.stats_by_unit(table, units[:, 0], has_gaps)

    def distances(self, table: Table) -> Any:
        """Return each row's distance to every unit, or NaN if nothing of it is observed."""
        like = np.empty((0, len(self.prototypes.codebook)))
        return table.per_row(self._distances, self.threads, like)[0]

    def _distances(self, piece: Table, threads: int) -> list[Floats]:
        unobserved = self.on(threads).winners(piece) == NO_UNIT  # this also checks the values
        codebook, metric = self.prototypes.points, self.prototypes.metric
        out = np.empty((piece.n_rows, len(codebook)))
        left = np.arange(piece.n_rows)
        if piece.is_sparse and self.prototypes.can_be_screened:
            left = sparse.sums(self.prototypes, piece, out, threads)
        if len(left):
            points = Points(codebook, metric)
            cycles = costs.direct(*codebook.shape)

            def task(span: slice) -> None:
                rows = span if len(left) == len(out) else left[span]
                out[rows] = points.sums(piece.read(rows))

            pool.run(task, pool.split(len(left), cycles, threads, longest=_ROWS_AT_ONCE), threads)
        pool.run(
            lambda span: metric.finish(out[span]),
            pool.split(len(out), 4 * len(codebook), threads),
            threads,
        )
        out[unobserved] = np.nan
        return [out]

    def scaled_for_gaps(self, piece: Table, nearest: Nearest) -> Floats:
        """Make the distances of rows in memory to their winners compare, whatever their gaps."""
        scores = nearest.distances[:, 0].copy()
        if not nearest.has_gaps:
            return scores
        step = _VALUES_AT_ONCE // piece.n_features + 1
        for start in range(0, piece.n_rows, step):
            rows = slice(start, start + step)
            points = at_winners(self.prototypes.codebook, nearest.units[rows, 0])
            scores[rows] = self.prototypes.metric.scaled_for_gaps(
                scores[rows], piece.read(rows), points
            )
        return scores

    def looked_up(self, table: Table, per_unit: Array, blank: float = np.nan) -> Any:
        """Return the row of `per_unit` for each sample's winner, or `blank` if it has none."""
        task = partial(self._looked_up, per_unit, blank)
        return table.per_row(task, self.threads, per_unit[:0])[0]

    def _looked_up(self, per_unit: Array, blank: float, piece: Table, threads: int) -> list[Array]:
        return [at_winners(per_unit, self.on(threads).winners(piece), blank)]


def at_winners(per_unit: Array, units: Indices, blank: Any = np.nan) -> Array:
    """Return the entry of each sample's winner, or `blank` for a sample that has none."""
    rows = per_unit.take(np.maximum(units, 0), axis=0)
    rows[units == NO_UNIT] = blank
    return rows
