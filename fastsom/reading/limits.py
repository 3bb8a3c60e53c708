"""How large a text table or a workbook may be. Each check comes before the memory is taken."""

import polars as pl

from fastsom.runtime.limits import require_memory

#: Five times a table of all human genes and their variants.
MAX_COLUMNS = 500_000
#: Room for 40 bytes in each of those columns.
MAX_LINE_BYTES = 20_000_000
#: Excel's million rows of 25 columns, up to the last cell that holds anything.
MAX_SHEET_CELLS = 25 * 2**20
# A table of more cells than this must hold a tenth of them, or short rows would fill the memory.
_MAX_PADDED_CELLS = 10_000_000
_LEAST_SHARE_HELD = 0.1
# A cell takes about so much while it is split, kept as text, and read as a number.
_BYTES_PER_CELL = 40
_ANY_DELIMITER = r"\t", ";", r"\|", ",", " +"


def require_lines_fit(lines: pl.Series) -> None:
    """Refuse a line that is too long, or has too many cells."""
    lengths = lines.str.len_bytes()
    for place in (lengths > MAX_COLUMNS).arg_true():
        if lengths[place] > MAX_LINE_BYTES:
            raise ValueError(
                f"line {place + 1} has {lengths[place]:,} bytes; the limit is {MAX_LINE_BYTES:,}"
            )
        line = lines[place : place + 1]
        if max(line.str.count_matches(mark).item() for mark in _ANY_DELIMITER) >= MAX_COLUMNS:
            raise ValueError(f"line {place + 1} has more cells than the limit of {MAX_COLUMNS:,}")


def require_table_fits(n_rows: int, width: int, n_held: int) -> None:
    """Refuse a table that is too large, or whose rows hold next to none of its columns."""
    table = f"a table of {n_rows:,} rows and {width:,} columns"
    if n_rows * width > max(_MAX_PADDED_CELLS, n_held / _LEAST_SHARE_HELD):
        raise ValueError(
            f"the file holds only {n_held:,} cells of {table}, and the limit for such a one is "
            f"{_MAX_PADDED_CELLS:,} cells; see whether its first line is the header"
        )
    require_memory(_BYTES_PER_CELL * n_rows * width, table)


def require_sheet_fits(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a sheet whose cells span too much."""
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise ValueError(
            f"sheet {name!r} reaches to row {n_rows:,} and column {n_columns:,}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells; delete any stray cell out there, or save it as CSV"
        )
