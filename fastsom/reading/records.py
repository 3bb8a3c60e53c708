"""Split a text file or a workbook into *records*: each line's number, and its cells as text.

No line is dropped here, and lines are joined only where a quoted cell runs across them.
"""

import re
from pathlib import Path
from typing import NamedTuple

import polars as pl
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fastsom.reading.delimiters import DELIMITERS, find_delimiter
from fastsom.reading.options import Reading
from fastsom.reading.quoting import SPACES, join_quoted_lines, split_cells

# A binary file shows a zero byte within so many characters of its start.
_TRIED_CHARACTERS = 1000
# A whole number of a workbook that is larger is a measurement. Spelled out, it would be a code.
_LARGEST_CODE = 1e18
# It could also be a whole number with a point for its thousands.
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


class Records(NamedTuple):
    """`frame` has the columns "line" and "cells". A workbook has no `delimiter`."""

    frame: pl.DataFrame
    delimiter: str | None
    notes: list[str]


def read_text(path: Path, encoding: str | None) -> str:
    """Decode a file as asked, or as its byte-order mark says, or as UTF-8, or as Windows-1252.

    A fixed order is safer than a statistical guess, which misreads some short UTF-8 files.
    """
    asked = [encoding] if encoding else []
    decoded = UnicodeDammit(path.read_bytes(), asked, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or ""


def from_text(text: str, reading: Reading) -> Records:
    """Split text into lines and cells."""
    if "\0" in text[:_TRIED_CHARACTERS]:
        raise ValueError("this is not a text file; see --format and --encoding")
    lines = _lines(text)
    candidates = [reading.delimiter.replace("\\t", "\t")] if reading.delimiter else DELIMITERS
    delimiter, width = find_delimiter(lines[reading.skip :], candidates)
    frame = lines.to_frame("text").with_row_index("line", 1)
    has_quotes = '"' in text
    if has_quotes and delimiter != SPACES:
        frame = join_quoted_lines(frame, delimiter, width)
    split = frame.lazy().select("line", cells=split_cells(delimiter, has_quotes))
    return Records(split.collect(engine="streaming"), delimiter, [])  # on all cores


def _lines(text: str) -> pl.Series:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines: pl.Series = pl.Series([text]).str.split("\n")[0]
    return lines


def from_workbook(path: Path, reading: Reading) -> Records:
    """Read the sheet that was named, or else the first that has cells."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _first_filled_sheet(book, reading.sheet)
    except CalamineError as error:
        raise ValueError(f"cannot read {path} as a workbook: {error}") from error
    if sheet is None:
        raise ValueError(f"{path} has no rows in that sheet; its sheets are {book.sheet_names}")
    rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    frame = pl.DataFrame({"cells": rows}, {"cells": pl.List(pl.String)}).with_row_index("line", 1)
    notes = []
    if len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {sheet.name!r}; see --sheet.")
    return Records(frame, None, notes)


def _first_filled_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet | None:
    for name in book.sheet_names:
        if wanted in (None, name):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                return sheet
    return None


def _cell_text(cell: object) -> str:
    """Spell a cell. A fraction gets an exponent, so that its point is never taken for thousands."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < _LARGEST_CODE:
        return str(int(cell))
    if _THREE_DECIMALS.fullmatch(repr(cell)):
        return f"{cell!r}e0"
    return repr(cell)
