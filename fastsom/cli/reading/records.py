"""Split a text file or a workbook into *records*: each line's number, and its cells as text.

No line is dropped here, and lines are joined only where a quoted cell runs across them.
"""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from fastsom.cli.reading.numbers import looks_numeric
from fastsom.cli.reading.options import Reading
from fastsom.runtime.arrays import spread_indices

#: In order of preference. A space stands for any run of white space.
_DELIMITERS = "\t", ";", "|", ",", " "
_QUOTED = r'"(?:[^"]|"")*"'
_TRIED_LINES = 100
# A quote that is not closed within so many lines is just a character.
_LONGEST_CELL = 200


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
    found = UnicodeDammit(path.read_bytes(), asked, user_encodings=["utf-8", "windows-1252"])
    return found.unicode_markup or ""


def from_workbook(path: Path, reading: Reading) -> Records:
    """Read the sheet that was named, or else the first that has cells."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if reading.sheet in (None, name)]
        sheets = ((name, book.get_sheet_by_name(name, load_merged_cells=False)) for name in names)
        name, sheet = next(((n, each) for n, each in sheets if each.height), (None, None))
    except CalamineError as error:
        raise ValueError(f"cannot read {path} as a workbook: {error}") from error
    if sheet is None:
        raise ValueError(f"{path} has no rows in that sheet; its sheets are {book.sheet_names}")
    rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    frame = pl.DataFrame({"cells": rows}, {"cells": pl.List(pl.String)}).with_row_index("line", 1)
    notes = [f"Read the sheet {name!r}; see --sheet."] * (len(book.sheet_names) > 1)
    return Records(frame, None, notes)


def _cell_text(cell: object) -> str:
    """Spell a cell. A fraction gets an exponent, so that its point is never taken for thousands."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return f"{cell!r}e0" if re.fullmatch(r"-?\d+\.\d{3}", repr(cell)) else repr(cell)


def from_text(text: str, reading: Reading) -> Records:
    """Split text into lines and cells."""
    if "\0" in text[:1000]:
        raise ValueError("this is not a text file; see --format and --encoding")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.Series("text", [text.rstrip("\x1a")]).str.split("\n")[0].rename("text")
    given = reading.delimiter and reading.delimiter.replace("\\t", "\t")
    delimiter, width = _delimiter(lines[reading.skip or 0 :], [given] if given else _DELIMITERS)
    frame = lines.to_frame().with_row_index("line", 1)
    has_quotes = '"' in text
    if has_quotes and delimiter != " ":
        frame = _joined(frame, delimiter, width)
    split = frame.lazy().select("line", cells=_cells(delimiter, has_quotes))
    return Records(split.collect(engine="streaming"), delimiter, [])  # on all cores


def _cells(delimiter: str, has_quotes: bool = True) -> pl.Expr:
    """Split each text. A quote counts only if it encloses a whole cell."""
    text, cell = pl.col("text"), pl.element()
    if delimiter == " ":
        cells = text.str.extract_all(r'"(?:[^"\\]|\\.|"")*"|\S+')
    elif has_quotes:
        end = pl.escape_regex(delimiter)
        cells = (text + delimiter).str.extract_all(rf"(?s) *{_QUOTED} *{end}|.*?{end}")
        cell = cell.str.strip_suffix(delimiter).str.strip_chars()
    else:
        return text.str.split(delimiter)
    inner = cell.str.slice(1, cell.str.len_chars().clip(2) - 2).str.replace_all(
        '""', '"', literal=True
    )
    is_quoted = cell.str.starts_with('"') & cell.str.ends_with('"') & (cell.str.len_bytes() > 1)
    return cells.list.eval(pl.when(is_quoted).then(inner).otherwise(cell)) if has_quotes else cells


def _split(texts: list[str] | pl.Series, delimiter: str) -> list[list[str]]:
    return (
        pl.DataFrame({"text": texts}, {"text": pl.String})
        .select(_cells(delimiter))
        .to_series()
        .to_list()
    )


def _delimiter(lines: pl.Series, candidates: list[str] | tuple[str, ...]) -> tuple[str, int]:
    """Return the delimiter that gives most lines one width and numbers, and that width."""
    tried = lines.gather(
        np.union1d(np.arange(min(len(lines), 10)), spread_indices(len(lines), _TRIED_LINES))
    )
    tried = tried.filter((tried.str.strip_chars() != "") & ~tried.str.starts_with("# "))
    best, highest = (candidates[0], 1), 0.0
    if len(tried) > 1 and "," not in tried[0] and tried[1:].str.contains(r"^-?\d+(,\d+)?$").all():
        return best  # one column, with decimal commas
    for delimiter in candidates:
        rows = [row for row in _split(tried, delimiter) if len(row) > 1]
        if len(rows) <= len(tried) / 3:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        cells = [
            cell.strip() for row in rows if len(row) == width for cell in row[:50] if cell.strip()
        ]
        numeric = sum(map(looks_numeric, cells)) / max(len(cells), 1)
        # Lines that a tab or a semicolon splits at all are seldom split by anything else.
        score = (
            (count + len(rows)) / len(tried)
            + numeric
            + 0.3 * (delimiter in "\t;|")
            - 0.3 * (delimiter == " ")
        )
        if score > highest and (numeric or delimiter != " "):
            best, highest = (delimiter, width), score
    return best


def _joined(frame: pl.DataFrame, delimiter: str, width: int) -> pl.DataFrame:
    """Join the lines across which a quoted cell runs."""
    end = pl.escape_regex(delimiter)
    closed = rf'(?: *{_QUOTED} *|(?: *[^" {end}][^{end}]*| *))'
    is_open = frame["text"].str.contains(rf'^(?:{closed}{end})* *"(?:[^"]|"")*$')
    if not is_open.any():
        return frame
    texts: list[str | None] = frame["text"].to_list()
    for first in is_open.arg_true():
        lines, quotes = [], 0
        if texts[first] is None:  # already joined to a line above
            continue
        for text in texts[first : first + _LONGEST_CELL]:
            lines.append(text or "")
            if not (quotes := quotes ^ lines[-1].count('"') & 1):
                break
        is_closed = (
            len(lines) > 1 and not quotes and re.match(rf'(?:[^"]|"")*" *(?:{end}|$)', lines[-1])
        )
        if not is_closed:
            continue
        is_row = [line.count(delimiter) >= width - 1 > 0 for line in lines]
        if is_row[0] and any(is_row[1:]):
            raise ValueError(
                f"line {first + 1} opens a quote that line {first + len(lines)} closes, but they "
                "look like rows of their own; remove the quotes or the line break"
            )
        texts[first : first + len(lines)] = ["\n".join(lines), *[None] * (len(lines) - 1)]
    return frame.with_columns(text=pl.Series(texts, dtype=pl.String)).drop_nulls()
