"""Where a table came from: how its rows are labelled, and how results go back into that form."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.labels import Levels, by_row, levels_of
from fastsom.runtime.arrays import Indices
from fastsom.runtime.extras import require


class Origin:
    """A plain array, or anything else whose rows have at most a pandas `index`."""

    def __init__(self, given: Any = None, index: Any = None) -> None:
        self.given = given
        self.index = index

    @property
    def column_levels(self) -> Levels:
        """The levels of the columns' labels."""
        return levels_of(getattr(self.given, "columns", None))

    def paired(self, values: Any, name: str) -> Any:
        """Return values that belong to the rows, such as weights or labels, in the rows' order."""
        checks.fixed_order(values)
        if self.index is not None and checks.is_dask(values) and hasattr(values, "index"):
            values = values.compute()
        return by_row(values, self.index, name)

    def per_row(self, values: Any, axis: str = "") -> Any:
        """Lay out a result that has a value for each row, or several along an `axis`."""
        return values

    def like(self, values: Any) -> Any:
        """Return numbers for each row and column, in the container that was given."""
        return values

    def frame(self, columns: Mapping[str, Any]) -> Any:
        """Return a frame of results for each row."""
        pandas = require("pandas")

        def cells(values: Any) -> Any:
            if np.ma.isMaskedArray(values):
                return pandas.array(values.tolist())
            return getattr(values, "array", values)

        return pandas.DataFrame({name: cells(each) for name, each in columns.items()}, self.index)

    def row_names(self, rows: Indices) -> list[str]:
        """Return what the user calls some rows."""
        return list(map(str, (rows if self.index is None else self.index[rows]).tolist()))

    @property
    def is_lazy_frame(self) -> bool:
        """Whether results must be made `per_partition`."""
        return False

    def per_partition(self, function: Callable[[Any], Any]) -> Any:
        """Return the frame that a function makes of each partition. There is just one."""
        return function(self.given)


class TensorOrigin(Origin):
    """A tensor of PyTorch."""

    def like(self, values: Any) -> Any:
        """Return a tensor, of the same type if that can hold NaN."""
        tensor = require("torch").from_numpy(np.asarray(values))
        return tensor.to(self.given.dtype) if self.given.is_floating_point() else tensor


class AnnotatedOrigin(Origin):
    """An AnnData."""

    def like(self, values: Any) -> Any:
        """Return a copy with another ``X``."""
        copy = self.given.to_memory(copy=True)
        copy.X = None
        copy.X = values
        return copy
