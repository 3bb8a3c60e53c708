"""Turn whatever the user passes as `X` into a table."""

import os
from typing import Any

import numpy as np

from fastsom.data.chunked import DaskTable, SlicedTable, is_dask, is_sliced, require_fixed_order
from fastsom.data.resident import resident_table
from fastsom.data.table import Table


def as_table(X: Any, sample_weight: Any = None) -> Table:
    """Check the shape and type of the data, and the sample weights."""
    table = resident_table(X) if isinstance(X, np.ndarray) else _from_object(X)
    if sample_weight is None:
        return table
    require_fixed_order(X, sample_weight)
    return table.with_weights(sample_weight)


def _from_object(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if hasattr(X, "__fastsom_table__"):
        return X.__fastsom_table__()  # type: ignore[no-any-return]
    if isinstance(X, str | os.PathLike):
        raise TypeError(f"X is text or a path, {str(X)[:80]!r}; read the file and pass its data")
    if hasattr(type(X), "collect"):
        raise TypeError(f"X is a lazy {type(X).__name__}; pass X.collect(), or a Dask collection")
    if is_dask(X):
        return DaskTable.of(X)
    return SlicedTable.of(X) if is_sliced(X) else resident_table(X)
