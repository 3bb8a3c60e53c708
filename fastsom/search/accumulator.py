"""Sum rows into `VoronoiStats` in parallel, with the same bits for any number of threads.

The rows are cut into *parts* whose size depends only on the map. Part i goes to *bank* i modulo
the number of banks. Each unit of a bank is summed by one thread, in row order, and the banks are
merged in order. A small map has many banks to share among threads, and a large one many units.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsom.kernels.tile import CHUNK
from fastsom.kernels.voronoi import N_MOMENTS, accumulate
from fastsom.runtime import pool
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, aligned, frozen, round_up
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats, merge_moments

# A part of so many values is still in cache when it is summed.
_PART_VALUES = 2**18
# With fewer rows for each unit, merging a part's sums would cost more than making them.
_PART_ROWS_PER_UNIT = 16
# A part that must be copied should not take much memory, however large the map.
_MAX_PART_VALUES = 2**24
# The banks together hold this many centroid values, so that merging them is cheap.
_BANK_VALUES = 2**16
# More banks than this would keep no more threads busy.
_MAX_BANKS = 64


class RowsWithWinners(NamedTuple):
    """Rows for the kernels, with their winners."""

    values: Array
    winners: Indices
    weights: Floats | None
    has_gaps: bool

    def part(self, rows: slice) -> "RowsWithWinners":
        """Return some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return RowsWithWinners(self.values[rows], self.winners[rows], weights, self.has_gaps)


type Search = Callable[[slice], RowsWithWinners]


class Accumulator:
    """The running sums of one pass over `n_rows` rows."""

    def __init__(self, prototypes: Prototypes, n_rows: int, *, scatter: bool = True) -> None:
        n_units, n_features = prototypes.codebook.shape
        width = round_up(n_features, CHUNK)
        rows = max(_PART_VALUES // width, _PART_ROWS_PER_UNIT * n_units)
        #: Every call of `add` but the last must bring a multiple of this many rows.
        self.part_rows = max(min(rows, _MAX_PART_VALUES // width), 1)
        n_parts = math.ceil(n_rows / self.part_rows)
        n_banks = max(min(_BANK_VALUES // (n_units * width), _MAX_BANKS, n_parts), 1)

        self._prototypes = prototypes
        self._scatter = scatter
        self._hits = np.zeros((n_banks, n_units))
        self._moments = aligned((n_banks, n_units, N_MOMENTS, width), np.float64)
        self._ones = frozen(np.ones(min(self.part_rows, n_rows)))
        self._parts_done = 0
        self._has_gaps = False

    def has_banks_for(self, threads: int) -> bool:
        """Tell whether there are enough banks to keep the threads evenly busy."""
        return threads == 1 or len(self._hits) >= 2 * threads

    def add(self, rows: RowsWithWinners, threads: int) -> None:
        """Add the next rows. Those whose winner is `NO_UNIT` are left out."""
        (n_banks, n_units) = self._hits.shape
        (n_rows, n_features) = rows.values.shape
        n_busy = min(n_banks, math.ceil(n_rows / self.part_rows))
        cycles_per_unit = min(n_rows, self.part_rows) * (10 + n_features) / n_units
        ranges = pool.split(n_units, cycles_per_unit, math.ceil(threads / n_busy))
        self._add(n_rows, rows.part, ranges, threads)

    def search_and_add(self, n_rows: int, search: Search, threads: int) -> None:
        """Add the next rows, each part straight after its search, while it is still in cache."""
        self._add(n_rows, search, [slice(0, self._hits.shape[1])], threads)

    def _add(self, n_rows: int, search: Search, ranges: list[slice], threads: int) -> None:
        def task(job: tuple[int, slice]) -> None:
            start, units = job
            number = self._parts_done + start // self.part_rows
            bank = number % n_banks
            if number < n_banks:
                self._moments[bank, units] = 0
            X, winners, weights, has_gaps = search(
                slice(start, min(start + self.part_rows, n_rows))
            )
            if has_gaps:
                self._has_gaps = True
            if weights is not None:
                winners = np.where(weights > 0, winners, NO_UNIT)
            accumulate(
                X,
                np.ascontiguousarray(winners),
                self._ones if weights is None else weights,
                (units.start, units.stop),
                has_gaps,
                self._scatter,
                (np.empty(units.stop - units.start + 1, np.intp), np.empty(len(winners), np.intp)),
                self._hits[bank],
                self._moments[bank],
            )

        n_banks = len(self._hits)
        starts = range(0, n_rows, self.part_rows)
        for first in range(0, len(starts), n_banks):
            jobs = [(start, units) for start in starts[first : first + n_banks] for units in ranges]
            pool.run(task, jobs, threads)
        self._parts_done += len(starts)

    def result(self, threads: int) -> VoronoiStats:
        """Merge the banks."""
        moments = self._moments[0]
        for bank in self._moments[1:]:
            merge_moments(moments, bank, threads)
        moments = moments.copy() if len(self._moments) > 1 else moments
        return VoronoiStats(self._hits.sum(axis=0), moments, self._prototypes, self._has_gaps)
