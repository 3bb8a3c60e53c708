"""Rows that are read a piece at a time, whether they lie in memory, in a file or on a cluster.

There are two kinds. A `Source` is what the user gave, and a `Table` is numbers for the search.

Code that reads rows is a *task*, called as ``task(piece, threads)`` on rows in memory. It may be
sent to another process, so it is a function or method with its other arguments bound by `partial`.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, ClassVar, Self

import numpy as np

from fastsom.data.labels import Names
from fastsom.data.origin import Origin
from fastsom.runtime.arrays import Array, Floats, Indices, among, frozen
from fastsom.runtime.limits import require_memory

#: Work that needs memory for each row is done on so many at once.
PIECE_ROWS = 2**18
_PLAIN = Origin()


@dataclass(frozen=True)
class Rows:
    """Samples in rows, with their weights."""

    values: Any
    names: Names | None = None  #: of the columns
    weights: Any = None  #: per row, in any type and perhaps on disk; in a piece, float64
    first_row: int = 0  #: of the user's data, if this is a piece of it
    origin: Origin = _PLAIN
    mask: Array | None = None  #: True where a value is missing

    #: Whether any row can be read at any time.
    is_resident: ClassVar[bool] = True
    is_sparse: ClassVar[bool] = False

    @property
    def n_rows(self) -> int:
        """The number of samples."""
        return int(self.values.shape[0])

    def weights_of(self, rows: slice) -> Floats | None:
        """Return the weights of some rows for the kernels, or None if all are 1."""
        if self.weights is None:
            return None
        return frozen(np.require(self.weights[rows], np.float64, ["C", "A", "E"]))

    def subset(self, rows: Indices) -> Any:
        """Return some ascending rows in memory, without their weights and labels."""
        raise NotImplementedError

    def apply[Kind: Rows](self, step: Callable[[Any], Kind]) -> Kind:
        """Return what a step makes of these rows, or of each of their chunks."""
        return step(self)

    def numbered(self) -> Self:
        """Return the rows, with pieces that know their `first_row`."""
        return self

    def pieces(self) -> Iterator[Any]:
        """Cut the rows into pieces in memory, of a bounded length."""
        for start in range(0, self.n_rows, PIECE_ROWS):
            rows = slice(start, min(start + PIECE_ROWS, self.n_rows))
            piece = self if self.n_rows <= PIECE_ROWS else self._piece(rows)
            yield replace(piece, weights=self.weights_of(rows), first_row=self.first_row + start)

    def _piece(self, rows: slice) -> Self:
        mask = None if self.mask is None else self.mask[rows]
        return replace(self, values=self.values[rows], mask=mask)

    def fold[Result](
        self,
        task: Callable[[Any, int], Result],
        threads: int,
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Merge the results of a task on each piece, in order."""
        # A generator would hold on to each piece while the next is read.
        return reduce(merge, map(lambda piece: task(piece, threads), self.pieces()))  # noqa: C417

    def per_row(
        self, task: Callable[[Any, int], Sequence[Array]], threads: int, *like: Array
    ) -> Sequence[Any]:
        """Join the 2-D arrays that a task gives for each piece; lazily for Dask.

        `like` has an array of no rows for each of them, which gives its width and type.
        """
        row_bytes = sum(each.shape[1] * each.itemsize for each in like)
        require_memory(self.n_rows * row_bytes, f"the result for {self.n_rows:,} rows")
        if self.is_resident:
            return task(self, threads)
        wholes = [np.empty((self.n_rows, each.shape[1]), each.dtype) for each in like]
        for piece in self.pieces():
            for whole, part in zip(wholes, task(piece, threads), strict=True):
                whole[piece.first_row : piece.first_row + piece.n_rows] = part
        return wholes


def gathered(whole: Rows, rows: Indices) -> Any:
    """Read some ascending rows from all chunks, in one pass."""
    parts = whole.numbered().fold(partial(subsets, rows), 1)
    return parts[0].joined(parts)


def subsets(rows: Indices, piece: Rows, _: int) -> list[Any]:
    """Return those of the whole's ascending rows that a piece has."""
    return [piece.subset(among(rows, piece.first_row, piece.n_rows))]


def require_observed(total_weight: float) -> None:
    """Refuse data of which no sample counts."""
    if not total_weight > 0:
        raise ValueError(
            "X has no usable rows: each is all NaN in the weighted features, or has zero weight"
        )


def added(first: list[Any], second: list[Any]) -> list[Any]:
    """Merge the results of a task that gives several."""
    return list(map(operator.add, first, second))
