"""Tables whose rows reach memory one chunk at a time: from a file, or on Dask's workers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.frames import frame_values
from fastsom.data.resident import resident_table
from fastsom.data.table import PIECE_ROWS, Table
from fastsom.runtime.arrays import Array, Floats
from fastsom.runtime.extras import require

# A piece of a sliced array has about this many values, or up to the second to fill a stored chunk.
_PIECE_VALUES, _MAX_PIECE_VALUES = 2**22, 2**27


def is_dask(X: Any) -> bool:
    """Tell whether `X` is a Dask array, frame or series."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "npartitions")


def is_sliced(X: Any) -> bool:
    """Tell whether `X` is an array of another library that slices, as those of h5py and Zarr do."""
    is_resident = isinstance(X, np.ndarray) or hasattr(X, "tocsr") or hasattr(X, "columns")
    return checks.slices(X) and not is_resident


def require_fixed_order(*paired: Any) -> None:
    """Refuse to pair the rows of a Dask frame by position, if their order is not settled.

    Dask repeats a shuffle for each selection of columns, and the rows may come out differently.
    """
    for collection in paired:
        if is_dask(collection) and hasattr(collection, "to_dask_array"):
            steps = (type(step).__name__ for step in collection.expr.lower_completely().walk())
            if any("Shuffle" in step or "Join" in step for step in steps):
                raise ValueError(
                    "the order of a Dask frame's rows is not fixed after a merge, sort or shuffle, "
                    "so they cannot be paired with weights or labels; use frame = frame.persist(), "
                    "or write it to Parquet and read that, before you select its columns"
                )


def no_rows(frame: Any) -> Any:
    """Return an empty pandas frame with the columns of a Dask frame."""
    return require("dask.dataframe.utils").make_meta(frame)


@dataclass(frozen=True)
class ChunkedTable(Table):
    """A table that is read only through `fastsom.passes`, which opens its chunks in turn."""

    values: Any

    def opened(self, chunk: Any, weights: Floats | None, first_row: int) -> Table:
        """Return a chunk as a table in memory, with the names, order and scaling of the whole."""
        piece = resident_table(chunk, first_row)
        piece = replace(piece, names=self.names, columns=self.columns, weights=weights)
        if self.direction_weights is None:
            return piece
        return piece.as_directions(self.direction_weights[: piece.n_features])


@dataclass(frozen=True)
class SlicedTable(ChunkedTable):
    """`values` is asked for nothing but runs of whole rows."""

    @classmethod
    def of(cls, X: Any) -> "SlicedTable":
        """Check the type and the shape, and read nothing."""
        checks.require_real(X.dtype, "X")
        checks.table_shape(tuple(X.shape))
        return cls(X)

    def pieces(self) -> Iterator[Table]:
        """Read the rows in order. Where it fits, a stored chunk is decompressed only once."""
        length = max(min(_PIECE_VALUES // self.n_features, PIECE_ROWS), 1)
        stored = (getattr(self.values, "chunks", None) or [1])[0]
        if isinstance(stored, int) and stored * self.n_features <= _MAX_PIECE_VALUES:
            length = max(length // stored, 1) * stored
        for start in range(0, self.n_rows, length):
            rows = slice(start, min(start + length, self.n_rows))
            yield self.opened(self.values[rows], self.weights_of(rows), start)


@dataclass(frozen=True)
class DaskTable(ChunkedTable):
    """`values` is a Dask array of our own, in chunks of whole rows. Any `weights` match them."""

    @classmethod
    def of(cls, X: Any) -> "DaskTable":
        """Check the type and the shape. The number of rows may stay unknown."""
        names = None
        if hasattr(X, "columns"):
            empty, names = frame_values(no_rows(X))
            X = X.map_partitions(_partition_values, meta=empty)
        values = _own_array(X)
        checks.require_real(values.dtype, "X")
        if math.isnan(sum(values.shape[1:])):
            values.compute_chunk_sizes()
        checks.table_shape(values.shape)
        return cls(values.rechunk({1: -1}), names)

    @property
    def n_rows(self) -> int:
        """The number of samples. Unknown chunk sizes are computed, once."""
        return int(_measured(self.values).shape[0])

    def with_weights(self, sample_weight: Any) -> "DaskTable":
        """Return the table with weights. Those in a Dask collection are checked chunk by chunk."""
        rows = _measured(self.values).chunks[:1]
        if not is_dask(sample_weight):
            checked = super().with_weights(sample_weight).weights
            return replace(
                self, weights=require("dask.array").from_array(checked, rows, name=False)
            )
        weights = _measured(_own_array(sample_weight))
        checks.one_per(weights.shape, "sample_weight", self.n_rows, "row")
        return replace(self, weights=weights.rechunk(rows))


def _partition_values(partition: Any) -> Array:
    return frame_values(partition)[0]


def _own_array(collection: Any) -> Any:
    """Return an array whose chunk sizes we may fill in without touching the caller's."""
    return collection.to_dask_array() if hasattr(collection, "to_dask_array") else collection.copy()


def _measured(array: Any) -> Any:
    return array.compute_chunk_sizes() if np.isnan(array.shape).any() else array
