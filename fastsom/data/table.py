"""The user's data, checked for shape and type and read block by block.

Code that reads rows is a *task*, called as ``task(piece, threads)`` on a table in memory. It may be
sent to another process, so it is a function or method with its other arguments bound by `partial`.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar

import numpy as np

from fastsom.data import checks
from fastsom.data.cells import Cells, cells_of_array, is_missing
from fastsom.data.labels import is_numbered, order_of
from fastsom.data.origin import Origin
from fastsom.kernels.columns import columns_to_rows
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.limits import MAX_MAGNITUDE, require_memory
from fastsom.runtime.vector_loads import SQUARE

Result = TypeVar("Result")
Task: TypeAlias = Callable[["Table", int], Result]
Step: TypeAlias = Callable[["Table"], "Table"]

# The kernels read these as they are. Every other type is converted, exactly where float64 allows.
_KERNEL_DTYPES = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8))
_WORTH_A_KERNEL = 2**14  # values
_BLOCK_VALUES = 2**17
_PLAIN = Origin()
#: Work that needs memory for each row is done on so many at once.
PIECE_ROWS = 2**18


class BadValueError(ValueError):
    """The data hold an infinite or huge value. The message says where."""


@dataclass(frozen=True)
class Table:
    """Samples in rows. The values themselves are checked by the search, as it reads them."""

    values: Any
    names: tuple[str, ...] | None = None
    mask: Array | None = None  #: True where a value is missing
    order: Indices | None = None  #: the columns of `values` in the map's order
    weights: Any = None  #: per sample, in any type and perhaps on disk; in a piece, float64
    first_row: int = 0  #: of the user's data, if this is a piece of it
    #: Each writes rows in float64, as the map's columns or its metric want them.
    scalings: tuple[Callable[[Array, Floats], None], ...] = ()
    origin: Origin = _PLAIN
    numbers: Any = None  #: of the rows in the user's data, if this is a subset of them
    is_mapped: bool = False  #: whether `values` lie in a file, and so must not be copied whole
    columns: Any = None  #: the `Columns` that made these numbers, if any did

    #: Whether any row can be read at any time.
    is_resident: ClassVar[bool] = True
    is_sparse: ClassVar[bool] = False

    @property
    def n_rows(self) -> int:
        """The number of samples."""
        return int(self.values.shape[0])

    @property
    def n_features(self) -> int:
        """The number of features."""
        return int(self.values.shape[1] if self.order is None else len(self.order))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which the kernels get the values."""
        return np.dtype(np.float64) if self.scalings else self._stored_dtype

    @property
    def _stored_dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.values.dtype
        if dtype in _KERNEL_DTYPES and (self.mask is None or dtype.kind == "f"):
            return dtype
        return _KERNEL_DTYPES[0 if np.can_cast(dtype, np.float32) else 1]

    def _is_readable(self, block: Array) -> bool:
        flags, plain = block.flags, self.mask is None and self.order is None
        return plain and flags.c_contiguous and flags.aligned and block.dtype in _KERNEL_DTYPES

    @property
    def is_ready(self) -> bool:
        """Whether the kernels can read the values where they are."""
        return not self.is_sparse and not self.scalings and self._is_readable(self.values)

    def _stored(self, rows: slice | Indices) -> Any:
        # `take` is several times faster than indexing, but would copy a strided table whole.
        if not isinstance(rows, slice) and self._is_readable(self.values):
            return self.values.take(rows, axis=0)
        return self.values[rows]

    def read(self, rows: slice | Indices, out: Array | None = None) -> Array:
        """Return resident rows for the kernels, contiguous and read-only. A copy goes to `out`."""
        block = self._stored(rows)
        block = self._converted(block, rows, None if self.scalings else out)
        for scale in self.scalings:
            out = np.empty(block.shape) if out is None else out
            scale(block, out)
            block = frozen(out)
        return block

    def _converted(self, block: Array, rows: slice | Indices, out: Array | None) -> Array:
        if out is None and self._is_readable(block):
            return frozen(block)
        out = np.empty((len(block), self.n_features), self._stored_dtype) if out is None else out
        columns = slice(None) if self.order is None else self.order
        if _lies_in_columns(block) and self.n_features >= SQUARE and block.dtype == out.dtype:
            columns_to_rows(frozen(block.T), np.arange(block.shape[1])[columns], out)
        else:
            out[...] = block[:, columns]
        if self.mask is not None:
            np.copyto(out, np.nan, where=self.mask[rows][:, columns])
        return frozen(out)

    def in_blocks(self, task: Callable[[slice, Array], Result], threads: int) -> list[Result]:
        """Call a task in parallel on runs of resident rows, which depend on the width alone."""
        step = _BLOCK_VALUES // self.n_features + 1
        spans = [
            slice(start, min(start + step, self.n_rows)) for start in range(0, self.n_rows, step)
        ]
        return pool.run(lambda rows: task(rows, self.read(rows)), spans, threads)

    def take(self, rows: Indices) -> Array:
        """Read some rows, in the order given, wherever they are."""
        return self.read(rows)

    def subset(self, rows: Indices) -> "Table":
        """Return a table in memory of some ascending rows, without their weights and labels."""
        return Table(
            self.read(rows), self.names, columns=self.columns, numbers=self.first_row + rows
        )

    def joined(self, parts: Sequence["Table"]) -> "Table":
        """Put subsets of this kind, the first of which is this one, end to end."""
        values, numbers = (
            np.concatenate([p.values for p in parts]),
            np.concatenate([p.numbers for p in parts]),
        )
        return replace(self, values=values, numbers=numbers)

    def with_values(self, values: Array, names: tuple[str, ...] | None) -> "Table":
        """Return a table of other numbers for the same rows."""
        return Table(values, names, None, None, self.weights, self.first_row, (), self.origin)

    def named(self, names: tuple[str, ...] | None) -> "Table":
        """Return the table with other names for its columns."""
        return replace(self, names=names)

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

    def texts(self, position: int, rows: Indices) -> list[str]:
        """Spell some cells of a resident column."""
        column = self.column(position)
        cells = getattr(column, "iloc", column)[rows]
        listed = cells.to_list() if hasattr(cells, "to_list") else cells.tolist()
        return [
            "" if is_missing(cell) else str(cell).removesuffix(".0" * isinstance(cell, float))
            for cell in listed
        ]

    def matrix(self) -> Array | None:
        """Return resident values as they are, if they are an array of numbers."""
        return self.values if self.mask is None else None

    def apply(self, step: Step) -> "Table":
        """Return the table that a step makes of this one, or of each of its chunks."""
        return step(self)

    def checked(self) -> "Table":
        """Return the table as numbers that the search can read."""
        return self

    def with_weights(self, sample_weight: Any) -> "Table":
        """Check sample weights, and return the table with them."""
        paired = self.origin.paired(sample_weight, "sample_weight")
        checked = checks.weights_in_place(paired, "sample_weight", self.n_rows, "row")
        return replace(self, weights=checked)

    def without(self, rows: Indices) -> "Table":
        """Leave some rows out, with no copy of the others. These then weigh as much as all did."""
        weights = np.ones(self.n_rows) if self.weights is None else np.array(self.weights, float)
        total, weights[rows] = weights.sum(), 0
        return replace(self, origin=_PLAIN).with_weights(weights * (total / weights.sum()))

    def weights_of(self, rows: slice) -> Floats | None:
        """Return the weights of some rows for the kernels, or None if all are 1."""
        if self.weights is None:
            return None
        return frozen(np.require(self.weights[rows], np.float64, ["C", "A", "E"]))

    def pieces(self) -> Iterator["Table"]:
        """Cut the table into tables in memory, of a bounded number of rows."""
        for start in range(0, self.n_rows, PIECE_ROWS):
            rows = slice(start, min(start + PIECE_ROWS, self.n_rows))
            piece = self if self.n_rows <= PIECE_ROWS else self._piece(rows)
            yield replace(piece, weights=self.weights_of(rows), first_row=self.first_row + start)

    def _piece(self, rows: slice) -> "Table":
        mask = None if self.mask is None else self.mask[rows]
        return replace(self, values=self.values[rows], mask=mask)

    def numbered(self) -> "Table":
        """Return the table, with pieces that know their `first_row`."""
        return self

    def fold(
        self,
        task: Task[Result],
        threads: int,
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Merge the results of a task on each piece, in order."""
        # A generator would hold on to each piece while the next is read.
        return reduce(merge, map(lambda piece: task(piece, threads), self.pieces()))  # noqa: C417

    def per_row(self, task: Task[Sequence[Array]], threads: int, *like: Array) -> Sequence[Any]:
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

    def refuse(self, block: Array, first_row: int) -> NoReturn:
        """Raise the error for the first infinite or huge value in a block."""
        row, column = np.argwhere(np.abs(block) > np.float64(MAX_MAGNITUDE))[0]
        value = block[row, column]
        name = int(column) if is_numbered(self.names) else (self.names or ())[column]
        row += self.first_row + first_row
        where = f"row {row if self.numbers is None else self.numbers[row]}, column {name!r}"
        if np.isinf(value):
            raise BadValueError(f"X has {value} at {where}; use NaN for missing values")
        raise BadValueError(
            f"X has {value} at {where}; values must be at most {MAX_MAGNITUDE:g} in size"
        )

    def matched(self, n_features: int, names: tuple[str, ...] | None) -> "Table":
        """Check that these are a map's features. If both have names, match them by name."""
        order = order_of(self.names, names, "the columns of X", "the map's features")
        if self.n_features != n_features:
            raise ValueError(f"X has {self.n_features} features, but the map has {n_features}")
        if order is None:
            return self
        return replace(self, names=names, order=order if self.order is None else self.order[order])


def _lies_in_columns(block: Array) -> bool:
    is_large = min(block.shape) >= SQUARE and block.size >= _WORTH_A_KERNEL
    return is_large and block.strides[0] == block.itemsize and block.flags.aligned


def require_observed(total_weight: float) -> None:
    """Refuse data of which no sample counts."""
    if not total_weight > 0:
        raise ValueError(
            "X has no usable rows: each is all NaN in the weighted features, or has zero weight"
        )


def added(first: list[Any], second: list[Any]) -> list[Any]:
    """Merge the results of a task that gives several."""
    return list(map(operator.add, first, second))
