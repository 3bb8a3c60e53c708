"""Hand a file's cells to the parser of `fastsom.data.notation`, and name any line it refuses."""

import itertools
from collections import Counter
from collections.abc import Collection

import polars as pl

from fastsom.data import notation
from fastsom.data.columns.roles import are_labels, is_mostly_numbers, is_named_as_key
from fastsom.data.notation import CODE, DECIMAL_MARKS, GAP_MARKS, CellError, Readings
from fastsom.reading.options import Reading
from fastsom.reading.plain import PlainColumns, in_bulk

# So many cells, from all over a column, show whether it holds numbers.
_TRIED_CELLS = 300
_ADVICE = "See --decimal, --thousands, --missing, --role and --exclude"


def gap_marks(reading: Reading) -> frozenset[str]:
    """Return all text that stands for a missing value."""
    return GAP_MARKS | set(reading.missing or ())


def code_numbers(reading: Reading, dtype: pl.DataType) -> pl.Series:
    """Return the numbers that ``--missing`` names, as far as a type can hold them."""
    texts = pl.Series(reading.missing or [], dtype=pl.String).str.replace(",", ".", literal=True)
    if dtype.is_integer():  # by way of floats, long whole numbers would run together
        texts = texts.str.replace(r"\.0*$", "")
        rounded = texts.cast(pl.Float64, strict=False)
        spelled_otherwise = rounded.filter(texts.str.contains("[eE]") & (rounded % 1 == 0))
        parts = [each.cast(dtype, strict=False) for each in (texts, spelled_otherwise)]
        return pl.concat(parts).drop_nulls()
    return texts.cast(dtype, strict=False).drop_nulls()


def without_codes(numbers: pl.Series, reading: Reading) -> pl.Series:
    """Make gaps of the numbers that ``--missing`` names. The column keeps its type."""
    if not reading.missing:
        return numbers
    values = numbers.cast(pl.Float64) if numbers.dtype.is_decimal() else numbers
    is_code = values.is_in(code_numbers(reading, values.dtype).to_list())
    return numbers.set(is_code.fill_null(False), None)


