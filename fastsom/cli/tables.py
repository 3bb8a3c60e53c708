"""Read the data file of a command: its numeric columns, and what was left out and why."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.cli.columns import Columns
from fastsom.data import checks
from fastsom.data.table import Table
from fastsom.model import sompak
from fastsom.runtime.arrays import Array, Floats
from fastsom.runtime.extras import require

_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".npy": "npy",
    ".dat": "sompak",
    ".cod": "sompak",
}
_ROW_NUMBERS = re.compile(r"column0|Unnamed: 0|__index_level_\d+__|__null_dask_index__")
_ROWS_AT_ONCE = 4096


@dataclass
class Sheet:
    """The numeric columns of a file."""

    values: Array
    names: tuple[str, ...] | None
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
        raise FileNotFoundError(
            f"{path} is a folder" if path.is_dir() else f"there is no file {path}"
        )
    kind = options.format or _FORMATS.get(path.suffix.lower(), "csv")
    if kind in ("npy", "sompak"):
        sheet = _from_arrays(options, kind, wanted, unwanted)
    else:
        duckdb = require("duckdb")
        settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        try:
            with duckdb.connect(config=settings | {"temp_directory": ""}) as connection:
                sheet = _from_columns(
                    Columns(connection, options, is_csv=kind == "csv"), wanted, unwanted
                )
        except duckdb.Error as error:
            cause = " ".join(str(error).split("Possible")[0].split("The search space")[0].split())
            hint = (
                "; see --delimiter, --skip and --encoding, or look for mixed line ends"
                if kind == "csv"
                else ""
            )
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
    known = dict.fromkeys(names)
    for name in [*(wanted or ()), *unwanted]:
        checks.option(name, "column", known)
    asked = set(wanted or names)
    left_out = {name: "not asked for" for name in names if name not in asked}
    return left_out | dict.fromkeys(unwanted, "excluded")


def _from_arrays(
    options: argparse.Namespace, kind: str, wanted: Sequence[str] | None, unwanted: Sequence[str]
) -> Sheet:
    names = weights = None
    if kind == "npy":
        try:
            values: Array = np.lib.format.open_memmap(options.data, "r")
        except (ValueError, EOFError) as error:
            raise ValueError(
                f"cannot read {options.data} as an array of numbers: {error}"
            ) from error
    else:
        data = sompak.read_data(options.data, encoding=options.encoding.replace("-8", "-8-sig"))
        values, names, weights = data.values, data.feature_names, data.sample_weight
    values = checks.real_array(values, str(options.data))
    checks.table_shape(values.shape)
    sheet = Sheet(values, names, weights)
    if unwanted or (wanted and (names or len(wanted) != values.shape[1])):
        names = names or tuple(f"column{i}" for i in range(values.shape[1]))
        sheet.left_out = _choose(names, wanted, unwanted)
        kept = [i for i, name in enumerate(names) if name not in sheet.left_out]
        sheet.values, sheet.names = values[:, kept], tuple(names[i] for i in kept)
    return sheet


def _from_columns(columns: Columns, wanted: Sequence[str] | None, unwanted: Sequence[str]) -> Sheet:
    names = columns.names
    left_out = _choose(names, wanted, unwanted)
    if not wanted and columns.has_header:
        reason = "it has no name, as row numbers do; ask for it with --columns"
        left_out |= dict.fromkeys(filter(_ROW_NUMBERS.fullmatch, names), reason)
    positions = [i for i, name in enumerate(names) if name not in left_out]
    used, (numbers, n_rows) = {}, columns.numbers(positions)
    if not n_rows:
        raise ValueError("the file has a header, but no rows of numbers")
    for position, found in zip(positions, numbers, strict=True):
        if not isinstance(found, str):
            used[names[position]] = found
        elif wanted and found != "it is empty":
            raise ValueError(f"column {names[position]!r} cannot be used: {found}")
        elif wanted:
            used[names[position]] = np.full(n_rows, np.nan)
        else:
            left_out[names[position]] = found
    if not used:
        raise ValueError("the file has no numeric column; see --format, --delimiter and --decimal")
    return Sheet(_side_by_side(list(used.values())), tuple(used), None, left_out)


def _side_by_side(columns: list[Floats]) -> Floats:
    """Stack columns into rows, a block at a time so that each is read from cache."""
    values = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(values), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        np.stack([column[rows] for column in columns], axis=1, out=values[rows])
    return values
