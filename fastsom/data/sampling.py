"""Draw rows from all over a table, the same ones however it is stored or cut into chunks."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.intake import as_table
from fastsom.data.rows import Rows, require_observed
from fastsom.data.table import Table
from fastsom.runtime.arrays import Floats, Indices, spread_indices

# Whole weights count as copies of their rows up to this total, below which their sums are exact.
_MAX_COPIES = 2**40


class RowSampler:
    """Draws rows evenly from a line on which each is as long as its weight.

    Attributes
    ----------
    size : int
        How many rows they stand for: the sum of whole weights, and else the count of positive ones.
    total : float
        The sum of the weights.
    n_positive : int
        How many have a weight above 0.
    """

    def __init__(self, table: Rows) -> None:
        self.size = self.n_positive = table.numbered().n_rows
        self.total = float(self.size)
        self._weights = None
        if table.weights is not None:
            self._weights = as_table(_AsColumn.of(table.weights))
            firsts, sums, counts, wholes = zip(*self._weights.fold(_tally, 1), strict=True)
            ends = list(itertools.accumulate(sums, initial=0.0))
            self._spans = dict(zip(firsts, itertools.pairwise(ends), strict=True))
            self.total = ends[-1]
            self.n_positive = sum(counts)
            require_observed(self.total)
            are_copies = all(wholes) and self.total <= _MAX_COPIES
            self.size = int(self.total) if are_copies else self.n_positive

    def draw(self, count: int) -> Indices:
        """Return up to `count` ascending rows. A heavy one may come several times."""
        places = spread_indices(self.size, count)
        if self._weights is None:
            return places
        task = partial(_locate, self._spans, (places + 0.5) * (self.total / self.size))
        return np.concatenate(self._weights.fold(task, 1))


class _AsColumn:
    """Weights of any kind of array, as a table of one column."""

    def __init__(self, weights: Floats) -> None:
        self._weights = weights
        self.shape = (weights.shape[0], 1)
        self.dtype = weights.dtype

    @staticmethod
    def of(weights: Floats) -> Any:
        return weights[:, None] if hasattr(weights, "npartitions") else _AsColumn(weights)

    def __getitem__(self, rows: slice) -> Floats:
        return np.asarray(self._weights[rows])[:, None]


def _weights_in(piece: Table) -> Floats:
    return checks.weights_from(piece.first_row, piece.values[:, 0], "sample_weight", "row")


def _tally(piece: Table, _: int) -> list[tuple[int, float, int, bool]]:
    weights = _weights_in(piece)
    is_whole = bool((weights == np.floor(weights)).all())
    return [(piece.first_row, weights.cumsum()[-1], int(np.count_nonzero(weights)), is_whole)]


def _locate(
    spans: dict[int, tuple[float, float]], places: Floats, piece: Table, _: int
) -> list[Indices]:
    start, stop = spans[piece.first_row]
    own = places[np.searchsorted(places, start) : np.searchsorted(places, stop)]
    return [piece.first_row + np.searchsorted(start + _weights_in(piece).cumsum(), own, "right")]
