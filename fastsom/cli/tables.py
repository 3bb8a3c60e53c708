"""Read the data file of a command: its numeric columns, and what was left out and why."""

import argparse
import glob
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fastsom import sompak
from fastsom.data import checks
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.runtime.extras import require

_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".npy": "npy",
    ".dat": "sompak",
    ".cod": "sompak",
}
_MISSING = ["", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "?", "-", ".", "--"]
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN|DECIMAL.*")
# A number as people write it: with separators, a sign in any style, a currency or a percent sign.
_LOOKS_NUMERIC = (
    r"[\s\pZ'(<>+\-\x{2212}\p{Sc}]*[.,]?\d[\d.,'\x{2019}\s\pZ]*([eE][+\-]?\d+)?[\s\pZ%)\-\p{Sc}]*"
)
_UNNAMED_FIRST = re.compile(r"column0+|Unnamed: 0|__index_level_0__")


@dataclass
class Sheet:
    """The numeric columns of a file."""

    values: Array
    names: tuple[str, ...] | None
    rows: Indices  #: the number of each among the file's data rows, from 1
    sample_weight: Floats | None = None
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def table(self) -> Any:
        """The data, with their names and weights."""
        return Table(self.values, self.names, weights=self.sample_weight)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Register the data file and the options for reading it."""
    parser.add_argument("data", type=Path, help="CSV, TSV, Parquet, .npy or SOM_PAK data (.dat)")
    group = parser.add_argument_group("reading the data")
    group.add_argument(
        "--format", choices=["csv", "parquet", "npy", "sompak"], help="default: by suffix"
    )
    group.add_argument("--delimiter", help="default: detected")
    group.add_argument("--decimal", choices=[".", ","], default=".", help="the decimal mark")
    group.add_argument(
        "--thousands", default="", metavar="MARK", help="a thousands separator to ignore"
    )
    group.add_argument(
        "--missing", nargs="+", default=[], metavar="TEXT", help="more marks for a gap"
    )
    group.add_argument(
        "--skip", type=int, metavar="N", help="lines above the header; default: detected"
    )
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="default: detected")
    group.add_argument("--encoding", choices=["utf-8", "utf-16", "latin-1"], default="utf-8")


def read(
    options: argparse.Namespace, wanted: Sequence[str] | None, unwanted: Sequence[str] = ()
) -> Sheet:
    """Read the `wanted` columns, or else all numeric ones, and say on stderr which they are."""
    path = options.data
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    kind = options.format or _FORMATS.get(path.suffix.lower(), "csv")
    if kind in ("npy", "sompak"):
        sheet = _from_arrays(options, kind, wanted, unwanted)
    else:
        duckdb = require("duckdb")
        settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        try:
            with duckdb.connect(config=settings | {"temp_directory": ""}) as connection:
                sheet = _from_table(connection, options, kind, wanted, unwanted)
        except duckdb.Error as error:
            cause = " ".join(str(error).split("Possible")[0].split("The search space")[0].split())
            hint = "; see --delimiter, --skip and --encoding" if kind == "csv" else ""
            raise ValueError(f"cannot read {path}: {cause[:400]}{hint}") from error
    used = ", ".join(sheet.names) if sheet.names else f"{sheet.values.shape[1]} unnamed columns"
    print(f"{path}: {len(sheet.values):,} rows. Using {used}.", file=sys.stderr)
    for name, reason in sheet.left_out.items():
        print(f"Left out {name}: {reason}.", file=sys.stderr)
    return sheet


def _choose(
    names: Sequence[str], wanted: Sequence[str] | None, unwanted: Sequence[str]
) -> dict[str, str]:
    """Return the columns that the user's choice leaves out."""
    for name in [*(wanted or ()), *unwanted]:
        checks.option(name, "column", names)
    left_out = {name: "not asked for" for name in names if wanted and name not in wanted}
    return left_out | dict.fromkeys(unwanted, "excluded")


def _from_arrays(
    options: argparse.Namespace, kind: str, wanted: Sequence[str] | None, unwanted: Sequence[str]
) -> Sheet:
    names = weights = None
    if kind == "npy":
        try:
            values = np.lib.format.open_memmap(options.data, "r")
        except (ValueError, EOFError) as error:
            raise ValueError(
                f"cannot read {options.data} as an array of numbers: {error}"
            ) from error
    else:
        data = sompak.read_data(options.data, encoding=options.encoding.replace("-8", "-8-sig"))
        values, names, weights = data.values, data.feature_names, data.sample_weight
    values = checks.real_array(values, str(options.data))
    checks.table_shape(values.shape)
    sheet = Sheet(values, names, np.arange(1, len(values) + 1), weights)
    if unwanted or (wanted and (names or len(wanted) != values.shape[1])):
        names = names or tuple(f"column{i}" for i in range(values.shape[1]))
        sheet.left_out = _choose(names, wanted, unwanted)
        kept = [i for i, name in enumerate(names) if name not in sheet.left_out]
        sheet.values, sheet.names = values[:, kept], tuple(names[i] for i in kept)
    return sheet


