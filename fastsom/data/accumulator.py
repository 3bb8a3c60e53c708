"""Sum rows into `VoronoiStats` in parallel, with the same bits for any number of threads.

The rows are cut into *parts* whose size depends only on the map. Part i goes to *bank* i modulo
the number of banks. Each unit of a bank is summed by one thread, in row order, and the banks are
merged in order. A small map has many banks to share among threads, and a large one many units.
"""

import math

import numpy as np

from fastsom.data.prototypes import Prototypes
from fastsom.data.stats import VoronoiStats, merge_moments
from fastsom.kernels.screen import NO_UNIT
from fastsom.kernels.tile import CHUNK
from fastsom.kernels.voronoi import N_MOMENTS, accumulate
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, aligned, frozen, round_up

# A part has this many values, or more if that would give each unit too few rows to sum at once.
_PART_VALUES, _MAX_PART_VALUES, _PART_ROWS_PER_UNIT = 2**18, 2**24, 16
# The banks together hold this many centroid values, so that merging them is cheap.
_BANK_VALUES, _MAX_BANKS = 2**16, 64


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

        self._prototypes, self._scatter = prototypes, scatter
        self._hits = np.zeros((n_banks, n_units))
        self._moments = aligned((n_banks, n_units, N_MOMENTS, width), np.float64)
        self._ones = frozen(np.ones(min(self.part_rows, n_rows)))
        self._parts_done = 0
        self._has_gaps = False

    def add(
        self, X: Array, winners: Indices, weights: Floats | None, has_gaps: bool, threads: int
    ) -> None:
        """Add the next rows. Those whose winner is `NO_UNIT` are left out."""
        if weights is not None:
            winners = np.where(weights > 0, winners, NO_UNIT)
        n_banks, n_units = self._hits.shape
        starts = range(0, len(X), self.part_rows)
        n_busy = min(n_banks, len(starts))
        cycles_per_unit = len(X) * (10 + X.shape[1]) / n_busy / n_units
        ranges = pool.split(n_units, cycles_per_unit, math.ceil(threads / n_busy))

        def task(job: tuple[int, slice]) -> None:
            first, units = job
            bank = (self._parts_done + first) % n_banks
            if self._parts_done + first < n_banks:
                self._moments[bank, units] = 0
            scratch = np.empty(units.stop - units.start + 1, np.intp), np.empty(len(self._ones), np.intp)
            for start in starts[first::n_banks]:
                part = slice(start, start + self.part_rows)
                accumulate(
                    X[part],
                    winners[part],
                    self._ones if weights is None else weights[part],
                    (units.start, units.stop),
                    has_gaps,
                    self._scatter,
                    scratch,
                    self._hits[bank],
                    self._moments[bank],
                )

        pool.run(task, [(first, units) for first in range(n_busy) for units in ranges], threads)
        self._parts_done += len(starts)
        self._has_gaps |= has_gaps

    def result(self, threads: int) -> VoronoiStats:
        """Merge the banks."""
        moments = self._moments[0]
        for bank in self._moments[1:]:
            merge_moments(moments, bank, threads)
        moments = moments.copy() if len(self._moments) > 1 else moments
        return VoronoiStats(self._hits.sum(axis=0), moments, self._prototypes, self._has_gaps)
