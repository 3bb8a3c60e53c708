"""Give every row the table's width, or refuse the line that does not fit."""

import numpy as np
import polars as pl

from fastsom.reading.rows import Row, Rows, note
from fastsom.reading.shape import Shape


def lacks_name_over_row_names(header: Row, rows: Rows, shape: Shape) -> bool:
    """Tell whether every row starts with a name of its own that has no header, as R writes it."""
    if not header or len(header) != shape.width - 1:
        return False
    may_be_split_at_decimal_commas = shape.delimiter == "," and len(header) == 1
    if may_be_split_at_decimal_commas or (rows.cells.list.len() != shape.width).any():
        return False
    first_cells = rows.cells.list.first()
    are_names = 0 not in shape.numeric or first_cells.str.contains(r"^\d+$").all()
    return are_names and first_cells.is_unique().all()


def width_without_header(rows: Rows, shape: Shape) -> int:
    """Count a column only if the first row and most others have it."""
    widths = rows.cells.list.len()
    commonest: int = max(widths.mode())
    of_first_row: int = widths[0]
    return min(shape.width, of_first_row, commonest)


def check_widths(rows: Rows, width: int, shape: Shape) -> None:
    """Refuse a row that is too long, and note those that are too short."""
    is_short = rows.cells.list.len() < width
    is_wrong = _is_too_long(rows.cells, width)
    if shape.delimiter == "\t" and is_wrong.any():
        is_wrong &= ~_merge_doubled_tabs(rows, is_wrong, width)
    if shape.is_spaced:  # nothing shows which of a short row's cells is missing
        is_wrong |= is_short
    if is_wrong.any():
        place = is_wrong.arg_true()[0]
        (row,) = rows.at([place])
        raise ValueError(
            f"line {rows.lines[place]} has {len(row)} cells, but the table has "
            f"{width} columns; mend the line, or see --delimiter and --skip"
        )
    rows.notes += note("the last cells are missing", rows.lines.filter(is_short).to_list(), "On")


def _is_too_long(cells: pl.Series, width: int) -> pl.Series:
    """Mark the rows that hold anything beyond the last column."""
    is_long = (cells.list.len() > width).to_numpy().copy()
    places = np.flatnonzero(is_long)
    surplus = cells[places].list.slice(width).list.join("")
    is_long[places] = surplus.str.strip_chars() != ""
    return pl.Series(is_long)


def _merge_doubled_tabs(rows: Rows, is_long: pl.Series, width: int) -> pl.Series:
    """Take the empty cells out of long rows that fit without them, and mark those rows."""
    packed = rows.cells.list.eval(pl.element().filter(pl.element() != ""))
    is_doubled = is_long & (packed.list.len() == width)
    rows.notes += note("doubled tabs count as one", rows.lines.filter(is_doubled).to_list(), "On")
    rows.frame = rows.frame.with_columns(cells=packed.zip_with(is_doubled, rows.cells))
    return is_doubled