class Numbers:
    """The columns of one file. Those of numbers share their evidence on the decimal mark."""

    def __init__(
        self, cells: pl.DataFrame, lines: pl.Series, delimiter: str | None, reading: Reading
    ) -> None:
        self._cells = cells.to_dict()
        self._lines = lines
        self._delimiter = delimiter
        self._reading = reading
        self._kept: pl.Series | None = None
        given = reading.decimal or {",": ".", ".": ","}.get(reading.thousands or "")
        self._marks = (given,) if given else DECIMAL_MARKS
        self.notes: list[str] = []

        plain = PlainColumns.of(cells, gap_marks(reading))
        #: The columns that Polars has read.
        self._plain = plain.numbers
        if not self._are_points_decimal(plain):
            self._plain = {
                name: each for name, each in self._plain.items() if name not in plain.with_points
            }
        #: For each other column that is mostly numbers: its distinct texts, as they can be read.
        self._written: dict[str, Readings] = {}
        for name in self._cells:
            if name not in self._plain and (readings := self._readings(name)):
                self._written[name] = readings
        shown = [readings.shown for readings in self._written.values()]
        if plain.shows_decimal_point:
            shown.append(".")
        #: The decimal mark of the file, if it shows one.
        self.decimal = notation.shown_among(DECIMAL_MARKS, shown) or reading.usual_decimal

    def _are_points_decimal(self, plain: PlainColumns) -> bool:
        """Tell whether a file leaves no doubt that 1.200 is a fraction."""
        if len(self._marks) == 1:
            return self._marks == (".",)
        is_habit = self._delimiter == "," and self._reading.usual_decimal != ","
        return not plain.has_commas and (plain.shows_decimal_point or is_habit)

    def _filled(self, name: str) -> pl.Series:
        """Return a column's text, with null for what is a gap among numbers."""
        cells = self._cells[name].str.strip_chars()
        if self._reading.as_version_2:
            cells = cells.str.replace(" ?%$", "")
        return cells.set(cells.is_in(gap_marks(self._reading)).fill_null(False), None)

    def _readings(self, name: str) -> Readings | None:
        """Parse what Polars cannot read of a column. Return None if it is text."""
        filled = self._filled(name).drop_nulls()
        tried = filled.gather_every(len(filled) // _TRIED_CELLS + 1).to_list()
        if not is_mostly_numbers(Counter(tried)) or filled.str.contains(CODE).any():
            return None
        of_tried = Readings.of(tried, self._marks, self._reading.thousands)
        if of_tried.shown and in_bulk(filled, of_tried.shown).is_not_null().all():
            self._plain[name] = in_bulk(self._filled(name), of_tried.shown)
            return of_tried
        texts = filled.unique(maintain_order=True).to_list()
        return Readings.of(texts, self._marks, self._reading.thousands)

    def _numbers(self, name: str, mark: str) -> pl.Series:
        readings = self._written[name]
        values = pl.Series(readings.values[mark], nan_to_null=True)
        return self._filled(name).replace_strict(readings.texts, values, default=None)

    def tentative(self) -> dict[str, list[pl.Series]]:
        """Return the possible readings of each column of numbers, and refuse nothing."""
        written = {
            name: [self._numbers(name, mark) for mark in readings.values]
            for name, readings in self._written.items()
            if name not in self._plain
        }
        return {name: [numbers] for name, numbers in self._plain.items()} | written

    def drop(self, rows: list[int]) -> None:
        """Leave some rows out of all that is returned from now on."""
        if rows:
            self._kept = pl.repeat(True, len(self._lines), eager=True).scatter(rows, False)

    def _of_kept_rows(self, cells: pl.Series) -> pl.Series:
        return cells if self._kept is None else cells.filter(self._kept)

    def spelling(self, name: str) -> pl.Series:
        """Return a column as the file spells it."""
        cells = self._of_kept_rows(self._cells[name]).str.strip_chars()
        return cells if self._delimiter else cells.str.replace(r"^(-?\d+\.\d{3})e0$", "${1}")

    def text(self, name: str) -> pl.Series:
        """Return a column's text, with null for empty cells and what ``--missing`` names."""
        cells = self.spelling(name)
        is_gap = cells.is_in(["", *(self._reading.missing or ())])
        if name in self._plain:
            numbers = self._of_kept_rows(self._plain[name])
            is_gap |= without_codes(numbers, self._reading).is_null()
        return cells.set(is_gap.fill_null(False), None)

    def column(self, name: str, *, may_be_text: bool) -> pl.Series:
        """Return a column as numbers if it holds numbers, and else as text."""
        if name in self._plain:
            return without_codes(self._of_kept_rows(self._plain[name]), self._reading)
        if name not in self._written:
            return self.text(name)
        filled = self._of_kept_rows(self._filled(name))
        readings = self._written[name]
        if self._kept is not None:
            texts = filled.drop_nulls().unique(maintain_order=True).to_list()
            readings = self._written[name] = Readings.of(
                texts, self._marks, self._reading.thousands
            )
        try:
            mark = readings.settled(name, self.decimal, self._delimiter)
        except CellError as error:
            words = list(itertools.compress(readings.texts, readings.is_unread))
            counts = Counter(filled.drop_nulls().to_list())
            if may_be_text or is_named_as_key(name) or are_labels(counts, words):
                return self.text(name)
            line = self._of_kept_rows(self._lines).filter(filled == error.text)[0]
            raise ValueError(
                f"column {name!r} holds numbers, but line {line} has {error.text[:40]!r}; "
                f"{error.advice}. {_ADVICE}"
            ) from None
        if any(map(notation.is_duration, readings.texts)):  # as numbers they would lose their kind
            return filled
        self._note_limits(name, readings.texts)
        return without_codes(self._of_kept_rows(self._numbers(name, mark)), self._reading)

    def _note_limits(self, name: str, texts: Collection[str]) -> None:
        if example := next(filter(notation.is_below_limit, texts), None):
            self.notes.append(f"In {name}, a value such as {example} counts as half of its limit.")
