"""Read the data file of a command, in any format."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fastsom.data.columns.roles import may_be_key
from fastsom.data.intake import as_source
from fastsom.data.source import Source
from fastsom.model import sompak
from fastsom.reading import records
from fastsom.reading.layout import Layout, note
from fastsom.reading.numbers import Numbers, code_numbers, without_codes
from fastsom.reading.options import Reading
from fastsom.reading.totals import summary_rows

_SUFFIXES = {
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm", ".xls", ".ods"),
    "npy": (".npy",),
    "sompak": (".dat", ".cod"),
}
# A count of features on a line of its own, and then a longer line.
_SOMPAK_START = re.compile(
    rb"(?:#.*\n|\s*\n)*\d+(?: +(?:hexa|rect)\b.*)?\s*\n(?:#.*\n|\s*\n)*[-+.\dx]\S*[ \t]+\S"
)


@dataclass
class Sheet:
    """A file's table. Without a header, its columns are named column0, column1 and so on."""

    table: Source
    has_header: bool
    notes: list[str] = field(default_factory=list)
    unnamed: list[str] = field(default_factory=list)
    decimal: str | None = None
    delimiter: str | None = None
    #: Gives a column as the file spells it.
    spelling: Callable[[str], pl.Series] | None = None


def read(
    path: Path, reading: Reading, is_needed: Callable[[str], bool], as_text: Collection[str]
) -> Sheet:
    """Read a file. Only a column that `is_needed`, and not `as_text`, is refused for its cells."""
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is a folder" if path.is_dir() else f"there is no file {path}"
        )
    kind = reading.format or _format(path)
    if kind == "parquet":
        return _from_parquet(path, reading)
    if kind in ("npy", "sompak"):
        return _from_arrays(path, kind, reading)
    if kind == "xlsx":
        found = records.from_workbook(path, reading)
    else:
        found = records.from_text(records.read_text(path, reading.encoding), reading)
    if found.delimiter != reading.usual_delimiter:
        reading = replace(reading, usual_decimal=None)
    layout = Layout(found, reading)
    numbers = Numbers(layout.cells, layout.lines, found.delimiter, reading)
    totals, doubtful = summary_rows(layout.cells, numbers.tentative())
    kept = pl.repeat(True, len(layout.cells), eager=True).scatter(totals, False)
    names = layout.cells.columns
    lenient = {name for name in names if name in as_text or may_be_key(name) or not is_needed(name)}
    frame = pl.DataFrame(
        {
            name: numbers.text(name, ()).filter(kept)
            if name in as_text and name not in numbers.tentative()
            else numbers.column(name, kept, lenient)
            for name in names
        }
    )
    notes = layout.notes + note("the totals of the other rows", layout.lines[totals].to_list())
    notes += note(
        "it is named like a total, but is not the sum", layout.lines[doubtful].to_list(), "Kept"
    )
    cells = layout.cells

    def spelling(name: str) -> pl.Series:
        return cells[name].filter(kept).str.strip_chars()

    return Sheet(
        as_source(frame),
        layout.has_header,
        notes,
        layout.unnamed,
        numbers.decimal,
        found.delimiter,
        spelling,
    )


def _format(path: Path) -> str:
    for kind, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return kind
    with path.open("rb") as file:
        return "sompak" if _SOMPAK_START.match(file.read(2**16)) else "csv"


def _from_parquet(path: Path, reading: Reading) -> Sheet:
    try:
        with path.open("rb") as file:
            frame = pl.read_parquet(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"cannot read {path} as Parquet: {error}") from error

    def with_gaps(column: pl.Series) -> pl.Series:
        if column.dtype == pl.String and reading.missing:
            return column.replace(list(reading.missing), None)
        return without_codes(column, reading) if column.dtype.is_numeric() else column

    return Sheet(as_source(pl.DataFrame(list(map(with_gaps, frame)))), has_header=True)


def _from_arrays(path: Path, kind: str, reading: Reading) -> Sheet:
    data: Any
    if kind == "sompak":
        data = sompak.parse(records.read_text(path, reading.encoding), path)
    else:
        try:
            data = np.lib.format.open_memmap(path, "r")
        except (ValueError, EOFError) as error:
            raise ValueError(f"cannot read {path} as an array of numbers: {error}") from error
    table = as_source(data)
    if reading.missing:
        dtype = table.values.dtype.newbyteorder("=")
        kind_of_number = pl.Series(np.empty(0, dtype)).dtype if dtype.kind in "iu" else pl.Float64()
        codes = code_numbers(reading, kind_of_number).to_numpy().astype(dtype)
        table = replace(table, mask=np.isin(table.values, codes))
    return Sheet(
        table.named(table.names or tuple(f"column{i}" for i in range(table.n_columns))),
        bool(table.names),
    )
