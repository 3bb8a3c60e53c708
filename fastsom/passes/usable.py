"""Pick among the rows that count, with no list of them all.

A row counts if it has weight and something of it is observed. Its *rank* is its number among those.
"""

import itertools
from functools import partial

import numpy as np

from fastsom import passes
from fastsom.data.prototypes import Prototypes
from fastsom.data.table import Table, require_observed
from fastsom.kernels.screen import NO_UNIT
from fastsom.passes.pieces import among, fold
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.search.planner import Planner


class UsableRows:
    """The rows that count. If the values are checked and `is_complete`, they are not read again."""

    def __init__(
        self, table: Table, feature_weights: Floats | None, threads: int, *, is_complete: bool
    ) -> None:
        self._table, self._threads = table, threads
        origin = Prototypes.single(table.n_features, feature_weights)
        self._planner = None if is_complete else Planner(origin, 1, threads)
        #: The first row of each piece, and the rank of its first usable one.
        self._ranks: dict[int, int] | None = None
        self.count = table.n_rows
        if table.weights is not None or not is_complete:
            starts, counts = zip(*fold(table, partial(_count, self._planner), threads), strict=True)
            *ranks, self.count = itertools.accumulate(counts, initial=0)
            self._ranks = dict(zip(starts, ranks, strict=True))
        require_observed(self.count)

    def locate(self, ranks: Indices) -> tuple[Indices, Floats]:
        """Return the rows that have some ascending ranks, and their weights."""
        if self._ranks is None:
            return ranks, np.ones(len(ranks))
        task = partial(_locate, self._planner, self._ranks, ranks)
        rows, weights = zip(*fold(self._table, task, self._threads), strict=True)
        return np.concatenate(rows), np.concatenate(weights)


def _usable(planner: Planner | None, piece: Table, threads: int) -> Array:
    usable = np.ones(piece.n_rows, bool) if piece.weights is None else piece.weights > 0
    if planner is not None:
        usable &= passes.nearest(planner, piece, threads, measure=False).units[:, 0] != NO_UNIT
    return usable


def _count(planner: Planner | None, piece: Table, threads: int) -> list[tuple[int, int]]:
    return [(piece.first_row, int(np.count_nonzero(_usable(planner, piece, threads))))]


def _locate(
    planner: Planner | None, firsts: dict[int, int], ranks: Indices, piece: Table, threads: int
) -> list[tuple[Indices, Floats]]:
    rows = np.flatnonzero(_usable(planner, piece, threads))
    rows = rows[among(ranks, firsts[piece.first_row], len(rows))]
    weights = np.ones(len(rows)) if piece.weights is None else piece.weights[rows]
    return [(piece.first_row + rows, weights)]
