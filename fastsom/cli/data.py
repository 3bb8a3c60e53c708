"""A command's data: read, with roles for its columns, and told to the user."""

import argparse
import contextlib
import sys
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.data.columns.fitting import fit_columns
from fastsom.data.frames import FrameSource
from fastsom.data.intake import as_source
from fastsom.data.labels import is_numbered
from fastsom.data.origin import Origin
from fastsom.data.source import Source
from fastsom.model.map import Map, encoding_of
from fastsom.reading.options import Reading
from fastsom.runtime.arrays import Indices
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    from fastsom.reading.sheets import Sheet

# More names of columns than this would fill the terminal.
_MOST_NAMED = 60
# These say what the cells mean, and so hold for a file of any layout.
_LASTING_OPTIONS = "missing", "usual_decimal", "usual_delimiter", "as_version_2"


class _FileOrigin(Origin):
    def row_names(self, rows: Indices) -> list[str]:
        """Count from 1, as the output of ``map`` does."""
        return super().row_names(rows + 1)


@dataclass
class DataFile:
    """A file's `table`, and the columns of it that a map uses."""

    sheet: "Sheet"
    table: Source
    used: list[str]
    left_out: dict[str, str]
    reading: dict[str, Any]  #: to be saved with a map

    def facts(self) -> dict[str, Any]:
        """Return what ``--json`` says of the data."""
        return {"rows": self.table.n_rows, "columns": self.used, "left_out": self.left_out}

    def as_written(self, som: Map, described: Collection[str]) -> Source:
        """Return the file's columns for a report. Those that may name rows are spelled as there."""
        pl = require("polars")
        table = self.sheet.table
        is_by_position = self.table.names is None and table.n_columns == len(som.columns or ())
        names = tuple(som.columns or ()) if is_by_position else table.names or ()
        trained = [column.name for column in som.columns.used] if som.columns else self.used

        def column(position: int, name: str) -> Any:
            if name in trained:  # only its name is needed
                return pl.repeat(None, table.n_rows, eager=True)
            if name not in described:
                return self.spelled(position)
            is_frame = isinstance(table, FrameSource)
            return table.column(position).to_native() if is_frame else table.cells(position).values

        frame = pl.DataFrame({name: column(position, name) for position, name in enumerate(names)})
        return replace(FrameSource.of(frame), origin=_FileOrigin())

    def spelled(self, position: int) -> Any:
        """Return a column as a Polars series of text, as the file spells it."""
        pl = require("polars")
        sheet = self.sheet
        if sheet.spelling:
            return sheet.spelling((sheet.table.names or ())[position])
        cells = sheet.table.column(position)
        if isinstance(cells, np.ndarray):
            return pl.Series(np.ma.masked_invalid(cells).tolist()).cast(pl.String)
        series = cells.to_native()
        if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration):
            texts = [None if cell is None else str(cell) for cell in series.to_list()]
            return pl.Series(texts, dtype=pl.String)
        return series.cast(pl.String)


def _reader() -> Any:
    for library in ("polars", "python_calamine"):
        require(library)
    return require("fastsom.reading.sheets").read


def _told(
    options: argparse.Namespace,
    sheet: "Sheet",
    table: Source,
    used: list[str],
    left_out: dict[str, str],
    reading: Reading,
) -> DataFile:
    shown = ", ".join(used[:_MOST_NAMED])
    if len(used) > _MOST_NAMED:
        shown += f" and {len(used) - _MOST_NAMED:,} more"
    lines = [*sheet.notes, f"{options.data}: {table.n_rows:,} rows. Using {shown}."]
    lines += [f"Left out {name}: {reason}." for name, reason in left_out.items()]
    print(*lines, sep="\n", file=sys.stderr)
    saved = asdict(
        replace(
            reading,
            decimal=None,
            thousands=None,
            usual_decimal=reading.decimal or sheet.decimal,
            usual_delimiter=sheet.delimiter,
        )
    )
    return DataFile(sheet, replace(table, origin=_FileOrigin()), used, left_out, saved)


