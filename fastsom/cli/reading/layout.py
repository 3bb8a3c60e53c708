"""Find the table among a file's records.

Every line is used, or is named in a note, or the file is refused with that line's number.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from fastsom.cli.reading.numbers import gap_marks, looks_numeric
from fastsom.cli.reading.options import Reading
from fastsom.cli.reading.records import Records
from fastsom.data.columns.column import NUMERAL
from fastsom.runtime.arrays import spread_indices

# Titles and footers are looked for within so many lines of the ends.
_MARGIN, _TRIED_ROWS = 50, 60
_LINES_NAMED = 20
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£]|°[CF]|[kmcµn]?(?:[gmLsVAW]|Pa|Hz)(?:/\w+)?|EUR|USD|years?|days?"
)
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}


def note(what: str, lines: Sequence[int], verb: str = "Passed over") -> list[str]:
    """Name some lines in a sentence, if there are any."""
    runs = [
        (run[0][1], run[-1][1])
        for run in (
            list(group) for _, group in itertools.groupby(enumerate(lines), lambda p: p[1] - p[0])
        )
    ]
    spans = [f"{first}-{last}" if last > first else str(first) for first, last in runs]
    more = f" and others, {len(lines):,} in all" * (len(spans) > _LINES_NAMED)
    listed = ", ".join(spans[:_LINES_NAMED]) + more
    return [f"{verb} line{'s' * (len(lines) > 1)} {listed}: {what}."] * bool(len(lines))


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Layout:
    """The names of a table's columns, and its rows.

    Attributes
    ----------
    cells : DataFrame
        Text, with null where a row is short.
    lines : Series
        The line on which each row starts.
    has_header : bool
    unnamed : list of str
        The columns that the header gives no name.
    """

    def __init__(self, records: Records, reading: Reading) -> None:
        self.notes, self._reading, self._delimiter = list(records.notes), reading, records.delimiter
        self._gaps, self._frame = gap_marks(reading), records.frame
        self._drop(pl.col("line") <= (reading.skip or 0), "skipped as asked")
        self._drop_blanks()
        if not len(self._frame):
            raise ValueError("the file has no rows")
        self._learn_shape()
        header = self._take_header()
        self._drop_comments_and_footer(header)
        if not len(self._frame):
            raise ValueError("the file has a header, but no rows")
        header = self._with_row_names(header)
        self._drop_units(header)
        # Without a header, a column counts only if the first row and most others have it.
        widths = self._frame["cells"].list.len()
        self._check_widths(len(header) or min(self._width, widths[0], widths.mode().max()))  # type: ignore[type-var,arg-type]
        self._name_columns(header)

    def _drop(self, which: pl.Expr | pl.Series, what: str) -> None:
        mask = self._frame.select(which).to_series() if isinstance(which, pl.Expr) else which
        if mask.any():
            self.notes += note(what, self._frame["line"].filter(mask).to_list())
            self._frame = self._frame.filter(~mask)

    def _rows(self, places: Sequence[int] | slice) -> list[list[str]]:
        return list(map(_trimmed, self._frame["cells"][places].to_list()))

    def _drop_blanks(self) -> None:
        cells = self._frame["cells"]
        is_blank = (cells.list.first().fill_null("").str.strip_chars() == "").to_numpy().copy()
        maybe = np.flatnonzero(is_blank)
        is_blank[maybe] = cells[maybe].list.join("").str.strip_chars() == ""
        if len(is_blank) and is_blank[-1]:  # what follows the last line end is no line
            self._frame, is_blank = self._frame[:-1], is_blank[:-1]
        self._drop(pl.Series(is_blank), "blank")

    def _learn_shape(self) -> None:
        """Learn from rows all over the file how wide it is, and which columns hold numbers."""
        rows = self._rows(spread_indices(len(self._frame), _TRIED_ROWS).tolist())
        rows = [row for row in rows if any(map(looks_numeric, row))] or rows
        counts = Counter(map(len, rows))
        self._width = max(width for width, n in counts.items() if 4 * n >= max(counts.values()))
        columns = list(itertools.zip_longest(*rows, fillvalue=""))[: self._width]
        present = [[cell for cell in column if cell not in self._gaps] for column in columns]
        self._most_words = max(
            (len(row[0].split()) for row in rows if len(row) >= self._width), default=1
        )
        self._n_used = sum(map(bool, present))
        self._numeric = [
            i
            for i, cells in enumerate(present)
            if cells and 2 * sum(map(looks_numeric, cells)) >= len(cells)
        ]

    def _numbers(self, row: list[str]) -> list[str]:
        return [row[i] for i in self._numeric if i < len(row) and looks_numeric(row[i])]

    def _is_remark(self, row: list[str]) -> bool:
        """Tell whether a line above or below the table is prose, and so neither header nor data."""
        filled = [cell for cell in row if cell]
        if re.match(r"#(?: |$)|sep=", row[0]) and (
            len(row) != self._width or self._delimiter == " "
        ):
            return True
        if filled[0].endswith(":") and len(filled) < max(self._n_used, 2):
            return True
        has_data = self._numbers(row) or all(cell in self._gaps for cell in row)
        return not has_data and 2 * len(filled) <= self._n_used

    def _take_header(self) -> list[str]:
        """Take the title and the header off the top, and return the latter."""
        top, lines = self._rows(slice(_MARGIN)), self._frame["line"][:_MARGIN].to_list()
        self._refuse_other_formats(top)
        start = 0 if self._reading.skip is not None else self._first_line(top, lines)
        first, has_header = top[start], self._reading.header
        remark = top[start - 1] if start else [""]
        if has_header is None:
            has_header = self._is_header(first, top[start + 1 :])
        # NumPy and SOM Toolbox put the names in a comment.
        names = remark[1:] if remark[0] in ("#", "#n") else []
        is_commented = self._reading.header is None and not has_header and len(names) == self._width
        self.notes += note("a title", lines[: start - is_commented])
        self._header_line, self._frame = (
            lines[start - is_commented],
            self._frame[start + has_header :],
        )
        if not has_header:
            self.notes += [f"Line {lines[start]} is data, not a header; if not, say --header."] * (
                not is_commented
            )
            return names if is_commented else []
        return [re.sub("^# ", "", first[0]), *first[1:]]

    def _first_line(self, top: list[list[str]], lines: list[int]) -> int:
        """Return the header's place, or else that of the first row."""
        wide = [i for i, row in enumerate(top) if not self._is_remark(row)] or [0]
        for place, following in itertools.pairwise(wide):
            row, below = top[place], top[following]
            is_text = (
                bool(self._numeric) and not self._numbers(below) and len(below) >= self._width - 1
            )
            is_data = len(self._numbers(row)) > len(self._numeric) / 2 and len(row) >= self._width
            is_apart = (
                lines[following] > lines[place] + 1
                or len(row) < len(below)
                or self._delimiter == " "
            )
            is_padded = not self._numeric and len(row) < len(below) == len(
                self._frame["cells"][place]
            )
            if is_data or not (is_padded or (is_text and is_apart)):
                return place
        return wide[-1]

    def _is_header(self, first: list[str], below: list[list[str]]) -> bool:
        is_short = len(first) == self._width - 1  # as R writes it
        cells = [first[i] for i in self._numeric if i < len(first)]
        if not self._numeric:  # a name is not among its column's answers
            columns = itertools.zip_longest(*below)
            return not below or not all(
                name in cells for name, cells in zip(first, columns, strict=False)
            )
        if any(not looks_numeric(c) and c not in self._gaps for c in cells):
            return True
        if is_short and not any(map(looks_numeric, first)) and not self._gaps.issuperset(first):
            return True

        def series(row: list[str]) -> list[int]:
            whole = [int(cell) if cell.isdecimal() else -1 for cell in self._numbers(row)]
            return (
                whole if len(whole) > 1 and min(whole) >= 0 and (np.diff(whole) > 0).all() else []
            )

        def are_years(row: list[str]) -> bool:
            return bool(series(row)) and 1800 <= series(row)[0] < series(row)[-1] <= 2200

        own = series(first)
        is_counted = (
            len(own) > 1 and own == list(range(len(own))) and (not first[0] or len(own) > 3)
        )
        if len(below) > 1 and are_years(first) and not any(map(are_years, below)):
            return True
        if (
            is_counted
            and below
            and not all(cell.isdecimal() for row in below for cell in self._numbers(row))
        ):
            return True
        is_axis = len(below) > 8 and self._rises(first) and not any(map(self._rises, below))
        if (
            is_axis
            or (len(own) > 2 and len(set(np.diff(own))) == 1)
            or (are_years(first) and len(below) < 2)
        ):
            raise ValueError("is the first row a header of numbers? Say --header or --no-header")
        return False

    def _rises(self, row: list[str]) -> bool:
        """Tell whether a row's numbers rise as wavelengths would, in steps small against them."""
        values = [float(cell) for cell in self._numbers(row) if NUMERAL.fullmatch(cell)]
        return len(values) > 2 and all(0 < b - a < a / 4 for a, b in itertools.pairwise(values))

    def _refuse_other_formats(self, top: list[list[str]]) -> None:
        if sum(row[0].startswith("%") for row in top[:8]) >= 3:
            raise ValueError(
                "this is an ESOM .lrn file; keep only the last of its lines that start with %, as "
                "the header, and remove that sign"
            )
        if (
            len(top) > 1
            and self._delimiter == "\t"
            and sum(c in _ORANGE_TYPES for c in top[1]) > max(len(top[1]) / 2, 1)
            and self._numeric
            and not self._numbers(top[1])
        ):
            raise ValueError(
                "this is an Orange .tab file; remove its lines 2 and 3, or save it as CSV"
            )

    def _drop_comments_and_footer(self, header: list[str]) -> None:
        cells = self._frame["cells"]
        first = cells.list.first().str.strip_chars()
        is_odd = first.str.starts_with("#") | (first == header[0] if header else False)
        places = is_odd.arg_true().to_list()
        rows = dict(zip(places, self._rows(places), strict=True))
        comments = [i for i, row in rows.items() if row[0].startswith("#") and self._is_remark(row)]
        repeats = [i for i, row in rows.items() if row == header and self._numeric]
        lines, last = self._frame["line"], self._rows(slice(-_MARGIN, None))
        # Short lines that a blank one sets apart from the table are a footer, whatever they hold.
        is_short = (cells.tail(_MARGIN).list.len() < self._width).to_numpy()[::-1].cumprod()[::-1]
        is_apart = (
            is_short * (lines.tail(_MARGIN).diff().fill_null(1) > 1).to_numpy()
        ).cumsum() > 0
        is_all = len(last) == len(lines)
        is_apart &= is_all or lines[-len(last)] - lines[0] == len(lines) - len(last)
        is_footer = [
            apart or self._is_footer(row) for apart, row in zip(is_apart, last, strict=True)
        ]
        count = len(list(itertools.takewhile(bool, is_footer[::-1])))
        for what, dropped in [
            ("a comment", lines[comments]),
            ("the header again", lines[repeats]),
            ("a footer", lines.tail(count)),
        ]:
            self._drop(pl.col("line").is_in(dropped.to_list()), what)

    def _drop_units(self, header: list[str]) -> None:
        """Pass over a row of units under the header."""
        (row,), line = self._rows([0]), self._frame["line"][0]
        units = [row[i] for i in self._numeric if i < len(row) and row[i] not in self._gaps]
        is_text = bool(units) and not any(map(looks_numeric, row))
        is_unnamed = len(self._numeric) < self._width and sum(
            cell not in self._gaps for cell in row
        ) == len(units)
        if (
            header
            and is_text
            and len(self._frame) > 1
            and (is_unnamed or any(map(_UNIT.fullmatch, units)))
        ):
            self._drop(pl.col("line") == line, "the units")

    def _is_footer(self, row: list[str]) -> bool:
        """Tell prose from a short row, which has a number, or else one word where the names are."""
        filled = [cell for cell in row if cell]
        if self._is_remark(row):
            return (
                0 in self._numeric or len(filled) > 1 or bool(re.search(r"[\s:*(]|^\W", filled[0]))
            )
        if len(row) < self._width and (
            ": " in row[0] or len(row[0].split()) > self._most_words + 1
        ):
            return True
        is_prose = self._delimiter == " " and len(row) != self._width and not looks_numeric(row[0])
        is_wordy = (
            len(row) < self._width
            and " " in row[0]
            and not self._numbers(row)
            and self._gaps.isdisjoint(row)
        )
        return is_prose or (is_wordy and bool(self._numeric))

    def _with_row_names(self, header: list[str]) -> list[str]:
        """Give the header a cell for R's row names, or for a last column that has no name."""
        cells = self._frame["cells"]
        if not header or len(header) != self._width - 1:
            return header
        first = cells.list.first()
        may_be_split_number = self._delimiter == "," and len(header) < 2
        is_full = (cells.list.len() == self._width).all() and not may_be_split_number
        is_name = 0 not in self._numeric or first.str.contains(r"^\d+$").all()
        return ["", *header] if is_full and is_name and first.is_unique().all() else header

    def _check_widths(self, width: int) -> None:
        cells, lines = self._frame["cells"], self._frame["line"]
        is_long = (cells.list.len() > width).to_numpy().copy()
        long = np.flatnonzero(is_long)
        is_long[long] = cells[long].list.slice(width).list.join("").str.strip_chars() != ""
        if is_long.any() and self._delimiter == "\t":
            packed = cells.list.eval(pl.element().filter(pl.element() != ""))
            is_doubled = pl.Series(is_long) & (packed.list.len() == width)
            self.notes += note(
                "doubled tabs count as one", lines.filter(is_doubled).to_list(), "On"
            )
            self._frame = self._frame.with_columns(cells=packed.zip_with(is_doubled, cells))
            is_long &= ~is_doubled.to_numpy()
        is_short = (cells.list.len() < width).to_numpy()
        is_wrong = is_long | (is_short & (self._delimiter == " "))
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise ValueError(
                f"line {lines[row]} has {len(self._rows([row])[0])} cells, but the table has "
                f"{width} columns; mend the line, or see --delimiter and --skip"
            )
        self.notes += note("the last cells are missing", lines.filter(is_short).to_list(), "On")
        self._width = width

    def _name_columns(self, header: list[str]) -> None:
        self.has_header, given = bool(header), header or [""] * self._width
        names = [
            " ".join(name.split()) if "\n" in name else name or f"column{i}"
            for i, name in enumerate(given)
        ]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise ValueError(
                f"two columns are named {name!r} on line {self._header_line}; rename one"
            )
        self.unnamed = [name for name, own in zip(names, header, strict=False) if not own]
        cells = pl.col("cells")
        self.cells = self._frame.select(
            cells.list.get(i, null_on_oob=True).alias(name) for i, name in enumerate(names)
        )
        self.lines = self._frame["line"]
