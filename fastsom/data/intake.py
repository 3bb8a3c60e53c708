"""Turn whatever the user passes as `X` into a table."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.frames import frame_values
from fastsom.data.sparse import SparseTable
from fastsom.data.table import Table


def as_table(X: Any, sample_weight: ArrayLike | None = None) -> Table:
    """Check the shape and type of the data, and the sample weights."""
    table = X if isinstance(X, Table) else _from_array(X)
    if sample_weight is None:
        return table
    weights = checks.weights(sample_weight, "sample_weight", table.n_rows, "row")
    return replace(table, weights=weights)


def _from_array(X: Any) -> Table:
    names = mask = None
    if type(X) is not np.ndarray:
        if hasattr(X, "__fastsom_table__"):
            return X.__fastsom_table__()  # type: ignore[no-any-return]
        if hasattr(X, "columns"):
            X, names = frame_values(X)
        elif hasattr(X, "tocsr"):
            return SparseTable.of(X)
        elif np.ma.is_masked(X):
            mask = np.ma.getmaskarray(X)
    values = checks.real_array(X, "X")
    checks.table_shape(values.shape)
    return Table(values, names, mask)
