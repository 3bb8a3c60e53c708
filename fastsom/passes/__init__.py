"""The pass over the data, one module per kind of array. The functions here choose among them."""

from fastsom.data.prototypes import Prototypes
from fastsom.data.sparse import SparseTable
from fastsom.data.stats import VoronoiStats
from fastsom.data.table import Table
from fastsom.passes import dense, sparse
from fastsom.runtime.arrays import Indices
from fastsom.search.planner import Planner


def nearest(planner: Planner, table: Table, threads: int, *, measure: bool = True) -> dense.Nearest:
    """Find each row's k nearest units and, if asked to `measure`, its distances to them."""
    if isinstance(table, SparseTable) and planner.prototypes.is_quadratic:
        return sparse.nearest(planner, table, threads, measure=measure)
    return dense.nearest(planner, table, threads, measure=measure)


def assigned(
    prototypes: Prototypes, table: Table, units: Indices, has_gaps: bool, threads: int
) -> VoronoiStats:
    """Return the statistics of checked rows whose units are already known."""
    if isinstance(table, SparseTable):
        return sparse.assigned(prototypes, table, units, has_gaps, threads)
    return dense.assigned(prototypes, table, units, has_gaps, threads)


def labelled(planner: Planner, table: Table, threads: int) -> tuple[Indices, VoronoiStats]:
    """Return the winners and their statistics, from one search."""
    units, _, has_gaps = nearest(planner, table, threads, measure=False)
    return units[:, 0], assigned(planner.prototypes, table, units[:, 0], has_gaps, threads)


def voronoi(planner: Planner, table: Table, threads: int, *, scatter: bool = True) -> VoronoiStats:
    """Return the statistics of the samples that each unit wins. Training needs no `scatter`."""
    if isinstance(table, SparseTable):
        return labelled(planner, table, threads)[1]
    return dense.voronoi(planner, table, threads, scatter=scatter)
