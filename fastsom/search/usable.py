"""Pick among the rows that count, with no list of them all.

A row counts if it has weight and something of it is observed. Its *rank* is its number among those.
"""

import itertools
from functools import partial

import numpy as np

from fastsom.data.rows import require_observed
from fastsom.data.table import Table
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, among
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher


class UsableRows:
    """The rows that count. If the values are checked and `is_complete`, they are not read again."""

    def __init__(
        self, table: Table, feature_weights: Floats | None, threads: int, *, is_complete: bool
    ) -> None:
        self._table = table
        self._threads = threads
        origin = Prototypes.blank(1, table.n_features, feature_weights)
        self._searcher = None if is_complete else Searcher(origin, threads)
        #: The first row of each piece, and the rank of its first usable one.
        self._ranks: dict[int, int] | None = None
        self.count = table.n_rows
        if table.weights is not None or not is_complete:
            starts, counts = zip(*table.fold(partial(_count, self._searcher), threads), strict=True)
            *ranks, self.count = itertools.accumulate(counts, initial=0)
            self._ranks = dict(zip(starts, ranks, strict=True))
        require_observed(self.count)

    def locate(self, ranks: Indices) -> tuple[Indices, Floats]:
        """Return the rows that have some ascending ranks, and their weights."""
        if self._ranks is None:
            return ranks, np.ones(len(ranks))
        task = partial(_locate, self._searcher, self._ranks, ranks)
        rows, weights = zip(*self._table.fold(task, self._threads), strict=True)
        return np.concatenate(rows), np.concatenate(weights)


def _usable(searcher: Searcher | None, piece: Table, threads: int) -> Array:
    usable = np.ones(piece.n_rows, bool) if piece.weights is None else piece.weights > 0
    if searcher is not None:
        usable &= searcher.on(threads).winners(piece) != NO_UNIT
    return usable


def _count(searcher: Searcher | None, piece: Table, threads: int) -> list[tuple[int, int]]:
    return [(piece.first_row, int(np.count_nonzero(_usable(searcher, piece, threads))))]


def _locate(
    searcher: Searcher | None, firsts: dict[int, int], ranks: Indices, piece: Table, threads: int
) -> list[tuple[Indices, Floats]]:
    rows = np.flatnonzero(_usable(searcher, piece, threads))
    rows = rows[among(ranks, firsts[piece.first_row], len(rows))]
    weights = np.ones(len(rows)) if piece.weights is None else piece.weights[rows]
    return [(piece.first_row + rows, weights)]
