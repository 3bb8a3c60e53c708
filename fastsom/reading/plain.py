"""Read digits with a decimal mark in bulk. The parser would give the same, a cell at a time."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from fastsom.data.notation import CODE
from fastsom.runtime.arrays import Array, spread_indices

# Such a point cannot stand for thousands.
_DECIMAL_POINT = r"^[+-]?(?:0?\.\d+|\d{4,}\.\d*|\d+\.(?:\d{0,2}|\d{4,})|[\d.]+[eE][+-]?\d+)$"
_WITH_COMMA = r"^([+-]?\d+(?:,\d+)?)$"
# So many cells, from all over a file, show its decimal point.
_TRIED_CELLS = 100_000


def in_bulk(cells: pl.Series, decimal: str) -> pl.Series:
    """Read the cells that are just digits with this decimal mark. The others become null."""
    if decimal == ",":
        cells = cells.str.extract(_WITH_COMMA).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


class PlainColumns(NamedTuple):
    """The columns that hold nothing but gaps and numbers as Python writes them."""

    numbers: dict[str, pl.Series]
    with_points: set[str]  #: those that would be others if a point stood for thousands
    shows_decimal_point: bool
    has_commas: bool  #: between digits, in any other column

    @staticmethod
    def of(table: pl.DataFrame, gaps: Collection[str]) -> "PlainColumns":
        """Read all columns end to end, so that 100,000 of them take no more calls than one."""
        n_rows, n_columns = table.shape
        cells = table.unpivot(variable_name="\0column", value_name="\0cell")[:, -1]
        numbers = in_bulk(cells, ".")

        def any_in_column(is_true: pl.Series) -> Array:
            by_column = is_true.fill_null(False).to_numpy().reshape(-1, n_rows)
            return np.asarray(by_column.any(axis=1))

        def have(pattern: str, is_tried: Array) -> Array:
            found = np.zeros(n_columns, bool)
            tried = cells.filter(np.repeat(is_tried, n_rows))
            found[is_tried] = any_in_column(tried.str.contains(pattern))
            return found

        is_unread = numbers.is_null()
        if is_unread.any():
            is_unread &= ~cells.is_in(list(gaps))
        is_plain = ~any_in_column(is_unread) & any_in_column(numbers.is_not_null())
        is_whole = is_plain & ~any_in_column(numbers != numbers.floor())
        has_points = (is_plain & ~is_whole) | have(r"\.\d", is_whole)
        is_plain &= ~have(CODE, is_whole)

        places = np.flatnonzero(is_plain).tolist()
        names = table.columns
        tried = spread_indices(len(cells), _TRIED_CELLS)
        some_plain = cells.gather(tried[is_plain[tried // n_rows]])
        return PlainColumns(
            numbers={names[i]: numbers.slice(i * n_rows, n_rows) for i in places},
            with_points={names[i] for i in places if has_points[i]},
            shows_decimal_point=bool(some_plain.str.contains(_DECIMAL_POINT).any()),
            has_commas=bool(have(r"\d,\d", ~is_plain).any()),
        )
