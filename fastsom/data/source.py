"""`Source`: what the user gave as `X`, checked for its shape. Its columns may hold anything."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.cells import Cells, cells_of_array, is_missing
from fastsom.data.labels import Names
from fastsom.data.origin import Origin
from fastsom.data.rows import Rows
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Indices

# A block of columns that is converted at once takes 32 MB.
_VALUES_AT_ONCE = 2**22


class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


@dataclass(frozen=True)
class Source(Rows):
    """An array. Frames, sparse matrices and chunks have subclasses."""

    is_mapped: bool = False  #: whether `values` lie in a file, and so must not be copied whole
    weight_column: str | None = None  #: which the weights come from

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return int(self.values.shape[1])

    def pieces(self) -> Iterator["Source"]:
        """Cut the rows into pieces, each of which is short enough to be copied."""
        for piece in super().pieces():
            yield replace(piece, is_mapped=False)

    def table(self) -> Table:
        """Return resident columns as they are, if they all hold numbers."""
        return Table(self.values, self.names, self.weights, self.first_row, self.origin, self.mask)

    def converted(self, convert: Callable[["Source"], Table]) -> Table:
        """Return the table that a function makes of this source, or of each of its chunks."""
        return convert(self)

    def matrix(self) -> Array | None:
        """Return resident values as they are, if they are an array of numbers."""
        return self.values if self.mask is None else None

    def column(self, position: int) -> Any:
        """Return a resident column as it was given."""
        values = np.asarray(self.values[:, position])
        if self.mask is None or not self.mask[:, position].any():
            return values
        if values.dtype.kind == "f":
            return np.where(self.mask[:, position], np.nan, values)
        return np.ma.array(values, mask=self.mask[:, position])  # long whole numbers are no floats

    def cells(self, position: int) -> Cells:
        """Read a resident column."""
        return cells_of_array(self.column(position))

    def each_cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        """Read some resident columns, one after the other."""
        return map(self.cells, positions)

    @property
    def columns_at_once(self) -> int:
        """So many columns take little memory."""
        return _VALUES_AT_ONCE // max(self.n_rows, 1) + 1

    def texts(self, position: int, rows: Indices) -> list[str]:
        """Spell some cells of a resident column."""
        column = self.column(position)
        cells = getattr(column, "iloc", column)[rows]
        return list(map(_text, cells.to_list() if hasattr(cells, "to_list") else cells.tolist()))

    def named(self, names: Names | None) -> "Source":
        """Return the source with other names for its columns."""
        return self.apply(partial(_with_names, names))

    def selected(self, names: Sequence[str]) -> "Source":
        """Return some of the columns."""
        have = self.names or ()
        places = {name: place for place, name in enumerate(have)}
        if len(places) < len(have) and any(have.count(name) > 1 for name in names):
            raise ValueError("the columns of X cannot be told apart: a name is repeated")
        positions = [places[checks.option(name, "column", places)] for name in names]
        return self.apply(partial(_at, positions)).named(tuple(names))

    def at(self, positions: list[int]) -> "Source":
        """Return the resident columns at some positions, without names."""
        mask = None if self.mask is None else self.mask[:, positions]
        return replace(self, values=self.values[:, positions], names=None, mask=mask)

    def subset(self, rows: Indices) -> "Source":
        """Return some ascending rows in memory, without their weights and labels."""
        if self.values.dtype.kind in "iu":  # a table would make floats of long ones
            mask = None if self.mask is None else self.mask[rows]
            return Source(self.values[rows], self.names, mask=mask)
        return Source(self.table().read(rows), self.names)

    def joined(self, parts: Sequence["Source"]) -> "Source":
        """Put subsets of this kind, the first of which is this one, end to end."""
        values = np.concatenate([part.values for part in parts])
        masks = [np.zeros(p.values.shape, bool) if p.mask is None else p.mask for p in parts]
        mask = np.concatenate(masks)
        return replace(self, values=values, mask=mask if mask.any() else None)

    def with_weights(self, sample_weight: Any) -> "Source":
        """Check sample weights, and return the source with them."""
        paired = self.origin.paired(sample_weight, "sample_weight")
        checked = checks.weights_in_place(paired, "sample_weight", self.n_rows, "row")
        return replace(self, weights=checked)

    def without(self, rows: Indices) -> "Source":
        """Leave some rows out, with no copy of the others. These then weigh as much as all did."""
        weights = np.ones(self.n_rows) if self.weights is None else np.array(self.weights, float)
        total = weights.sum()
        weights[rows] = 0
        return replace(self, origin=Origin()).with_weights(weights * (total / weights.sum()))


#: What may be passed as `X`: an array, a frame, a sparse matrix, an xarray, an AnnData, and so on.
type Data = ArrayLike | _Shaped | Source


def _with_names(names: Names | None, piece: Source) -> Source:
    return replace(piece, names=names)


def _at(positions: list[int], piece: Source) -> Source:
    return piece.at(positions)


def _text(cell: object) -> str:
    if is_missing(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
