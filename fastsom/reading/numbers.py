"""Read cells as numbers, the way people write them, or say why that is unclear."""

import re
from collections.abc import Collection

import polars as pl

from fastsom.data.columns.column import GAP_MARKS
from fastsom.reading.options import Reading

_CURRENCY = "(?:US|R|C|A)?[$€£¥₹]|USD|EUR|GBP|CHF"
_SPACES = " \u00a0\u202f\u2009"
_LOOKS_NUMERIC = re.compile(
    rf"[(<>=+\-\u2212']*(?:{_CURRENCY})?[{_SPACES}+\-\u2212]*[.,]?\d(?:[\d.,'\u2019{_SPACES}]*\d)?\.?"
    rf"(?:[eE][+\-]?\d+)?[{_SPACES}]*(?:{_CURRENCY}|%)?[)\-]?|[+\-]?(?i:inf|infinity)"
)
_DOTTED_DATE = r"\d\d?\.\d\d?\.(?:\d\d|\d{4})|\d{4}\.\d\d?\.\d\d?"
# It reads as a whole number or as a fraction, depending on the decimal mark.
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# As a number it would lose digits.
_CODE = r"^(?:0\d{3,}|\+\d{8,}|\d{16,})$"
# Among text, "None" or "-" may well be an answer.
_GAPS_IN_TEXT = "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>"
_TRIED_CELLS = 300


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell is a number under some convention."""
    return bool(_LOOKS_NUMERIC.fullmatch(cell)) and not re.fullmatch(_DOTTED_DATE, cell)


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


def _bare(cells: pl.Series) -> pl.Series:
    """Strip the signs for currency and percent, and bring any form of minus to the front."""
    cells = cells.str.replace_all("\u2212", "-").str.replace_all(rf"^['=]|{_CURRENCY}|%", "")
    cells = cells.str.strip_chars().str.replace(r"^\((.*)\)$|^([\d.,]+)-$", "-${1}${2}")
    return cells.str.replace(r"^([+-])\s+", "${1}").str.strip_chars()


def _parsed(bare: pl.Series, decimal: str, thousands: str | None) -> pl.Series:
    """Return the numbers under one convention, and null where a cell does not follow it."""
    marks = re.escape(thousands) if thousands and thousands != " " else _SPACES
    marks = marks if thousands else f"{_SPACES}'\u2019{'.,'.replace(decimal, '')}"
    pairs, triples = rf"(?:[{marks}]\d\d)", rf"(?:[{marks}]\d\d\d)"  # India groups in pairs
    grouped = rf"^[+-]?[1-9]\d?\d?(?:{pairs}*|{triples}*){triples}(?:[{decimal}]\d*)?$"
    plain = bare.str.replace_all(f"[{marks}]", "").zip_with(bare.str.contains(grouped), bare)
    if decimal == ",":
        plain = plain.str.replace_many([",", "."], [".", ","])
    return plain.cast(pl.Float64, strict=False)


class Numbers:
    """The columns of one file that hold numbers. They share their evidence on the decimal mark."""

    def __init__(
        self, cells: pl.DataFrame, lines: pl.Series, delimiter: str | None, reading: Reading
    ) -> None:
        self._cells, self._lines, self._delimiter, self._reading = cells, lines, delimiter, reading
        self._gaps = list(gap_marks(reading))
        self._plain = cells.select(pl.all().cast(pl.Float64, strict=False)).to_dict()
        # Commas part the cells and are in none, so the points are decimal.
        self._is_dotted = (
            delimiter == ","
            and reading.usual_decimal != ","
            and not any(
                cells[name].str.contains(",", literal=True).any()
                for name in cells.columns
                if self._plain[name].null_count()
            )
        )
        self._ways = {name: ways for name in cells.columns if (ways := self._readings(name))}
        proven = {next(iter(ways)) for ways in self._ways.values() if len(ways) == 1}
        #: The decimal mark of the file, if it shows one.
        self.decimal = proven.pop() if len(proven) == 1 else reading.usual_decimal

    def text(self, name: str, gaps: Collection[str] | None = None) -> pl.Series:
        """Return a column's text, with null for gaps."""
        cells, given = self._cells[name].str.strip_chars(), self._reading.missing or ()
        return cells.set(
            cells.is_in(self._gaps if gaps is None else ["", *gaps, *given]).fill_null(False), None
        )

    def _readings(self, name: str) -> dict[str, pl.Series] | None:
        """Return a column under each decimal mark that reads most of it, or None if it is text."""
        cells, plain, reading = self._cells[name], self._plain[name], self._reading
        given = reading.decimal or {",": ".", ".": ","}.get(reading.thousands or "")
        top = cells.gather_every(len(cells) // _TRIED_CELLS + 1).str.strip_chars()
        top = top.filter(~top.is_in(self._gaps))
        if (
            plain.null_count() == (cells.str.len_bytes() == 0).sum() + cells.null_count()
            and given != ","
        ):
            if (plain == plain.floor()).all() and cells.str.contains(_CODE).any():
                return None
            dotted = top.filter(top.str.contains(".", literal=True))
            if not dotted.str.contains(_EITHER).all() or (len(dotted) and self._is_dotted):
                return {".": plain}
            if not cells.str.contains(".", literal=True).any():
                return {".": plain, ",": plain}
        text = self.text(name)
        top = top if len(top) > 10 else text.drop_nulls().head(_TRIED_CELLS)
        if 2 * sum(map(looks_numeric, top)) < len(top) or text.str.contains(_CODE).any():
            return None
        if not len(top) and self.text(name, _GAPS_IN_TEXT).count():  # answers such as "None"
            return None
        bare = _bare(text)
        ways = {mark: _parsed(bare, mark, reading.thousands) for mark in given or ".,"}
        fewest = min(way.null_count() for way in ways.values())
        return {mark: way for mark, way in ways.items() if way.null_count() == fewest}

    def tentative(self) -> dict[str, list[pl.Series]]:
        """Return the possible readings of each column of numbers, and refuse nothing."""
        return {name: list(ways.values()) for name, ways in self._ways.items()}

    def column(self, name: str, kept: pl.Series, may_be_text: Collection[str]) -> pl.Series:
        """Return the `kept` rows of a column, as numbers if it holds numbers."""
        if name not in self._ways:
            return self.text(name, _GAPS_IN_TEXT).filter(kept)
        ways, cells = self._ways[name], self._cells[name]
        first, *others = ways.values()
        if any(way is not self._plain[name] for way in ways.values()):
            text = self.text(name)
            is_unread = first.is_null() & text.is_not_null() & kept
            is_unclear = (first != others[0]).fill_null(False) & kept if others else is_unread
            if name in may_be_text and (is_unread | is_unclear).any():
                return text.filter(kept)
            self._refuse(
                name,
                is_unread,
                "Say how to read it with --decimal, --thousands or --missing, "
                "or give the column a --role, or --exclude it",
            )
            signs = cells.str.extract(f"({_CURRENCY})")
            if signs.drop_nulls().n_unique() > 1:
                self._refuse(name, signs != signs.drop_nulls()[0], "Convert them to one currency")
            if is_unclear.any():
                first = ways[self.decimal or self._likely_decimal(name, is_unclear)]
        return without_codes(first.filter(kept), self._reading)

    def _likely_decimal(self, name: str, is_unclear: pl.Series) -> str:
        """Decide between 1.2 and 1200 by the habits of the format, or ask."""
        cells = _bare(self._cells[name])
        unclear, has_whole = cells.filter(is_unclear), cells.str.contains(r"^-?\d{2,3}$").any()
        is_dot = unclear.str.contains(".", literal=True).all()
        is_padded = has_whole and unclear.str.ends_with("0").any()
        if self._delimiter == "," and (is_dot or has_whole):
            return "."
        if self._delimiter == ";" and not is_dot and not has_whole:
            return ","
        if self._delimiter == ";" or not is_dot or is_padded:
            self._refuse(
                name, is_unclear, "Is that a fraction or thousands? Say --decimal or --thousands"
            )
        return "."

    def _refuse(self, name: str, is_wrong: pl.Series, advice: str) -> None:
        if is_wrong.any():
            row = is_wrong.arg_true()[0]
            raise ValueError(
                f"column {name!r} holds numbers, but line {self._lines[row]} has "
                f"{self._cells[name][row].strip()[:40]!r}. {advice}"
            )
