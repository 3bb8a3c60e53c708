"""Read the cells of a file as columns of numbers, or say why a column is none."""

import re
import sys
from collections.abc import Sequence

import numpy as np

from fastsom.cli.layout import LOOKS_NUMERIC, Layout
from fastsom.runtime.arrays import Array, Floats, Indices

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN|DECIMAL.*")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_TOTALS = "(?i)[ :]*(totals?|sum|grand total)[ :]*"
# The kinds of cell. One that is alike looks like a number, but is none as it was read.
_NUMBER, _BLANK, _GAP, _ALIKE, _TOTAL, _TEXT = range(6)


class Columns(Layout):
    """The columns of a file whose layout is known."""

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
                texts, "varchar", self._parsing(), missing=self._missing, pattern=LOOKS_NUMERIC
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
        if len(rows) and (n_empty := rows[-1] + 1 - rows[0] - len(rows)):
            print(f"Passed over empty rows: {n_empty}. They get no row number.", file=sys.stderr)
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
