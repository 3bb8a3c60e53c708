"""Rows that reach memory one chunk at a time."""

import operator
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from fastsom.data.rows import PIECE_ROWS, gathered
from fastsom.data.source import Source
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Floats, Indices

# A piece of a sliced array has about this many values: enough to repay a read, and little memory.
_PIECE_VALUES = 2**22
# It may have this many, so that a stored chunk is decompressed only once.
_MAX_PIECE_VALUES = 2**25


@dataclass(frozen=True, kw_only=True)
class ChunkedSource(Source):
    """`values` is asked for nothing but runs of whole rows, as h5py and Zarr arrays give them."""

    adapt: Callable[[Any], Source]  #: makes a source of a chunk
    steps: tuple[Callable[[Source], Source], ...] = ()  #: then change it, one after the other
    blank: Source  #: what they make of a chunk of no rows

    is_resident = False

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return self.blank.n_columns

    def apply(self, step: Callable[[Any], Any]) -> Any:
        """Return the source that takes one more step with each chunk."""
        blank = step(self.blank)
        return replace(self, steps=(*self.steps, step), blank=blank, names=blank.names)

    def converted(self, convert: Callable[[Source], Table]) -> Table:
        """Return the table that a function makes of each chunk, as it is read."""
        blank = convert(self.blank)
        return ChunkedTable(
            None,
            blank.names,
            self.weights,
            origin=self.origin,
            source=self,
            steps=(convert,),
            blank=blank,
        )

    def subset(self, rows: Indices) -> Source:
        """Gather some ascending rows in one pass."""
        subset: Source = gathered(self, rows)
        return subset

    def opened(self, chunk: Any, weights: Floats | None, first_row: int) -> Source:
        """Return a chunk as a source in memory."""
        piece = replace(self.adapt(chunk), weights=weights, first_row=first_row)
        for step in self.steps:
            piece = step(piece)
        return piece

    def pieces(self) -> Iterator[Source]:
        """Read the rows in order. A stored chunk is decompressed only once."""
        width = self.values.shape[1]
        length = max(min(_PIECE_VALUES // width, PIECE_ROWS), 1)
        tall, wide = getattr(self.values, "chunks", None) or (1, width)
        stripe = max(length // tall, 1) * tall if isinstance(tall, int) else length
        for first in range(0, self.n_rows, stripe):
            rows = slice(first, min(first + stripe, self.n_rows))
            if stripe * width <= _MAX_PIECE_VALUES or wide >= width:
                yield self.opened(self.values[rows], self.weights_of(rows), first)
            else:
                yield from self._spilled(rows, wide, length)

    def _spilled(self, stripe: slice, wide: int, length: int) -> Iterator[Source]:
        """Unpack tall and narrow chunks into a nameless file, and read whole rows from that."""
        shape = stripe.stop - stripe.start, self.values.shape[1]
        with tempfile.TemporaryFile() as file:
            for column in range(0, shape[1], wide):
                file.write(np.ascontiguousarray(self.values[stripe, column : column + wide].T).data)
            file.flush()
            values = np.memmap(file, self.values.dtype, "r", shape=shape, order="F")
            for start in range(0, shape[0], length):
                block = np.array(values[start : start + length])
                first = stripe.start + start
                yield self.opened(block, self.weights_of(slice(first, first + len(block))), first)


@dataclass(frozen=True, kw_only=True)
class ChunkedTable(Table):
    """The numbers that some steps make of each chunk of a source. It has no `values` itself."""

    source: Source
    steps: tuple[Callable[[Any], Table], ...]
    blank: Table  #: what they make of a chunk of no rows

    is_resident = False

    @property
    def n_rows(self) -> int:
        """The number of samples."""
        return self.source.n_rows

    @property
    def n_features(self) -> int:
        """The number of features."""
        return self.blank.n_features

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which the kernels get the values."""
        return self.blank.dtype

    def apply(self, step: Callable[[Any], Any]) -> Any:
        """Return the table that takes one more step with each chunk."""
        blank = step(self.blank)
        return replace(self, steps=(*self.steps, step), blank=blank, names=blank.names)

    def numbered(self) -> Self:
        """Return the table, with pieces that know their `first_row`."""
        return replace(self, source=self.source.numbered())

    def fold[Result](
        self,
        task: Callable[[Any, int], Result],
        threads: int,
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Merge the results of a task on each chunk."""
        return self.source.fold(partial(_after_steps, self.steps, task), threads, merge)

    def per_row(
        self, task: Callable[[Any, int], Sequence[Array]], threads: int, *like: Array
    ) -> Sequence[Any]:
        """Join the arrays that a task gives for each chunk."""
        return self.source.per_row(partial(_after_steps, self.steps, task), threads, *like)

    def take(self, rows: Indices) -> Array:
        """Read some rows, in the order given, in one pass."""
        ordered, places = np.unique(rows, return_inverse=True)
        return self.subset(ordered).read(places)

    def subset(self, rows: Indices) -> Table:
        """Gather some ascending rows in one pass."""
        subset: Table = gathered(self, rows)
        return subset


def _after_steps[Result](
    steps: Sequence[Callable[[Any], Table]],
    task: Callable[[Table, int], Result],
    piece: Any,
    threads: int,
) -> Result:
    for step in steps:
        piece = step(piece)
    return task(piece, threads)