def _from_table(
    connection: Any,
    options: argparse.Namespace,
    kind: str,
    wanted: Sequence[str] | None,
    unwanted: Sequence[str],
) -> Sheet:
    path = glob.escape(str(options.data.resolve()))
    source, parameters = "read_parquet($path, hive_partitioning=false)", {"path": path}
    if kind == "csv":
        delimiter = options.delimiter and options.delimiter.replace("\\t", "\t")
        given = {
            "delim": delimiter,
            "skip": options.skip,
            "header": options.header,
            "encoding": options.encoding,
        }
        given = {name: value for name, value in given.items() if value is not None}
        parameters |= given
        source = "".join(f", {name}=${name}" for name in given)
        # Types are ours to decide, from all rows. The candidates only help to detect the header.
        source = f"read_csv($path, all_varchar=true, hive_partitioning=false, comment=''{source})"
    connection.execute(f"create table raw as from {source}", parameters)
    raw = connection.table("raw")
    names = [name.strip() for name in raw.columns]
    left_out = _choose(names, wanted, unwanted)
    if (
        not wanted
        and _UNNAMED_FIRST.fullmatch(names[0])
        and not re.fullmatch(r"column\d+", names[-1])
    ):
        left_out[names[0]] = "it has no name, as row numbers do; ask for it with --columns"

    columns = {}
    for position, (name, dtype) in enumerate(zip(names, map(str, raw.types), strict=True), start=1):
        if name not in left_out:
            found = _column(connection, position, name, dtype, options)
            if isinstance(found, str) and wanted:
                raise ValueError(f"column {name!r} cannot be used: {found}")
            if isinstance(found, str):
                left_out[name] = found
            else:
                columns[name] = found
    if not columns:
        raise ValueError(f"{options.data} has no numeric column; see --delimiter and --decimal")
    is_empty = " and ".join(f"#{i + 1} is null" for i in range(len(names)))
    kept = ~connection.execute(f"select {is_empty} as x from raw").fetchnumpy()["x"]
    values = np.column_stack(list(columns.values()))
    values = values if kept.all() else values[kept]
    return Sheet(values, tuple(columns), np.arange(1, len(values) + 1), None, left_out)


def _column(
    connection: Any, position: int, name: str, dtype: str, options: argparse.Namespace
) -> Floats | str:
    """Return a column's numbers, or why it has none. One that is mostly numbers must be all so."""
    if dtype != "VARCHAR" and not _NUMERIC_TYPE.fullmatch(dtype):
        return f"it holds {dtype.lower()}"
    cell, marks = f"#{position}", {}
    if dtype == "VARCHAR" and options.thousands:
        cell, marks = f"replace({cell}, $thousands, '')", {"thousands": options.thousands}
    if dtype == "VARCHAR" and options.decimal == ",":
        cell = f"translate({cell}, ',.', '.,')"
    number = f"try_cast({cell} as double)"
    values = np.ma.filled(
        connection.execute(f"select {number} as x from raw", marks).fetchnumpy()["x"], np.nan
    )
    n_numbers = np.count_nonzero(~np.isnan(values))
    if n_numbers == len(values) or dtype != "VARCHAR":
        return np.asarray(values)
    n_others, n_alike, row, text = connection.execute(
        f"select count(*), count(*) filter (regexp_full_match(cell, $pattern)), min(i), arg_min(cell, i) "
        f"from (select rowid + 1 as i, trim(#{position}) as cell from raw where {number} is null) "
        "where not list_contains($missing, cell)",
        marks | {"pattern": _LOOKS_NUMERIC, "missing": _MISSING + options.missing},
    ).fetchone()
    if not n_others:
        return np.asarray(values) if n_numbers else "it is empty"
    if n_numbers + n_alike < n_others - n_alike or re.fullmatch(r"\d+\.\d+\.\d{4}", text):
        return "it holds text"
    raise ValueError(
        f"column {name!r} holds numbers, but data row {row} has {text!r}. Say how to read it with "
        "--decimal, --thousands or --missing, or leave the column out with --exclude"
    )
