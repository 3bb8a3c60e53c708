"""The user's data, checked for shape and type and read block by block."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from fastsom.data import checks
from fastsom.kernels.columns import columns_to_rows
from fastsom.kernels.metric import scale_to_length_one
from fastsom.kernels.screen import MAX_MAGNITUDE
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array, Floats, Indices, frozen, padded
from fastsom.runtime.memory import SQUARE

# The kernels read these as they are. Every other type is converted, exactly where float64 allows.
_KERNEL_DTYPES = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8))
_WORTH_A_KERNEL = 2**14  # values
#: Work that needs memory for each row is done on so many at once.
PIECE_ROWS = 2**18


class BadValueError(ValueError):
    """The data hold an infinite or huge value. The message says where."""


@dataclass(frozen=True)
class Table:
    """Samples in rows. The values themselves are checked by the search, as it reads them."""

    values: Array
    names: tuple[str, ...] | None = None
    mask: Array | None = None  #: True where a value is missing
    columns: Indices | None = None  #: the columns of `values` in the map's order
    weights: Any = None  #: per sample, in any type and perhaps on disk; in a piece, float64
    first_row: int = 0  #: of the user's data, if this is a piece of it
    direction_weights: Floats | None = None  #: if set, rows are scaled to length 1 under these

    @property
    def n_rows(self) -> int:
        """The number of samples."""
        return int(self.values.shape[0])

    @property
    def n_features(self) -> int:
        """The number of features."""
        return int(self.values.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which the kernels get the values."""
        return self._stored_dtype if self.direction_weights is None else np.dtype(np.float64)

    @property
    def _stored_dtype(self) -> np.dtype[Any]:
        dtype = self.values.dtype
        if dtype in _KERNEL_DTYPES and (self.mask is None or dtype.kind == "f"):
            return dtype
        return _KERNEL_DTYPES[0 if np.can_cast(dtype, np.float32) else 1]

    def _is_readable(self, block: Array) -> bool:
        flags, plain = block.flags, self.mask is None and self.columns is None
        return plain and flags.c_contiguous and flags.aligned and block.dtype in _KERNEL_DTYPES

    @property
    def is_ready(self) -> bool:
        """Whether the kernels can read the values where they are."""
        return self.direction_weights is None and self._is_readable(self.values)

    def _stored(self, rows: slice | Indices) -> Array:
        # `take` is several times faster than indexing, but would copy a strided table whole.
        if not isinstance(rows, slice) and self._is_readable(self.values):
            return self.values.take(rows, axis=0)
        return self.values[rows]

    def read(self, rows: slice | Indices, out: Array | None = None) -> Array:
        """Return rows for the kernels: contiguous and read-only. A copy is made in `out`."""
        block = self._stored(rows)
        if self.direction_weights is None:
            return self._converted(block, rows, out)
        out = np.empty(block.shape) if out is None else out
        scale_to_length_one(self._converted(block, rows, None), self.direction_weights, out)
        return frozen(out)

    def _converted(self, block: Array, rows: slice | Indices, out: Array | None) -> Array:
        if out is None and self._is_readable(block):
            return frozen(block)
        out = np.empty(block.shape, self._stored_dtype) if out is None else out
        columns = slice(None) if self.columns is None else self.columns
        if _lies_in_columns(block) and block.dtype == out.dtype:
            columns_to_rows(frozen(block.T), np.arange(self.n_features)[columns], out)
        else:
            out[...] = block[:, columns]
        if self.mask is not None:
            np.copyto(out, np.nan, where=self.mask[rows][:, columns])
        return frozen(out)

    def as_directions(self, feature_weights: Floats | None) -> "Table":
        """Return the table with each row scaled to length 1 as it is read."""
        weights = np.ones(self.n_features) if feature_weights is None else feature_weights
        return replace(self, direction_weights=padded(weights, (CHUNK,)))

    def with_weights(self, sample_weight: Any) -> "Table":
        """Check sample weights, and return the table with them."""
        checked = checks.weights_in_place(sample_weight, "sample_weight", self.n_rows, "row")
        return replace(self, weights=checked)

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

    def sample(self, count: int) -> Array:
        """Read up to `count` rows from all over the table, the same ones every time."""
        return self.read(spread_indices(self.n_rows, count))

    def refuse(self, block: Array, first_row: int) -> NoReturn:
        """Raise the error for the first infinite or huge value in a block."""
        row, column = np.argwhere(np.abs(block) > np.float64(MAX_MAGNITUDE))[0]
        value = block[row, column]
        name = self.names[column] if self.names else int(column)
        where = f"row {self.first_row + first_row + row}, column {name!r}"
        if np.isinf(value):
            raise BadValueError(f"X has {value} at {where}; use NaN for missing values")
        raise BadValueError(
            f"X has {value} at {where}; values must be at most {MAX_MAGNITUDE:g} in size"
        )

    def matched(self, n_features: int, names: tuple[str, ...] | None) -> "Table":
        """Check that these are a map's features. If both have names, match them by name."""
        if names is None or self.names is None or names == self.names:
            if self.n_features != n_features:
                raise ValueError(f"X has {self.n_features} features, but the map has {n_features}")
            return self
        theirs, ours = set(names), set(self.names)
        missing = [name for name in names if name not in ours]
        unknown = [name for name in self.names if name not in theirs]
        if missing or unknown:
            raise ValueError(
                f"the columns of X are not the map's features: missing {missing}, unknown {unknown}"
            )
        if not len(theirs) == len(names) == len(self.names):
            raise ValueError("the columns of X cannot be matched to the map's: a name is repeated")
        positions = {name: position for position, name in enumerate(self.names)}
        return replace(self, names=names, columns=np.array([positions[name] for name in names]))


def _lies_in_columns(block: Array) -> bool:
    is_large = min(block.shape) >= SQUARE and block.size >= _WORTH_A_KERNEL
    return is_large and block.strides[0] == block.itemsize and block.flags.aligned


def spread_indices(total: int, count: int) -> Indices:
    """Pick up to `count` of `total` indices in order: evenly, yet in step with no period."""
    if total <= count:
        return np.arange(total)
    steps = np.arange(count)
    jitter = (steps * steps * 0.6180339887498949) % 1
    starts = np.arange(count + 1) * total // count
    return np.asarray(starts[:-1] + (jitter * np.diff(starts)).astype(np.intp))


def require_observed(total_weight: float) -> None:
    """Refuse data of which no sample counts."""
    if not total_weight > 0:
        raise ValueError(
            "X has no usable rows: each is all NaN in the weighted features, or has zero weight"
        )
