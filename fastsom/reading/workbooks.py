"""Split a sheet of a workbook into records."""

import contextlib
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from fastsom.data.notation import looks_numeric
from fastsom.reading import limits
from fastsom.reading.options import Reading
from fastsom.reading.records import Records
from fastsom.reading.rows import MARGIN, note

# A whole number of a workbook that is larger is a measurement. Spelled out, it would be a code.
_LARGEST_CODE = 1e18
# It could also be a whole number with a point for its thousands.
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")
# So many cells are Python objects at once.
_CELLS_AT_ONCE = 2**18
# A sheet's XML is searched in blocks of so many bytes.
_BLOCK_BYTES = 2**22
# The column and the row of a cell that holds anything.
_FILLED_CELL = re.compile(rb'[<:]c (?:[^<>]* )?r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>')


def from_workbook(path: Path, reading: Reading) -> Records:
    """Read the sheet that was named, or else the first visible one that is no cover."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _chosen_sheet(path, book, reading.sheet)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise ValueError(f"cannot read {path} as a workbook: {error}") from error
    if sheet is None:
        raise ValueError(f"{path} has no rows in that sheet; its sheets are {book.sheet_names}")

    errors: dict[int, str] = {}
    batches = itertools.batched(_rows(sheet, errors), _CELLS_AT_ONCE // sheet.width + 1)
    cells = pl.concat([pl.Series("cells", batch, pl.List(pl.String)) for batch in batches])
    kinds = ", ".join(dict.fromkeys(errors.values()))
    notes = note(f"{kinds} counts as a gap", list(errors), "On")
    sheets = f"Read the sheet {sheet.name!r} of {book.sheet_names}; see --sheet."
    frame = cells.to_frame().with_row_index("line", 1)
    return Records(frame, None, notes, sheets if len(book.sheet_names) > 1 else "")


def _chosen_sheet(path: Path, book: CalamineWorkbook, wanted: str | None) -> CalamineSheet | None:
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    names = visible if wanted is None else [name for name in book.sheet_names if name == wanted]
    covers = []
    for name in names:
        sheet = _loaded(path, book, name)
        if sheet.height and not _is_cover(sheet):
            return sheet
        if sheet.height:
            covers.append(sheet)
    return max(covers, key=lambda sheet: sheet.height, default=None)


def _is_cover(sheet: CalamineSheet) -> bool:
    """Tell whether a sheet is a few lines, of which most have no number."""
    if sheet.height > MARGIN:
        return False
    have_numbers = [
        any(looks_numeric(_cell_text(cell)) for cell in row) for row in sheet.to_python()
    ]
    return 2 * sum(have_numbers) < len(have_numbers)


def _loaded(path: Path, book: CalamineWorkbook, name: str) -> CalamineSheet:
    """Load a sheet. That takes memory for all cells up to the last, so its extent comes first."""
    limits.require_sheet_fits(name, *_extent(path, name))
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    limits.require_sheet_fits(name, last_row + 1, last_column + 1)
    return sheet


def _extent(path: Path, name: str) -> tuple[int, int]:
    """Return the last row and column that hold anything in an .xlsx file, and else zeros."""
    n_rows = n_columns = 0
    with contextlib.suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        for block in _blocks(archive, _part_of(archive, name)):
            cells = _FILLED_CELL.findall(block)
            n_rows = max(n_rows, *(int(row) for row in {row for _, row in cells}), 0)
            n_columns = max(n_columns, *map(_column_number, {column for column, _ in cells}), 0)
    return n_rows, n_columns


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    """Find the member of the archive that holds a sheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    link = next((value for key, value in attributes.items() if key.endswith("}id")), None)
    return str(PurePosixPath("xl", targets[link])).lstrip("/")


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Read XML in blocks that cut no tag in two."""
    with archive.open(part) as xml:
        rest = b""
        while block := xml.read(_BLOCK_BYTES):
            yield rest + block
            rest = block[block.rfind(b"<") :]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _rows(sheet: CalamineSheet, errors: dict[int, str]) -> Iterator[list[str]]:
    """Spell each row. A merged cell counts in all of its rows. Errors are noted by their line."""
    first_column = (sheet.start or (0, 0))[1]
    merged_below: dict[int, list[tuple[int, int]]] = {}
    with contextlib.suppress(CalamineError):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            merged_below.setdefault(top, []).append((left - first_column, bottom))
    carried: dict[int, tuple[str, int]] = {}  # by column: the text, and the last row that gets it
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = list(map(_cell_text, cells))
        for cell in cells:
            if isinstance(cell, CellError):
                errors.setdefault(number + 1, cell.value)
        carried = {column: held for column, held in carried.items() if held[1] >= number}
        for column, (text, _) in carried.items():
            row[column] = text
        for column, bottom in merged_below.get(number, ()):
            if 0 <= column < len(row):
                carried[column] = row[column], bottom
        yield [""] * first_column + row if any(row) else [""]


def _cell_text(cell: Any) -> str:
    """Spell a cell. A fraction gets an exponent, so that its point is never taken for thousands."""
    if not isinstance(cell, float):
        return "" if isinstance(cell, CellError) else str(cell)
    if cell.is_integer() and abs(cell) < _LARGEST_CODE:
        return str(int(cell))
    if _THREE_DECIMALS.fullmatch(repr(cell)):
        return f"{cell!r}e0"
    return repr(cell)
