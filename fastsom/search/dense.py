"""The pass over a NumPy array: find the winners, and accumulate their statistics."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastsom.data.table import Table
from fastsom.kernels.tile import WIDTH
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.workspace import reused
from fastsom.search.accumulator import Accumulator, RowsWithWinners
from fastsom.search.block import InvalidValueError
from fastsom.search.planner import LastPlan, Plan, Planner
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats

# A *slab* is searched as a whole, and then accumulated. This many values make that rare.
_SLAB_VALUES = 2**26
# Its winners are held meanwhile, so its rows are bounded too.
_SLAB_ROWS_PER_THREAD = 2**18
# One that must be copied is kept small enough to stay in cache.
_COPIED_VALUES_PER_THREAD = 2**20


class Nearest(NamedTuple):
    """Each row's k nearest units and its distances to them, which may be left unmeasured."""

    units: Indices
    distances: Floats
    has_gaps: bool


class _Slab(NamedTuple):
    rows: slice
    values: Array


def _slabs(table: Table, step: int, threads: int) -> Iterator[_Slab]:
    """Cut the table into slabs that are multiples of `step` rows long, ready for the kernels."""
    n_rows, n_features = table.n_rows, table.n_features
    ready = table.is_ready
    size = _SLAB_VALUES if ready else _COPIED_VALUES_PER_THREAD * threads
    length = max(min(size // n_features, _SLAB_ROWS_PER_THREAD * threads) // step, 1) * step
    buffer = None if ready else np.empty((min(length, n_rows), n_features), table.dtype)
    for start in range(0, n_rows, length):
        rows = slice(start, min(start + length, n_rows))
        yield _Slab(
            rows, table.read(rows) if buffer is None else _copy(table, rows, buffer, threads)
        )


def _copy(table: Table, rows: slice, buffer: Array, threads: int) -> Array:
    def task(span: slice) -> None:
        table.read(slice(rows.start + span.start, rows.start + span.stop), buffer[span])

    count = rows.stop - rows.start
    pool.run(task, pool.split(count, 2 * table.n_features, threads), threads)
    return frozen(buffer[:count])


def _search(
    planner: Planner,
    plan: Plan,
    table: Table,
    slab: _Slab,
    nearest: tuple[Indices, Floats | None],
    threads: int,
) -> bool:
    """Fill `nearest` for a slab. Return whether any of its rows may have gaps."""
    units, distances = nearest

    def task(span: slice) -> bool:
        block = slab.values[span], units[span], None if distances is None else distances[span]
        try:
            work = plan.search(*block)
            if len(work.left):
                work = (plan.gap_search or planner.gap_search)(*block, work.left)
        except InvalidValueError:
            table.refuse(block[0], slab.rows.start + span.start)
        if block[2] is not None:
            planner.prototypes.metric.finish(block[2])
        return work.has_gaps

    if len(units) <= WIDTH:
        return task(slice(0, WIDTH))
    spans = pool.split(
        len(units), plan.cycles_per_row, threads, step=WIDTH, longest=plan.block_rows
    )
    return any(pool.run(task, spans, threads))


def nearest(planner: Planner, table: Table, threads: int, *, measure: bool = True) -> Nearest:
    """Find each row's k nearest units and, if asked to `measure`, its distances to them."""
    plan = planner.plan(table, threads)
    units = np.empty((table.n_rows, planner.k), np.intp)
    distances = np.empty(units.shape if measure else 0)
    has_gaps = False
    rows = slice(0, len(units))
    few = len(units) <= WIDTH  # as in a serving loop, where each microsecond shows
    for slab in [_Slab(rows, table.read(rows))] if few else _slabs(table, WIDTH * threads, threads):
        found = units[slab.rows], distances[slab.rows] if measure else None
        has_gaps |= _search(planner, plan, table, slab, found, threads)
    return Nearest(units, distances, has_gaps)


def voronoi(
    planner: Planner, table: Table, threads: int, last: LastPlan | None, *, scatter: bool
) -> VoronoiStats:
    """Return the statistics of the samples that each unit wins. Training needs no `scatter`."""
    plan = planner.plan(table, threads, last)
    sums = Accumulator(planner.prototypes, table.n_rows, scatter=scatter)

    def searched(slab: _Slab, threads: int) -> RowsWithWinners:
        winners = np.empty((len(slab.values), 1), np.intp)
        has_gaps = _search(planner, plan, table, slab, (winners, None), threads)
        return RowsWithWinners(slab.values, winners[:, 0], table.weights_of(slab.rows), has_gaps)

    def read_and_search(rows: slice) -> RowsWithWinners:
        shape = rows.stop - rows.start, table.n_features
        buffer = None if table.is_ready else reused("converted rows", shape, table.dtype)
        return searched(_Slab(rows, table.read(rows, buffer)), 1)

    if sums.has_banks_for(threads) and plan.suits(sums.part_rows):
        sums.search_and_add(table.n_rows, read_and_search, threads)
    else:
        for slab in _slabs(table, sums.part_rows, threads):
            sums.add(searched(slab, threads), threads)
    return sums.result(threads)


def assigned(
    prototypes: Prototypes, table: Table, units: Indices, has_gaps: bool, threads: int
) -> VoronoiStats:
    """Return the statistics of checked rows whose units are already known."""
    sums = Accumulator(prototypes, table.n_rows)
    for slab in _slabs(table, sums.part_rows, threads):
        weights = table.weights_of(slab.rows)
        sums.add(RowsWithWinners(slab.values, units[slab.rows], weights, has_gaps), threads)
    return sums.result(threads)
