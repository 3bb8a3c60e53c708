"""Read the numeric columns of a CSV or Parquet file, through DuckDB."""

import argparse
import glob
import itertools
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsom.runtime.arrays import Array, Floats, Indices

_MISSING = ["", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "?", "-", ".", "--"]
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN|DECIMAL.*")
# A number as people write it: with separators, a sign in any style, a currency or a percent sign.
_LOOKS_NUMERIC = (
    "[ \u00a0'(<>=\"+\\-\u2212$€£¥]*[.,]?\\d[\\d.,'\u2019 \u00a0\u202f]*"
    '([eE][+\\-]?\\d+)?[ \u00a0\u202f%)"\\-$€£¥]*'
)
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_TOTALS = "(?i)[ :]*(totals?|sum|grand total)[ :]*"
# The kinds of cell. One that is alike looks like a number, but is none as it was read.
_NUMBER, _BLANK, _GAP, _ALIKE, _TOTAL, _TEXT = range(6)
_TOP_ROWS = 30


def _is_number(cell: str) -> bool:
    return cell.lower() in ("nan", "inf", "-inf") or re.fullmatch(_LOOKS_NUMERIC, cell) is not None


class Columns:
    """The columns of a file. DuckDB splits a CSV file into cells, and leaves them as text."""

    def __init__(self, connection: Any, options: argparse.Namespace, *, is_csv: bool) -> None:
        self._connection, self._options, self._is_csv = connection, options, is_csv
        self._missing = _MISSING + options.missing
        parameters: dict[str, Any] = {"path": glob.escape(str(options.data.resolve()))}
        source = "read_parquet($path, hive_partitioning=false)"
        if is_csv:
            delimiter = options.delimiter and options.delimiter.replace("\\t", "\t")
            given = {"delim": delimiter, "skip": options.skip, "encoding": options.encoding}
            parameters |= {name: value for name, value in given.items() if value is not None}
            named = "".join(f", {name}=${name}" for name in parameters if name != "path")
            fixed = (
                "all_varchar=true, header=false, comment='', quote='\"', hive_partitioning=false"
            )
            source = f"read_csv($path, {fixed}{named})"
        top = connection.execute(f"from {source} limit {_TOP_ROWS}", parameters)
        if is_csv and len(top.description) == 1:
            # One short line, even of spaces alone, makes the strict sniffer see a single column.
            source = source.replace("$path", "$path, null_padding=true, parallel=false")
            top = connection.execute(f"from {source} limit {_TOP_ROWS}", parameters)
        self._source, self._parameters = source, parameters
        stored = [name for name, *_ in top.description]
        self._types = [str(dtype) for _, dtype, *_ in top.description]
        self._first_row, header = self._find_header(top.fetchall()) if is_csv else (0, stored)
        self.has_header = bool(header)
        #: A column without a name is called by its position, from 0.
        self.names = [name or f"column{i}" for i, name in enumerate(header or [""] * len(stored))]
        for name in self.names if len(set(self.names)) < len(self.names) else []:
            if self.names.count(name) > 1:
                raise ValueError(f"two columns are named {name!r}; rename one")

    def _find_header(self, rows: list[Any]) -> tuple[int, list[str]]:
        """Return the first data row and the names. A title may be padded to the full width."""
        top = [[(cell or "").strip() for cell in row] for row in rows]
        widest = max((sum(map(bool, row)) for row in top), default=0)

        def is_title(row: list[str]) -> bool:
            filled = [cell for cell in row if cell]
            is_lone = len(filled) <= widest / 2 and bool(row[0])
            return not filled or (is_lone and not any(map(_is_number, filled)))

        start = len(list(itertools.takewhile(is_title, top))) if self._options.skip is None else 0
        if start == len(top):
            raise ValueError(f"{self._options.data} has no rows")
        first, has_header = top[start], self._options.header
        if has_header is None:
            below = zip(first, *top[start + 1 :], strict=True)
            heads = [cells[0] for cells in below if any(map(_is_number, cells[1:]))]
            has_header = any(not _is_number(cell) and cell not in self._missing for cell in heads)
            has_header |= not any(map(_is_number, first))
            counted = [int(cell) for cell in heads if cell.isdecimal()]
            is_series = (
                len(counted) > 2 and len(set(np.diff(counted))) == 1 and counted[0] < counted[1]
            )
            if not has_header and is_series:
                raise ValueError(
                    "is the first row a header of numbers? Say --header or --no-header"
                )
        if (
            not has_header
            and self._options.delimiter is None
            and re.search("[;\t]", "".join(first))
        ):
            raise ValueError("the separator is unclear; name it with --delimiter")
        if has_header and not first[-1] and any(row[-1] for row in top[start + 1 :]):
            raise ValueError("a row has more cells than the header; see --delimiter and --decimal")
        if not has_header:
            print("The first row is data, not a header; if not, say --header.", file=sys.stderr)
        return start + has_header, first if has_header else []

    def numbers(self, positions: Sequence[int]) -> tuple[list[Floats | str], int]:
        """Read the file, once. Return each column's numbers or why it has none, and the row count.

        Empty rows and a last row of totals are left out. A column of mostly numbers is an error.
        """
        texts = [i for i, dtype in enumerate(self._types) if dtype == "VARCHAR"]
        typed = [i for i in positions if _NUMERIC_TYPE.fullmatch(self._types[i])]
        found: dict[int, Floats | str] = {}
        if typed:
            select = "select coalesce(cell, 'nan'::double) as value from cells"
            (values,) = self._cells(typed, "double", select)
            found.update(zip(typed, values.T, strict=True))
        n_rows = len(values) if typed else 0
        if texts:
            values, kinds = self._cells(
                texts, "varchar", self._parsing(), missing=self._missing, pattern=_LOOKS_NUMERIC
            )
            rows = self._data_rows(kinds) if self._is_csv else np.arange(len(kinds))
            is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
            kept, n_rows = slice(rows[0], rows[-1] + 1) if is_run else rows, len(rows)
            values, kinds, wanted = values[kept], np.asfortranarray(kinds[kept]), set(positions)
            for j, i in enumerate(texts):
                if i in wanted:
                    found[i] = self._objection(i, kinds[:, j], rows) or values[:, j]
        return [found.get(i, f"it holds {self._types[i].lower()}") for i in positions], n_rows

    def _cells(self, positions: list[int], dtype: str, select: str, **more: object) -> list[Array]:
        """Run a query on the cells of some columns, laid end to end. That keeps it short."""
        row = ", ".join(f"#{i + 1}::{dtype}" for i in positions)
        query = f"with cells as (select unnest([{row}]) as cell from {self._source}) {select}"
        found = self._connection.execute(query, self._parameters | more).fetchnumpy()
        return [flat.reshape(-1, len(positions)) for flat in found.values()]

    def _parsing(self) -> str:
        """Return the query that gives each cell of text its value and its kind."""
        cell, thousands = "cell", self._options.thousands
        for mark in " \u00a0\u202f" if thousands == " " else thousands:
            cell = f"replace({cell}, chr({ord(mark)}), '')"
        if self._options.decimal == ",":
            cell = f"translate({cell}, ',.', '.,')"
        # A typographic minus, no-break spaces, and the "=" before a tied rank.
        tidied = f"ltrim(trim(translate({cell}, '\u2212\u00a0', '- ')), '=')"
        return f"""
            select coalesce(value, 'nan'::double) as value, case
                when value is not null then if(isnan(value), {_GAP}, {_NUMBER})
                when cell is null or trim(cell) = '' then {_BLANK}
                when list_contains($missing, trim(cell)) then {_GAP}
                when regexp_full_match(trim(cell), $pattern) then {_ALIKE}
                when regexp_full_match(cell, '{_TOTALS}') then {_TOTAL}
                else {_TEXT} end::tinyint as kind
            from (
                select cell,
                    coalesce(try_cast({cell} as double), try_cast({tidied} as double)) as value
                from cells
            )"""

    def _data_rows(self, kinds: Array) -> Indices:
        is_data = kinds[:, 0] != _BLANK
        is_data[~is_data] = (kinds[~is_data] != _BLANK).any(axis=1)
        is_data[: self._first_row] = False
        rows = np.flatnonzero(is_data)
        if len(rows) < 2 or kinds[rows[-1], 0] != _TOTAL:
            return rows
        print("Left out the last row: it holds totals.", file=sys.stderr)
        return rows[:-1]

    def _objection(self, position: int, kinds: Array, rows: Indices) -> str | None:
        """Say why a column is not one of numbers."""
        n_numbers, is_unread = np.count_nonzero(kinds == _NUMBER), kinds >= _ALIKE
        if not is_unread.any():
            return None if n_numbers else "it is empty"
        if n_numbers + np.count_nonzero(kinds == _ALIKE) < np.count_nonzero(kinds > _ALIKE):
            return "it holds text"
        first = int(np.argmax(is_unread))
        query = f"select trim(#{position + 1}) from {self._source} limit 1 offset {rows[first]}"
        (text,) = self._connection.execute(query, self._parameters).fetchone()
        if _DOTTED_DATE.fullmatch(text):
            return "it holds text"
        raise ValueError(
            f"column {self.names[position]!r} holds numbers, but data row {first + 1} has "
            f"{text[:40]!r}. Say how to read it with --decimal, --thousands, --missing or --skip, "
            "or leave the column out with --exclude"
        )
