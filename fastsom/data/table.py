"""`Table`: numbers for the search, read block by block in the form that the kernels take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from fastsom.data.labels import Names, is_numbered
from fastsom.data.rows import Rows
from fastsom.kernels.columns import columns_to_rows
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.vector_loads import SQUARE

# The kernels read these as they are. Every other type is converted, exactly where float64 allows.
_KERNEL_DTYPES = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8))
# NumPy transposes fewer values than this as fast as a kernel can be called.
_WORTH_A_KERNEL = 2**14
# A block of so many values stays in a core's cache.
_BLOCK_VALUES = 2**17


class BadValueError(ValueError):
    """The data hold an infinite or huge value. The message says where."""


@dataclass(frozen=True)
class Table(Rows):
    """A feature in each column. The values themselves are checked by the search, as it reads."""

    order: Indices | None = None  #: the column of `values` from which each feature comes
    #: Each writes rows in float64, as the map's columns or its metric want them.
    scalings: tuple[Callable[[Array, Floats], None], ...] = ()
    row_numbers: Any = None  #: in the user's data, if this is a subset of them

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
        return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)

    def _is_readable(self, block: Array) -> bool:
        if self.mask is not None or self.order is not None:
            return False
        return block.flags.c_contiguous and block.flags.aligned and block.dtype in _KERNEL_DTYPES

    @property
    def is_ready(self) -> bool:
        """Whether the kernels can read the values where they are."""
        return not self.scalings and self._is_readable(self.values)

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

    def in_blocks[Result](
        self, task: Callable[[slice, Array], Result], threads: int
    ) -> list[Result]:
        """Call a task in parallel on runs of resident rows, which depend on the width alone."""
        step = _BLOCK_VALUES // self.n_features + 1
        starts = range(0, self.n_rows, step)
        spans = [slice(start, min(start + step, self.n_rows)) for start in starts]
        return pool.run(lambda rows: task(rows, self.read(rows)), spans, threads)

    def take(self, rows: Indices) -> Array:
        """Read some rows, in the order given, wherever they are."""
        return self.read(rows)

    def subset(self, rows: Indices) -> "Table":
        """Return a table in memory of some ascending rows, without their weights and labels."""
        return Table(self.read(rows), self.names, row_numbers=self.first_row + rows)

    def joined(self, parts: Sequence["Table"]) -> "Table":
        """Put subsets of this kind, the first of which is this one, end to end."""
        values = np.concatenate([part.values for part in parts])
        row_numbers = np.concatenate([part.row_numbers for part in parts])
        return replace(self, values=values, row_numbers=row_numbers)

    def reordered(self, order: Indices, names: Names | None) -> "Table":
        """Return the table with its columns in another order. Nothing is copied."""
        return replace(self, names=names, order=order)

    def refuse(self, block: Array, first_row: int) -> NoReturn:
        """Raise the error for the first infinite or huge value in a block."""
        row, column = np.argwhere(np.abs(block) > np.float64(MAX_MAGNITUDE))[0]
        value = block[row, column]
        name = int(column) if is_numbered(self.names) else (self.names or ())[column]
        row += self.first_row + first_row
        if self.row_numbers is not None:
            row = self.row_numbers[row]
        where = f"row {row}, column {name!r}"
        if np.isinf(value):
            raise BadValueError(f"X has {value} at {where}; use NaN for missing values")
        raise BadValueError(
            f"X has {value} at {where}; values must be at most {MAX_MAGNITUDE:g} in size"
        )


def table_of(rows: Rows, values: Array, names: Names | None) -> Table:
    """Return a table of other numbers for the same rows."""
    return Table(values, names, rows.weights, rows.first_row, rows.origin)


def _lies_in_columns(block: Array) -> bool:
    is_large = min(block.shape) >= SQUARE and block.size >= _WORTH_A_KERNEL
    return is_large and block.strides[0] == block.itemsize and block.flags.aligned
