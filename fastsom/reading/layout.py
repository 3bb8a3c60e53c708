"""Find the table among a file's records.

Every line is used, or is named in a note, or the file is refused with that line's number.
"""

import itertools
import re
from collections import Counter

import numpy as np
import polars as pl

from fastsom.data.notation import looks_numeric
from fastsom.reading import limits
from fastsom.reading.footer import footer_lines
from fastsom.reading.foreign import refuse_foreign_formats
from fastsom.reading.header import is_header
from fastsom.reading.numbers import gap_marks
from fastsom.reading.options import Reading
from fastsom.reading.records import Records
from fastsom.reading.rows import MARGIN, Row, Rows, note
from fastsom.reading.shape import TRIED_COLUMNS, Shape, filled_cells, learn_shape
from fastsom.reading.title import count_title_rows
from fastsom.reading.widths import check_widths, lacks_name_over_row_names, width_without_header

__all__ = ["Layout", "note"]

# Anything in brackets, a sign, an SI unit with its prefix, a currency, or a span of time.
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£]|°[CF]|[kmcµn]?(?:[gmLsVAW]|Pa|Hz)(?:/\w+)?|EUR|USD|years?|days?"
)


class Layout:
    """The names of a table's columns, and its rows.

    Attributes
    ----------
    cells : DataFrame
        Text, with null where a row is short.
    lines : Series
        The line on which each row starts.
    has_header : bool
    unnamed : list of str
        The columns that the header gives no name.
    notes : list of str
        What became of the other lines.
    """

    def __init__(self, records: Records, reading: Reading) -> None:
        rows = Rows(records.frame, records.notes)
        rows.drop(rows.lines <= (reading.skip or 0), "skipped as asked")
        _drop_blanks(rows)
        if not rows:
            raise ValueError("the file has no rows")

        shape = learn_shape(rows, gap_marks(reading), records.delimiter)
        header, header_line = _take_title_and_header(rows, shape, reading)
        _drop_comments_and_footer(rows, header, shape)
        if not rows:
            raise ValueError("the file has a header, but no rows")

        if lacks_name_over_row_names(header, rows, shape):
            header = ["", *header]
        if header:
            _drop_units(rows, shape)
            header = _with_second_header_row(header, rows, shape)
        if header:  # its last names may be blank
            n_cells = records.frame.filter(line=header_line)["cells"].list.len().item()
            header += [""] * (min(n_cells, shape.width) - len(header))
        width = len(header) or width_without_header(rows, shape)
        limits.require_table_fits(len(rows), width, int(rows.cells.list.len().sum()))
        check_widths(rows, width, shape)

        names = _column_names(header or [""] * width, header_line)
        self.cells = _in_columns(rows.cells, names)
        self.lines = rows.lines
        self.has_header = bool(header)
        self.unnamed = [name for name, given in zip(names, header, strict=False) if not given]
        self.notes = rows.notes


def _in_columns(rows: pl.Series, names: list[str]) -> pl.DataFrame:
    """Turn lists of cells into columns, with null where a row is short."""
    return rows.list.to_struct(fields=names).struct.unnest()


def _drop_blanks(rows: Rows) -> None:
    # Joining the cells is slow, so only rows that start with an empty one are joined.
    first_cells = rows.cells.list.first().fill_null("")
    is_blank = (first_cells.str.strip_chars() == "").to_numpy().copy()
    places = np.flatnonzero(is_blank)
    is_blank[places] = rows.cells[places].list.join("").str.strip_chars() == ""
    if rows and is_blank[-1]:  # what follows the last line end is no line
        rows.frame = rows.frame[:-1]
        is_blank = is_blank[:-1]
    rows.drop(pl.Series(is_blank), "blank")


