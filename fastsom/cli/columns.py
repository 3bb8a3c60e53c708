"""Read the numeric columns of a CSV or Parquet file, through DuckDB."""

import argparse
import glob
import itertools
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsom.runtime.arrays import Array, Floats

_MISSING = ["", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "?", "-", ".", "--"]
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN|DECIMAL.*")
# A number as people write it: with separators, a sign in any style, a currency or a percent sign.
_LOOKS_NUMERIC = (
    "[ \u00a0'(<>=\"+\\-\u2212$€£¥]*[.,]?\\d[\\d.,'\u2019 \u00a0\u202f]*"
    '([eE][+\\-]?\\d+)?[ \u00a0\u202f%)"\\-$€£¥]*'
)
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_TOTALS = "total", "totals", "sum", "grand total"
_TOP_ROWS = 30


def _is_number(cell: str) -> bool:
    return cell.lower() in ("nan", "inf", "-inf") or re.fullmatch(_LOOKS_NUMERIC, cell) is not None


class Columns:
    """A file, loaded as the table ``raw``. The cells of a CSV file stay text until asked for."""

    def __init__(self, connection: Any, options: argparse.Namespace, *, is_csv: bool) -> None:
        self._connection, self._options = connection, options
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
        connection.execute(f"create table raw as from {source}", parameters)
        if is_csv and len(connection.table("raw").columns) == 1:
            # One short line, even of spaces alone, makes the strict sniffer see a single column.
            source = source.replace("$path", "$path, null_padding=true, parallel=false")
            connection.execute(f"create or replace table raw as from {source}", parameters)
        raw = connection.table("raw")
        self._types = [str(dtype) for dtype in raw.types]
        self._first_row, header = self._find_header(raw) if is_csv else (0, raw.columns)
        self.has_header = bool(header)
        if is_csv:
            self._drop_totals()
        #: A column without a name is called by its position, from 0.
        self.names = [
            name or f"column{i}" for i, name in enumerate(header or [""] * len(raw.columns))
        ]
        for name in self.names if len(set(self.names)) < len(self.names) else []:
            if self.names.count(name) > 1:
                raise ValueError(f"two columns are named {name!r}; rename one")

    def _find_header(self, raw: Any) -> tuple[int, list[str]]:
        """Return the first data row and the names. A title may be padded to the full width."""
        top = [[(cell or "").strip() for cell in row] for row in raw.limit(_TOP_ROWS).fetchall()]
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

    def _drop_totals(self) -> None:
        last = "(select max(rowid) from raw where #1 is not null)"
        where = f"where rowid = {last} and lower(trim(#1, ' :')) in {_TOTALS}"
        found = self._connection.execute(f"select rowid from raw {where}").fetchone()
        if found and found[0] > self._first_row:
            self._connection.execute("delete from raw where rowid = $row", {"row": found[0]})
            print("Left out the last row: it holds totals.", file=sys.stderr)

    def _query(self, select: str, where: str = "", **parameters: object) -> Any:
        return self._connection.execute(
            f"select {select} from raw where rowid >= {self._first_row} {where}", parameters
        )

    def filled_rows(self) -> Array:
        """Tell for each data row whether any cell holds anything."""
        blanks = (
            f"coalesce(trim(#{i}), '') = ''" if dtype == "VARCHAR" else f"#{i} is null"
            for i, dtype in enumerate(self._types, start=1)
        )
        return np.asarray(self._query(f"not ({' and '.join(blanks)}) as x").fetchnumpy()["x"])

    def numbers(self, positions: Sequence[int]) -> list[Floats | str]:
        """Return each column's numbers, or why it has none. Mostly numbers is an error."""
        readable = [
            i
            for i in positions
            if self._types[i] == "VARCHAR" or _NUMERIC_TYPE.fullmatch(self._types[i])
        ]
        select = ", ".join(f"coalesce({self._cast(i)}, 'nan'::double) as c{i}" for i in readable)
        values = self._query(select).fetchnumpy() if readable else {}
        return [
            self._checked(i, values[f"c{i}"])
            if f"c{i}" in values
            else f"it holds {self._types[i].lower()}"
            for i in positions
        ]

    def _cast(self, position: int) -> str:
        cell, thousands = f"#{position + 1}", self._options.thousands
        if self._types[position] == "VARCHAR" and thousands:
            for mark in " \u00a0\u202f" if thousands == " " else thousands:
                cell = f"replace({cell}, chr({ord(mark)}), '')"
        if self._types[position] == "VARCHAR" and self._options.decimal == ",":
            cell = f"translate({cell}, ',.', '.,')"
        if self._types[position] != "VARCHAR":
            return f"try_cast({cell} as double)"
        # A typographic minus, no-break spaces, and the "=" before a tied rank.
        tidied = f"ltrim(trim(translate({cell}, '\u2212\u00a0', '- ')), '=')"
        return f"coalesce(try_cast({cell} as double), try_cast({tidied} as double))"

    def _checked(self, position: int, values: Floats) -> Floats | str:
        n_numbers = np.count_nonzero(~np.isnan(values))
        if n_numbers == len(values) or self._types[position] != "VARCHAR":
            return values
        cell = f"trim(#{position + 1})"
        n_others, n_alike, row, text = self._query(
            f"count(*), count(*) filter (regexp_full_match({cell}, $pattern)), "
            f"min(rowid), arg_min({cell}, rowid)",
            f"and {self._cast(position)} is null and not list_contains($missing, {cell})",
            pattern=_LOOKS_NUMERIC,
            missing=self._missing,
        ).fetchone()
        if not n_others:
            return values if n_numbers else "it is empty"
        if n_numbers + n_alike < n_others - n_alike or _DOTTED_DATE.fullmatch(text):
            return "it holds text"
        raise ValueError(
            f"column {self.names[position]!r} holds numbers, but data row "
            f"{row + 1 - self._first_row} has {text[:40]!r}. Say how to read it with --decimal, "
            "--thousands, --missing or --skip, or leave the column out with --exclude"
        )
