"""Tables whose rows reach memory one chunk at a time."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import methodcaller
from typing import Any

import numpy as np

from fastsom.data.table import PIECE_ROWS, Step, Table
from fastsom.runtime.arrays import Array, Floats, Indices, among

# A piece of a sliced array has about this many values, or up to the second to fill a stored chunk.
_PIECE_VALUES, _MAX_PIECE_VALUES = 2**22, 2**25


@dataclass(frozen=True, kw_only=True)
class ChunkedTable(Table):
    """`values` is asked for nothing but runs of whole rows, as h5py and Zarr arrays give them."""

    #: The first makes a table of a chunk, and each of the others changes it.
    steps: tuple[Callable[[Any], Table], ...]
    blank: Table  #: what they make of a chunk of no rows

    is_resident = False

    @property
    def n_features(self) -> int:
        """The number of features."""
        return self.blank.n_features

    def apply(self, step: Step) -> Table:
        """Return the table that takes one more step with each chunk."""
        blank = step(self.blank)
        return replace(
            self, steps=(*self.steps, step), blank=blank, names=blank.names, columns=blank.columns
        )

    def matched(self, n_features: int, names: tuple[str, ...] | None) -> Table:
        """Match each chunk to a map's features."""
        return self.apply(methodcaller("matched", n_features, names))

    def named(self, names: tuple[str, ...] | None) -> Table:
        """Name the columns of each chunk."""
        return self.apply(methodcaller("named", names))

    def opened(self, chunk: Any, weights: Floats | None, first_row: int) -> Table:
        """Return a chunk as a table in memory."""
        adapt, *steps = self.steps
        piece = replace(adapt(chunk), weights=weights, first_row=first_row)
        return reduce(Table.apply, steps, piece)

    def pieces(self) -> Iterator[Table]:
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

    def _spilled(self, stripe: slice, wide: int, length: int) -> Iterator[Table]:
        """Unpack tall and narrow chunks into a nameless file, and read whole rows from that."""
        shape = stripe.stop - stripe.start, self.values.shape[1]
        with tempfile.TemporaryFile() as file:
            for column in range(0, shape[1], wide):
                file.write(np.ascontiguousarray(self.values[stripe, column : column + wide].T).data)
            file.flush()
            values = np.memmap(file, self.values.dtype, "r", shape=shape, order="F")
            for start in range(0, shape[0], length):
                block, first = np.array(values[start : start + length]), stripe.start + start
                yield self.opened(block, self.weights_of(slice(first, first + len(block))), first)

    def take(self, rows: Indices) -> Array:
        """Read some rows, in the order given, in one pass."""
        ordered, places = np.unique(rows, return_inverse=True)
        return self.subset(ordered).read(places)

    def subset(self, rows: Indices) -> Table:
        """Gather some ascending rows in one pass."""
        parts = self.numbered().fold(partial(subsets, rows), 1)
        return parts[0].joined(parts)


def subsets(rows: Indices, piece: Table, _: int) -> list[Table]:
    """Return those of the whole table's ascending rows that a piece has, for `Table.joined`."""
    return [piece.subset(among(rows, piece.first_row, piece.n_rows))]
