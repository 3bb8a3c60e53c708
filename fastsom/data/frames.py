"""A data frame as a source: pandas as it is, and Polars, Arrow and the others through narwhals."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastsom.data.cells import Cells, cells_of, cells_of_array
from fastsom.data.labels import as_names, is_from
from fastsom.data.origin import Origin
from fastsom.data.source import Source
from fastsom.data.table import Table, table_of
from fastsom.runtime.arrays import Array, Indices
from fastsom.runtime.extras import require

# Converting so many columns together repays selecting them.
_MANY_COLUMNS = 64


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
class FrameSource(Source):
    """`values` is a frame whose columns may hold anything."""

    @staticmethod
    def of(X: Any) -> "FrameSource":
        """Wrap a frame."""
        if is_from(X, "pandas"):
            source = FrameSource(X, as_names(X.columns), origin=PandasOrigin(X, X.index))
            has_arrow = any(hasattr(dtype, "pyarrow_dtype") for dtype in source._dtypes)
            return replace(source, values=_without_views(X)) if has_arrow else source
        import narwhals as nw

        is_arrow = is_from(X, "pyarrow")
        given = nw.from_native(require("pyarrow").table(X) if is_arrow else X, eager_only=True)
        frame = nw.from_native(_without_views(given.to_native())) if is_arrow else given
        return FrameSource(frame, as_names(frame.columns), origin=NarwhalsOrigin(given))

    @cached_property
    def _dtypes(self) -> list[Any]:
        """The columns' types. pandas takes as long to list them as a row takes to search."""
        is_pandas = is_from(self.values, "pandas")
        return list(self.values.dtypes if is_pandas else self.values.schema.dtypes())

    @property
    def _by_position(self) -> Any:
        return self.values.iloc if is_from(self.values, "pandas") else self.values

    def column(self, position: int) -> Any:
        """Return a column as it was given."""
        if is_from(self.values, "pandas"):
            return self.values.iloc[:, position]
        return self.values.get_column(self._own_names[position])

    @cached_property
    def _own_names(self) -> list[str]:
        """Listing them for each column would take a time that grows with their square."""
        return list(self.values.columns)

    def cells(self, position: int) -> Cells:
        """Read a column."""
        return cells_of(self.column(position))

    def each_cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        """Read some columns. Many of one type are converted together, which is much faster."""
        for _, alike in itertools.groupby(positions, self._dtypes.__getitem__):
            for run in itertools.batched(alike, self.columns_at_once):
                matrix = self.at(list(run)).matrix() if len(run) > _MANY_COLUMNS else None
                yield from map(self.cells, run) if matrix is None else map(cells_of_array, matrix.T)

    def replaced(self, columns: Mapping[int, Any]) -> Any:
        """Return the frame as it was given, but for native series at some positions."""
        given = self.origin.given
        if is_from(given, "pandas"):
            frame = given.copy()
            for position, series in columns.items():
                has_kept_type = series.dtype == self.column(position).dtype
                own = given.iloc[:, position].dtype
                frame.isetitem(position, series.astype(own) if has_kept_type else series)
            return frame
        frame = given.to_native()
        if not is_from(frame, "pyarrow"):
            import narwhals as nw

            changed = [nw.from_native(series, series_only=True) for series in columns.values()]
            return given.with_columns(changed).to_native() if changed else given.clone().to_native()
        pa = require("pyarrow")
        for position, series in columns.items():
            field = frame.field(position)
            cells = series
            if pa.types.is_string_view(field.type) and pa.types.is_large_string(series.type):
                cells = series.cast(field.type)
            frame = frame.set_column(position, field.with_type(cells.type), cells)
        return frame

    def at(self, positions: list[int]) -> Source:
        """Return the columns at some positions, without names."""
        return replace(self, values=self._by_position[:, positions], names=None)

    def subset(self, rows: Indices) -> Source:
        """Return some of the rows."""
        return FrameSource(self._by_position[rows], self.names)

    def joined(self, parts: Sequence[Source]) -> Source:
        """Join pandas frames, as Dask's partitions are, by the names of their columns."""
        frames = [part.values for part in parts]
        return FrameSource.of(require("pandas").concat(frames))

    @property
    def holds_only_float64(self) -> bool:
        """Whether the values would come back from NumPy's floats as they are."""
        if is_from(self.values, "pandas"):
            return {dtype.name for dtype in self._dtypes} == {"float64"}
        return {str(dtype) for dtype in self._dtypes} == {"Float64"}

    def matrix(self) -> Array | None:
        """Return the values without a copy, if all columns have one type of number."""
        dtype, *others = set(self._dtypes)
        if is_from(self.values, "pandas"):
            is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        else:
            is_plain = dtype.is_float() or dtype.is_integer()
        return self.values.to_numpy() if is_plain and not others else None

    def table(self) -> Table:
        """Return the values as numbers, with NaN for missing ones."""
        values = self.matrix()
        if values is None:
            values = np.empty(self.values.shape, order="F")
            for position, cells in enumerate(self.each_cells(range(self.n_columns))):
                name = (self.names or ())[position]
                if cells.kind not in ("number", "boolean"):
                    raise TypeError(
                        f"column {name!r} of X holds {self.column(position).dtype}, not real "
                        'numbers; pass columns="auto" to use its text or dates, or leave it out'
                    )
                values[:, position] = cells.values
        return table_of(self, values, self.names)


def _without_views(X: Any) -> Any:
    """Give a frame plain strings for Arrow's views of strings, which few of its kernels take."""
    if is_from(X, "pyarrow"):
        pa = require("pyarrow")
        return X.cast(pa.schema([each.with_type(_plain_type(pa, each.type)) for each in X.schema]))
    for position, dtype in enumerate(X.dtypes):
        if hasattr(dtype, "pyarrow_dtype"):
            plain = type(dtype)(_plain_type(require("pyarrow"), dtype.pyarrow_dtype))
            if plain != dtype:
                X = X.copy(deep=False)
                X.isetitem(position, X.iloc[:, position].array.astype(plain))
    return X


def _plain_type(pa: Any, dtype: Any) -> Any:
    if pa.types.is_dictionary(dtype):
        return pa.dictionary(dtype.index_type, _plain_type(pa, dtype.value_type), dtype.ordered)
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return plain.get(dtype, dtype)
