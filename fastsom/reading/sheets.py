"""Read the data file of a command, in any format."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fastsom.data.intake import as_source
from fastsom.data.source import Source
from fastsom.model import sompak
from fastsom.reading import records
from fastsom.reading.layout import Layout, note
from fastsom.reading.numbers import Numbers, code_numbers, without_codes
from fastsom.reading.options import Reading
from fastsom.reading.totals import summary_rows
from fastsom.reading.workbooks import from_workbook
from fastsom.runtime.extras import require

_SUFFIXES = {
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm", ".xls", ".ods"),
    "npy": (".npy",),
    "fcs": (".fcs",),
    "sompak": (".dat", ".cod"),
}
# A count of features on a line of its own, and then a longer line.
_SOMPAK_START = re.compile(
    rb"(?:#.*\n|\s*\n)*\d+(?: +(?:hexa|rect)\b.*)?\s*\n(?:#.*\n|\s*\n)*[-+.\dx]\S*[ \t]+\S"
)
_FCS_START = re.compile(rb"FCS\d\.\d {4}")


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
    #: The columns in which pandas stored its index.
    index: list[str] = field(default_factory=list)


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
    if kind == "fcs":
        raise ValueError(
            f"{path} is an FCS file; read it in Python with readfcs.read, from the package "
            "readfcs, and pass the AnnData that it gives to fastsom.segment or fastsom.train"
        )
    if kind == "csv":
        found = records.from_text(records.read_text(path, reading.encoding), reading)
    else:
        found = from_workbook(path, reading)
    try:
        return _from_records(found, reading, is_needed, as_text)
    except ValueError as error:
        if found.sheets:
            raise ValueError(f"{error}. {found.sheets}") from error
        raise


def _from_records(
    found: records.Records,
    reading: Reading,
    is_needed: Callable[[str], bool],
    as_text: Collection[str],
) -> Sheet:
    if found.delimiter != reading.usual_delimiter:
        reading = replace(reading, usual_decimal=None)
    layout = Layout(found, reading)
    cells, lines = layout.cells, layout.lines
    numbers = Numbers(cells, lines, found.delimiter, reading)
    totals, doubtful = summary_rows(cells, numbers.tentative())
    numbers.drop(totals)

    def column(name: str) -> pl.Series:
        if name in as_text and not reading.as_version_2:
            return numbers.text(name)
        return numbers.column(name, may_be_text=name in as_text or not is_needed(name))

    frame = pl.DataFrame({name: column(name) for name in cells.columns})
    notes = [found.sheets] if found.sheets else []
    notes += layout.notes + note("the totals of the other rows", lines[totals].to_list())
    notes += note("it looks like a total, but may be a row", lines[doubtful].to_list(), "Kept")
    return Sheet(
        as_source(frame),
        layout.has_header,
        notes + numbers.notes,
        layout.unnamed,
        numbers.decimal,
        found.delimiter,
        numbers.spelling,
    )


def _format(path: Path) -> str:
    for kind, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return kind
    with path.open("rb") as file:
        start = file.read(2**16)
    if _FCS_START.match(start):
        return "fcs"
    return "sompak" if _SOMPAK_START.match(start) else "csv"


def _from_parquet(path: Path, reading: Reading) -> Sheet:
    try:
        with path.open("rb") as file:
            frame = pl.read_parquet(file)
            file.seek(0)
            of_pandas = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"cannot read {path} as Parquet: {error}") from error

    def with_gaps(column: pl.Series) -> pl.Series:
        if column.dtype == pl.String and reading.missing:
            return column.replace(list(reading.missing), None)
        return without_codes(column, reading) if column.dtype.is_numeric() else column

    frame = frame.with_columns(_ordered_columns(path, of_pandas))
    index = [name for name in frame.columns if name in of_pandas.get("index_columns", ())]
    return Sheet(as_source(pl.DataFrame(list(map(with_gaps, frame)))), has_header=True, index=index)


def _ordered_columns(path: Path, of_pandas: dict[str, Any]) -> list[pl.Series]:
    """Read the ordered Categoricals that pandas wrote. Polars would lose their order."""
    described = of_pandas.get("columns", ())
    names = [each["field_name"] for each in described if (each["metadata"] or {}).get("ordered")]
    if not names:
        return []
    table = require("pyarrow.parquet").read_table(path, columns=names).combine_chunks()
    return [
        pl.Series(name, table[name]).cast(pl.Enum(table[name].chunk(0).dictionary.to_pylist()))
        for name in names
        if hasattr(table[name].type, "ordered")  # Parquet stores levels that are numbers as numbers
    ]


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
