"""Turn whatever the user passes as `X` into a table. Each kind of array has one adapter."""

import os
from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.chunked import ChunkedTable
from fastsom.data.dask import DaskTable
from fastsom.data.frames import frame_values
from fastsom.data.sparse import SparseTable
from fastsom.data.table import Table


def as_table(X: Any, sample_weight: Any = None) -> Table:
    """Check the shape and type of the data, and the sample weights."""
    table = _adapted(X)
    if table is not X:
        checks.table_shape(tuple(table.values.shape))
        table = table.apply(methodcaller("checked"))
    return table if sample_weight is None else table.with_weights(sample_weight)


def is_plain(X: Any) -> bool:
    """Tell whether NumPy's reading of `X` loses nothing: no label, no gap and no laziness."""
    return _adapter(X) in (_from_array, SparseTable.of) and not np.ma.is_masked(X)


def _adapted(X: Any) -> Table:
    return _adapter(X)(X)


def _adapter(X: Any) -> Callable[[Any], Table]:
    return next(adapt for accepts, adapt in _ADAPTERS if accepts(X))


def _from_array(X: Any) -> Table:
    mask = np.ma.getmaskarray(X) if np.ma.is_masked(X) else None
    return Table(checks.real_array(X, "X"), mask=mask)


def _from_slices(X: Any) -> Table:
    checks.table_shape(tuple(X.shape))
    return ChunkedTable(X, steps=(_adapted,), blank=_adapted(np.empty((0, X.shape[1]), X.dtype)))


def _refuse_path(X: Any) -> Table:
    raise TypeError(f"X is text or a path, {str(X)[:80]!r}; read the file and pass its data")


def _refuse_lazy(X: Any) -> Table:
    raise TypeError(f"X is a lazy {type(X).__name__}; pass X.collect(), or a Dask collection")


#: The first that accepts `X` adapts it.
_ADAPTERS: list[tuple[Callable[[Any], bool], Callable[[Any], Table]]] = [
    (lambda X: isinstance(X, np.ndarray), _from_array),
    (lambda X: isinstance(X, Table), lambda X: X),
    (lambda X: hasattr(type(X), "__fastsom_table__"), lambda X: X.__fastsom_table__()),
    (lambda X: isinstance(X, str | os.PathLike), _refuse_path),
    (lambda X: hasattr(type(X), "collect"), _refuse_lazy),
    (checks.is_dask, lambda X: DaskTable.of(X, _adapted)),
    (lambda X: hasattr(X, "columns"), lambda X: Table(*frame_values(X))),
    (lambda X: hasattr(X, "tocsr"), SparseTable.of),
    (checks.slices, _from_slices),
    (lambda X: True, _from_array),
]