def for_training(options: argparse.Namespace) -> tuple[DataFile, Columns]:
    """Read a file, and give its columns their roles."""
    reading = Reading.of(options, {})
    wanted = options.columns
    roles = dict(options.role) | dict.fromkeys(options.exclude, "ignore")
    as_text = [name for name, role in roles.items() if role not in ("number", "describe")]
    sheet = _reader()(
        options.data, reading, lambda name: not wanted or name in (*wanted, options.weight), as_text
    )
    table, names = sheet.table, sheet.table.names
    for name in wanted or ():
        checks.option(name, "column", names)
    if names[0] in sheet.unnamed and not wanted:
        roles = {names[0]: "identifier"} | roles
    roles = {name: "identifier" for name in sheet.index if name not in (wanted or ())} | roles
    if not (
        sheet.has_header or sheet.spelling or roles or wanted
    ):  # an array's columns stay unnamed
        table = table.named(None)
    table = as_source(table, options.weight)
    scale = False if options.no_standardize else None
    columns = fit_columns(table, roles, scale=scale, only=wanted)
    left_out = {name: column.reason for name, column in columns.items() if not column.features}
    left_out |= {
        name: "it has no name, as row numbers do" for name in sheet.unnamed[:1] if name in left_out
    }
    left_out |= {name: "it is the index" for name in sheet.index if name in left_out}
    sheet.notes += columns.close_calls
    left_out |= dict.fromkeys(options.exclude, "excluded")
    return _told(
        options, sheet, table, [column.name for column in columns.used], left_out, reading
    ), columns


def for_map(
    options: argparse.Namespace, som: Map, saved: dict[str, Any], also: Collection[str] = ()
) -> DataFile:
    """Read a map's columns, and some texts `also`, as in training or else in the file's own way.

    An encoding belongs to a file, so that of the training serves only a file that is not UTF-8.
    """
    as_utf8 = saved | {"encoding": saved.get("encoding") and "utf-8"}
    lasting = {name: saved.get(name) for name in _LASTING_OPTIONS}
    *earlier, last = dict.fromkeys(Reading.of(options, each) for each in (as_utf8, saved, lasting))
    for reading in earlier:
        with contextlib.suppress(ValueError):
            return _for_map(options, som, reading, also)
    return _for_map(options, som, last, also)


def _for_map(
    options: argparse.Namespace, som: Map, reading: Reading, also: Collection[str]
) -> DataFile:
    columns = som.columns.used if som.columns else ()
    used = [column.name for column in columns] or list(som.feature_names or ())
    is_named = not is_numbered(tuple(som.columns or used))
    as_text = {*also, *(column.name for column in columns if column.levels)}
    needed = {*used, *also, options.weight}
    sheet = _reader()(options.data, reading, lambda name: not is_named or name in needed, as_text)
    table, names = as_source(sheet.table, options.weight), sheet.table.names
    was_headless = is_named and all(name.removeprefix("column").isdecimal() for name in used)
    if not set(used) <= set(names) and (not sheet.has_header or not is_named or was_headless):
        if is_named and not was_headless and reading.skip != options.skip:
            raise ValueError("the lines that were skipped in training hold the header here")
        if not som.columns or table.n_columns != len(som.columns):
            numeric = [
                name
                for i, name in enumerate(names)
                if name not in sheet.unnamed and table.cells(i).kind == "number"
            ]
            table = (
                table
                if len(numeric) != len(encoding_of(som).column_labels)
                else table.selected(numeric)
            )
        used = list(table.names or ())
        needed = set(used)
        table = table.named(None)
    elif not som.columns:
        table = table.selected(used)
    encoding_of(som).table(table)
    left_out = {name: "the map does not use it" for name in names if name not in needed}
    return _told(options, sheet, table, used, left_out, reading)
