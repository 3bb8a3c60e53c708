"""Find the cells and the header of a CSV or Parquet file, through DuckDB."""

import argparse
import glob
import itertools
import re
import sys
from collections import Counter
from typing import Any

import numpy as np

_MISSING = ["", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "?", "-", ".", "--"]
# A number as people write it: with separators, a sign in any style, a currency or a percent sign.
LOOKS_NUMERIC = (
    "[ \u00a0'(<>=\"+\\-\u2212$€£¥]*[.,]?\\d[\\d.,'\u2019 \u00a0\u202f]*"
    '([eE][+\\-]?\\d+)?[ \u00a0\u202f%)"\\-$€£¥]*'
)
_TOP_ROWS = 30
_AS_TEXT = "all_varchar=true, header=false, comment='', quote='\"', hive_partitioning=false"


def _is_number(cell: str) -> bool:
    return cell.lower() in ("nan", "inf", "-inf") or re.fullmatch(LOOKS_NUMERIC, cell) is not None


class Layout:
    """Where the data of a file are. DuckDB splits a CSV file into cells, which stay text."""

    def __init__(self, connection: Any, options: argparse.Namespace, *, is_csv: bool) -> None:
        self._connection, self._options, self._is_csv = connection, options, is_csv
        self._missing = _MISSING + options.missing
        self._parameters: dict[str, Any] = {"path": glob.escape(str(options.data.resolve()))}
        if is_csv:
            top = self._split()
            self._types = ["VARCHAR"] * len(top[0])
            self._first_row, header = self._find_header(top)
        else:
            found = connection.execute(f"from {self._source} limit 0", self._parameters)
            self._types = [str(dtype) for _, dtype, *_ in found.description]
            self._first_row, header = 0, [name for name, *_ in found.description]
        self.has_header = bool(header)
        #: A column without a name is called by its position, from 0.
        self.names = [
            name or f"column{i}" for i, name in enumerate(header or [""] * len(self._types))
        ]
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"two columns are named {name!r}; rename one")

    @property
    def _source(self) -> str:
        """The call that reads the file with the current parameters."""
        if not self._is_csv:
            return "read_parquet($path, hive_partitioning=false)"
        named = "".join(f", {name}=${name}" for name in self._parameters if name != "path")
        return f"read_csv($path, {_AS_TEXT}{named})"

    def _top(self, **settings: object) -> list[list[str]]:
        """Read the CSV file with these settings from now on, and return its first rows."""
        given = {name: value for name, value in settings.items() if value is not None}
        self._parameters |= given
        found = self._connection.execute(f"from {self._source} limit {_TOP_ROWS}", self._parameters)
        return [[(cell or "").strip() for cell in row] for row in found.fetchall()] or [[""]]

    def _split(self) -> list[list[str]]:
        """Settle how the lines are split into cells, and return the first rows."""
        options = self._options
        delimiter = options.delimiter and options.delimiter.replace("\\t", "\t")
        top = self._top(delim=delimiter, skip=options.skip, encoding=options.encoding)
        if options.decimal == "," and delimiter is None:  # the sniffer may have split the numbers
            for mark in ";\t":
                if all(mark in "".join(row) and any(map(_is_number, row)) for row in top):
                    top = self._top(delim=mark)
        if len(top[0]) == 1:
            # One short line, even of spaces alone, makes the strict sniffer see a single column.
            top = self._top(null_padding=True, parallel=False)
        return top

    def _refuse_short_header(self, first: list[str]) -> None:
        """Look at the line above the data, which the sniffer takes for a title if it is shorter."""
        settled = dict(self._parameters)
        top = self._top(null_padding=True, parallel=False)
        self._parameters = settled
        above = top[top.index(first) - 1] if first in top[1:] else []
        if sum(map(bool, above)) == len(first) - 1 > 1:
            raise ValueError(
                "the header has one cell fewer than the rows; give the first column a name (in R, "
                "write with col.names=NA), or see --delimiter and --skip"
            )

    def _find_header(self, top: list[list[str]]) -> tuple[int, list[str]]:
        """Return the first data row and the names. A title may be padded to the full width."""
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
            raise ValueError("the separator is unclear; see --delimiter and --decimal")
        if self._options.skip is None and any(map(_is_number, first)):
            self._refuse_short_header(first)
        if has_header and not first[-1] and any(row[-1] for row in top[start + 1 :]):
            raise ValueError("a row has more cells than the header; see --delimiter and --decimal")
        if not has_header:
            print("The first row is data, not a header; if not, say --header.", file=sys.stderr)
        return start + has_header, first if has_header else []
