"""A data frame as a table: pandas as it is, and Polars, Arrow and the others through narwhals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsom.data.cells import Cells, cells_of
from fastsom.data.labels import as_names, is_from
from fastsom.data.origin import Origin
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Indices
from fastsom.runtime.extras import require


class PandasOrigin(Origin):
    """A pandas frame."""

    def like(self, values: Any) -> Any:
        """Return a frame with the same index and columns."""
        return require("pandas").DataFrame(values, self.index, self.given.columns, copy=False)


class NarwhalsOrigin(Origin):
    """A frame that narwhals wraps."""

    def like(self, values: Any) -> Any:
        """Return a frame of the same kind and columns."""
        return self.frame(dict(zip(self.given.columns, values.T, strict=True)))

    def frame(self, columns: Mapping[str, Any]) -> Any:
        """Return a frame of the same kind, with null for NaN."""
        import narwhals as nw

        def series(name: str, values: Any) -> Any:
            if not isinstance(values, np.ndarray):
                return values.alias(name)
            cells = values.tolist() if values.dtype == object else values
            made = nw.new_series(name, cells, backend=self.given.implementation)
            return made.fill_nan(None) if values.dtype.kind == "f" else made

        return nw.from_dict(
            {name: series(name, each) for name, each in columns.items()}
        ).to_native()


@dataclass(frozen=True)
class FrameTable(Table):
    """`values` is a frame whose columns may hold anything. No search reads it as it is."""

    @staticmethod
    def of(X: Any) -> "FrameTable":
        """Wrap a frame."""
        if is_from(X, "pandas"):
            return FrameTable(X, as_names(X.columns), origin=PandasOrigin(X, X.index))
        import narwhals as nw

        X = require("pyarrow").table(X) if is_from(X, "pyarrow") else X
        frame = nw.from_native(X, eager_only=True)
        return FrameTable(frame, as_names(frame.columns), origin=NarwhalsOrigin(frame))

    @property
    def _by_position(self) -> Any:
        return self.values.iloc if is_from(self.values, "pandas") else self.values

    def column(self, position: int) -> Any:
        """Return a column as it was given."""
        return self._by_position[:, position]

    def cells(self, position: int) -> Cells:
        """Read a column."""
        return cells_of(self.column(position))

    def replaced(self, columns: Mapping[int, Array]) -> Any:
        """Return the frame as it was given, but for the columns at some positions."""
        if is_from(self.values, "pandas"):
            frame = self.values.copy()
            for position, values in columns.items():
                frame.isetitem(position, _series_like(self.column(position), values))
            return frame
        import narwhals as nw

        made = self.origin.frame({self.values.columns[i]: each for i, each in columns.items()})
        series = [
            each.cast(nw.Categorical) if self.values.schema[each.name] == nw.Categorical else each
            for each in nw.from_native(made, eager_only=True).iter_columns()
        ]
        return self.values.with_columns(series).to_native()

    def selected(self, names: Sequence[str]) -> Table:
        """Return the table of some of the columns."""
        positions = [(self.names or ()).index(name) for name in names]
        return replace(self, values=self._by_position[:, positions], names=tuple(names))

    def subset(self, rows: Indices) -> Table:
        """Return some of the rows."""
        return FrameTable(self._by_position[rows], self.names, order=self.order)

    def joined(self, parts: Sequence[Table]) -> Table:
        """Join pandas frames, as Dask's partitions are, by the names of their columns."""
        frames = [part.values for part in parts]
        return FrameTable.of(require("pandas").concat(frames, ignore_index=True))

    def matrix(self) -> Array | None:
        """Return the values without a copy, if all columns have one type of number."""
        if is_from(self.values, "pandas"):
            dtype, *others = set(self.values.dtypes)
            is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        else:
            dtype, *others = set(self.values.schema.dtypes())
            is_plain = dtype.is_float() or dtype.is_integer()
        return self.values.to_numpy() if is_plain and not others else None

    def checked(self) -> Table:
        """Return the values as numbers, with NaN for missing ones."""
        values = self.matrix()
        if values is None:
            values = np.empty(self.values.shape, order="F")
            for position, name in enumerate(self.names or ()):
                cells = self.cells(position)
                if cells.kind not in ("number", "boolean") or _is_duration(self.column(position)):
                    raise TypeError(
                        f"column {name!r} of X holds {self.column(position).dtype}, not real "
                        'numbers; pass columns="auto" to use its text or dates, or leave it out'
                    )
                values[:, position] = cells.values
        return replace(self.with_values(values, self.names), order=self.order)


def _series_like(old: Any, values: Array) -> Any:
    """Give new values a pandas column's index, and its type if that can hold them."""
    pandas, dtype = require("pandas"), old.dtype
    series = pandas.Series(values, old.index)
    if dtype.name == "category":
        levels = dtype.categories.union(series.dropna().unique(), sort=False)
        return series.astype(pandas.CategoricalDtype(levels, dtype.ordered))
    is_lossy = dtype.name == "bool" and series.isna().any()
    return (
        series.astype(dtype)
        if values.dtype.kind == "O" and dtype.kind in "ObU" and not is_lossy
        else series
    )


def _is_duration(column: Any) -> bool:
    return getattr(column.dtype, "kind", None) == "m" or type(column.dtype).__name__ == "Duration"
