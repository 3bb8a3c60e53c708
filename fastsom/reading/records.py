"""Split a text file into *records*: each line's number, and its cells as text.

No line is dropped here, and lines are joined only where a quoted cell runs across them.
"""

import codecs
import json
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from fastsom.reading import limits
from fastsom.reading.delimiters import DELIMITERS, find_delimiter
from fastsom.reading.options import Reading
from fastsom.reading.quoting import SPACES, join_quoted_lines, split_cells

# A binary file shows a zero byte within so many characters of its start.
_TRIED_CHARACTERS = 1000
_AS_WINDOWS = "fastsom.windows-1252"


def _as_on_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_on_windows)


class Records(NamedTuple):
    """`frame` has the columns "line" and "cells". A workbook has no `delimiter`."""

    frame: pl.DataFrame
    delimiter: str | None
    notes: list[str]
    sheets: str = ""  #: says which sheet was read, if there are several


def read_text(path: Path, encoding: str | None) -> str:
    """Decode a file strictly as asked. By default it is Unicode, with other bytes as on Windows."""
    data = path.read_bytes()
    try:
        text = data.decode(
            encoding or json.detect_encoding(data), "strict" if encoding else _AS_WINDOWS
        )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} of {path} is not in {encoding}; see --encoding") from None
    return text.removeprefix("\ufeff")


def from_text(text: str, reading: Reading) -> Records:
    """Split text into lines and cells."""
    if "\0" in text[:_TRIED_CHARACTERS]:
        raise ValueError("this is not a text file; see --format and --encoding")
    lines = _lines(text)
    limits.require_lines_fit(lines)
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
    return pl.Series(text.split("\n"))
