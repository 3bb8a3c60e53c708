"""The pass over the data, one module per kind of array. The functions here choose among them."""

from functools import partial

import numpy as np

from fastsom.data.chunked import ChunkedTable
from fastsom.data.prototypes import Prototypes
from fastsom.data.sparse import SparseTable
from fastsom.data.stats import VoronoiStats
from fastsom.data.table import Table
from fastsom.passes import dense, sparse
from fastsom.passes.pieces import fold, per_row, take
from fastsom.runtime.arrays import Array, Indices
from fastsom.search.planner import Planner

__all__ = ["assigned", "fold", "labelled", "nearest", "per_row", "take", "voronoi"]


def nearest(planner: Planner, table: Table, threads: int, *, measure: bool = True) -> dense.Nearest:
    """Find each row's k nearest units and, if asked to `measure`, its distances to them."""
    if isinstance(table, ChunkedTable):
        like = np.empty((0, planner.k), np.intp), np.empty((0, planner.k))
        found = per_row(table, partial(_nearest, planner, measure), threads, *like[: 1 + measure])
        return dense.Nearest(found[0], found[1] if measure else like[1], has_gaps=True)
    if isinstance(table, SparseTable) and planner.prototypes.is_quadratic:
        return sparse.nearest(planner, table, threads, measure=measure)
    return dense.nearest(planner, table, threads, measure=measure)


def _nearest(planner: Planner, measure: bool, piece: Table, threads: int) -> list[Array]:
    units, distances, _ = nearest(planner, piece, threads, measure=measure)
    return [units, distances] if measure else [units]


def assigned(
    prototypes: Prototypes, table: Table, units: Indices, has_gaps: bool, threads: int
) -> VoronoiStats:
    """Return the statistics of checked rows in memory whose units are already known."""
    if isinstance(table, SparseTable):
        return sparse.assigned(prototypes, table, units, has_gaps, threads)
    return dense.assigned(prototypes, table, units, has_gaps, threads)


def labelled(planner: Planner, table: Table, threads: int) -> tuple[Indices, VoronoiStats]:
    """Return the winners and their statistics, from one search if the table is in memory."""
    units, _, has_gaps = nearest(planner, table, threads, measure=False)
    if isinstance(table, ChunkedTable):
        return units[:, 0], voronoi(planner, table, threads)
    return units[:, 0], assigned(planner.prototypes, table, units[:, 0], has_gaps, threads)


def voronoi(planner: Planner, table: Table, threads: int, *, scatter: bool = True) -> VoronoiStats:
    """Return the statistics of the samples that each unit wins. Training needs no `scatter`."""
    if isinstance(table, ChunkedTable):
        return fold(table, partial(voronoi, planner, scatter=scatter), threads)
    if isinstance(table, SparseTable):
        return labelled(planner, table, threads)[1]
    return dense.voronoi(planner, table, threads, scatter=scatter)
