"""Make a table of data that can be addressed in memory, as a memory map can too."""

from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.frames import frame_values
from fastsom.data.sparse import SparseTable
from fastsom.data.table import Table


def resident_table(X: Any, first_row: int = 0) -> Table:
    """Check the shape and type of an array, a data frame or a sparse matrix."""
    names = mask = None
    if type(X) is not np.ndarray:
        if hasattr(X, "columns"):
            X, names = frame_values(X)
        elif hasattr(X, "tocsr"):
            return SparseTable.of(X, first_row)
        elif np.ma.is_masked(X):
            mask = np.ma.getmaskarray(X)
    values = checks.real_array(X, "X")
    checks.table_shape(values.shape)
    return Table(values, names, mask, first_row=first_row)