def _take_title_and_header(rows: Rows, shape: Shape, reading: Reading) -> tuple[Row, int]:
    """Take them off the top. Return the header, which is empty if there is none, and its line."""
    top = rows.at(slice(MARGIN))
    lines = rows.lines[:MARGIN].to_list()
    refuse_foreign_formats(top, shape)
    start = count_title_rows(top, rows, shape) if reading.skip is None else 0
    if start and reading.header is not False and _is_half_blank_header(top, lines, start, shape):
        start -= 1
    first = top[start]
    has_header = reading.header
    if has_header is None:
        has_header = is_header(first, top[start + 1 :], shape)

    if has_header:
        rows.notes += note("a title", lines[:start])
        rows.frame = rows.frame[start + 1 :]
        return [first[0].removeprefix("# "), *first[1:]], lines[start]

    rows.frame = rows.frame[start:]
    if reading.header is None and start and _is_comment_with_names(top[start - 1], shape):
        comment = start - 1
        rows.notes += note("a title", lines[:comment])
        return top[comment][1:], lines[comment]

    rows.notes += note("a title", lines[:start])
    rows.notes.append(f"Line {lines[start]} is data, not a header; if not, say --header.")
    return [], lines[start]


def _is_half_blank_header(top: list[Row], lines: list[int], start: int, shape: Shape) -> bool:
    """Tell whether a title's last line has several names, and stands straight above the data."""
    is_straight_above = lines[start] == lines[start - 1] + 1
    has_names = len(filled_cells(top[start - 1])) > 1 and not shape.is_note(top[start - 1])
    return is_straight_above and has_names and not is_header(top[start], top[start + 1 :], shape)


def _is_comment_with_names(row: Row, shape: Shape) -> bool:
    """Tell whether a row is a comment with a word for each column, as NumPy writes its header."""
    mark, *names = row
    return mark == "#" and len(names) == shape.width


def _drop_comments_and_footer(rows: Rows, header: Row, shape: Shape) -> None:
    """Pass over comments, repeats of the header, and the footer."""
    # The footer is found first, because the gap that a comment leaves looks like a blank line.
    footer = footer_lines(rows, shape)
    first_cells = rows.cells.list.first().str.strip_chars()
    marked = _rows_by_line(rows, first_cells.str.starts_with("#"))
    like_header = _rows_by_line(rows, first_cells == header[0]) if header else {}
    comments = [line for line, row in marked.items() if shape.is_remark(row)]
    repeats = [line for line, row in like_header.items() if row == header]
    rows.drop_lines(comments, "a comment")
    rows.drop_lines(repeats, "the header again")
    rows.drop_lines(footer, "a footer")


def _rows_by_line(rows: Rows, is_wanted: pl.Series) -> dict[int, Row]:
    places = is_wanted.arg_true().to_list()
    return dict(zip(rows.lines[places], rows.at(places), strict=True))


def _drop_units(rows: Rows, shape: Shape) -> None:
    """Pass over a row of units under the header."""
    (row,) = rows.at([0])
    if len(rows) > 1 and _are_units(row, shape):
        rows.drop_lines([rows.lines[0]], "the units")


def _are_units(row: Row, shape: Shape) -> bool:
    """Tell whether a row's text is a known unit, or stands over the columns of numbers alone."""
    units = shape.in_numeric_columns(row)
    if not units or any(map(looks_numeric, row)):
        return False
    if any(map(_UNIT.fullmatch, units)):
        return True
    has_text_columns = len(shape.numeric) < min(shape.width, TRIED_COLUMNS)
    n_filled = sum(cell not in shape.gaps for cell in row)
    return has_text_columns and n_filled == len(units)


def _with_second_header_row(header: Row, rows: Rows, shape: Shape) -> Row:
    """Join two rows of names, if a row of text fills the header's blanks, as surveys export it."""
    (second,) = rows.at([0])
    pairs = list(itertools.zip_longest(header, second, fillvalue=""))
    fills_blanks = any(lower and not upper for upper, lower in pairs[1:])
    is_text = shape.in_numeric_columns(second) and not shape.numbers(second)
    if len(rows) < 2 or not (fills_blanks and is_text):
        return header
    rows.drop_lines([rows.lines[0]], "a second row of names, joined to the first")
    names = []
    above = ""
    for upper, lower in pairs:
        above = upper or above  # a name spans the blanks to its right
        names.append(": ".join(filter(None, (above, lower))))
    return names


def _column_names(header: Row, header_line: int) -> list[str]:
    names = [_on_one_line(name) or f"column{column}" for column, name in enumerate(header)]
    commonest, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"two columns are named {commonest!r} on line {header_line}; rename one")
    return names


def _on_one_line(name: str) -> str:
    return " ".join(name.split()) if "\n" in name else name
