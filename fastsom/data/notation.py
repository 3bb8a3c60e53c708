"""The one parser: what the text of a cell means, in a frame, a text file or a workbook.

Some text has two meanings, as ``1,250`` and ``01/02/2024`` have. A *notation* settles that: the
decimal mark of numbers, or the order of day and month. A column shows its notation by the cells
that only one of them can read.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from fastsom.runtime.arrays import Array, Floats

DECIMAL_MARKS = ".", ","
DAY_FIRST = "day first"
MONTH_FIRST = "month first"
DATE_ORDERS = DAY_FIRST, MONTH_FIRST

#: The two forms of a duration.
TO_MINUTES = "0:00"
TO_SECONDS = "0:00:00"
NOTATIONS = *DECIMAL_MARKS, *DATE_ORDERS, TO_MINUTES, TO_SECONDS

_SPREADSHEET_ERRORS = "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"
#: These stand for a missing value, also among text.
USUAL_GAP_MARKS = frozenset(
    {"", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", *_SPREADSHEET_ERRORS}
)
#: Among numbers, so do these. Among text, "None" or "-" may well be an answer.
GAP_MARKS = USUAL_GAP_MARKS.union(["na", "n.a.", "None", "..", "--"], "?.:-\u2013\u2014")

#: A number as Python writes it.
NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
#: Digits that a number would lose: leading zeros, a dialling code, or more than a float holds.
CODE = r"^(?:0\d{3,}|\+\d{8,}|\d{16,})$"
CURRENCY = re.compile("(?:US|R|C|A)?[$€£¥₹]|USD|EUR|GBP|CHF")
_WRITTEN = re.compile(
    rf"['=]?(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\()?"
    rf"(?P<sign>[+-])? ?(?:{CURRENCY.pattern})? ?(?P<inner_sign>[+-])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?:[eE](?P<exponent>[+-]?\d{{1,4}}))?"
    rf" ?(?:{CURRENCY.pattern}|(?P<percent>%))?(?(open)\)|(?P<last_sign>-)?)",
    re.ASCII,
)
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE | re.ASCII)
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d{1,9}) days?,? \+?)?(?P<sign>-)?"
    r"(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?",
    re.ASCII,
)
_DATE = re.compile(
    r"(?P<date>\d{4}[-/._]\d\d?[-/._]\d\d?|\d{4}[-/]\d\d|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
    r"|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -](?:\d{4}|\d\d)|[^\W\d]{3,9}\.? \d\d?, \d{4})"
    r"(?:,?[T ](?P<time>\d\d?:.*))?"
)
# The parts of a date, with a space between them.
_ANY_ORDER = "%Y %m %d", "%Y %m", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"
_IN_ORDER = {DAY_FIRST: ("%d %m %Y", "%d %m %y"), MONTH_FIRST: ("%m %d %Y", "%m %d %y")}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)


def number(text: str, decimal: str, thousands: str | None = None) -> float | None:
    """Read a number or a duration, or return None.

    A percentage is a fraction, and a duration counts days. What lies below a limit of detection is
    half of that limit, and what lies above one is the limit.

    Examples
    --------
    >>> [number(text, ".") for text in ("$1,200.50", "(3)", "12%", "<0.8", "6:00:00", "0,125")]
    [1200.5, -3.0, 0.12, 0.4, 0.25, None]
    """
    if not text.isascii():
        if any(unicodedata.category(sign) == "No" for sign in text):  # 10² would become 102
            return None
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2019", "'")
    found = _WRITTEN.fullmatch(text)
    if not found:
        return float(text) if _INFINITY.fullmatch(text) else _duration(text)
    signs = [sign for sign in found.group("open", "sign", "inner_sign", "last_sign") if sign]
    digits = _digits(decimal, thousands).fullmatch(found["digits"])
    is_open_range = found["last_sign"] and found["digits"].isdecimal()  # as the age "65-" is
    if not digits or len(signs) > 1 or is_open_range:
        return None
    whole = "".join(filter(str.isdigit, digits["whole"]))
    exponent = int(found["exponent"] or 0) - (2 if found["percent"] else 0)
    value = float(f"0{whole}.{digits['fraction'] or 0}e{exponent}")
    if signs and signs != ["+"]:
        return -value
    return value / 2 if is_below_limit(text) else value


@functools.cache
def _digits(decimal: str, thousands: str | None) -> re.Pattern[str]:
    """Return the pattern of digits in groups of three, or in pairs before those, as in India."""
    marks = re.escape(thousands or f" '{'.,'.replace(decimal, '')}")
    grouped = rf"[1-9]\d?\d?(?:(?:[{marks}]\d\d)*|(?:[{marks}]\d\d\d)*)[{marks}]\d\d\d"
    return re.compile(rf"(?P<whole>\d*|{grouped})(?:[{decimal}](?P<fraction>\d*))?")


def is_below_limit(text: str) -> bool:
    """Tell whether a number is only known to lie below a limit."""
    return text.lstrip("'=").startswith(("<", "≤"))


def is_duration(text: str) -> bool:
    """Tell whether text is a time on a clock or a stopwatch."""
    return bool(_CLOCK.fullmatch(text))


def _duration(text: str) -> float | None:
    if not (found := _CLOCK.fullmatch(text)):
        return None
    seconds = float((found["seconds"] or "0").replace(",", "."))
    seconds += 3600 * int(found["hours"]) + 60 * int(found["minutes"])
    seconds = -seconds if found["sign"] else seconds
    return (int(found["days"] or 0) * _DAY.total_seconds() + seconds) / _DAY.total_seconds()


def looks_numeric(text: str) -> bool:
    """Tell whether text is a number under either decimal mark."""
    return any(number(text, mark) is not None for mark in DECIMAL_MARKS)


def looks_like_date(text: str) -> bool:
    """Tell whether text has the form of a date, in any language."""
    return bool(_DATE.fullmatch(text))


def date(text: str, order: str) -> float | None:
    """Count the days from 1970 to a date, or return None. With points, the day comes first.

    Examples
    --------
    >>> [date(text, MONTH_FIRST) for text in ("1970-01-02 12:00", "01/02/1970", "01.02.1970")]
    [1.5, 1.0, 31.0]
    """
    if not (found := _DATE.fullmatch(text)):
        return None
    parts = " ".join(re.findall(r"[^\W_]+", found["date"]))
    for pattern in (*_IN_ORDER[DAY_FIRST if found[2] == "." else order], *_ANY_ORDER):
        try:
            return (_at_time(datetime.strptime(parts, pattern), found["time"]) - _EPOCH) / _DAY
        except ValueError:
            continue
    return None


def _at_time(day: datetime, time: str | None) -> datetime:
    """Add a time of day, which is in UTC unless it says otherwise."""
    clock = (time or "0:00").upper().removesuffix(" UTC")
    if clock.endswith("M"):
        pattern = "%I:%M:%S%p" if clock.count(":") == 2 else "%I:%M%p"
        clock = str(datetime.strptime(clock.replace(" ", ""), pattern).time())
    padding = "0" if clock[1] == ":" else ""
    moment = datetime.fromisoformat(f"{day.date()}T{padding}{clock}")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class CellError(ValueError):
    """A column of numbers has a cell that cannot be read, or not in one way."""

    def __init__(self, column: str, text: str, advice: str) -> None:
        super().__init__(column, text, advice)
        self.column = column
        self.text = text
        self.advice = advice

    def __str__(self) -> str:
        return f"column {self.column!r} holds numbers, but also {self.text[:40]!r}; {self.advice}"


class Readings(NamedTuple):
    """Some distinct texts of a column, under each notation that reads the most of them."""

    texts: Sequence[str]
    values: dict[str, Floats]  #: NaN for a gap, and for what is unread
    is_unread: Array

    @staticmethod
    def of(
        texts: Sequence[str], notations: Iterable[str], thousands: str | None = None
    ) -> "Readings":
        """Read texts as numbers or as dates, whichever the notations are for."""

        def parsed(text: str, notation: str) -> float | None:
            if notation in DATE_ORDERS:
                return date(text, notation)
            return number(text, notation, thousands)

        values = {way: np.array([parsed(text, way) for text in texts], float) for way in notations}
        fewest = min(np.isnan(each).sum() for each in values.values())
        best = {way: each for way, each in values.items() if np.isnan(each).sum() == fewest}
        is_gap = np.array([text in GAP_MARKS for text in texts], bool)
        return Readings(texts, best, np.isnan(next(iter(best.values()))) & ~is_gap)

    @property
    def shown(self) -> str | None:
        """The notation, if the texts leave only one."""
        return next(iter(self.values)) if len(self.values) == 1 else None

    def settled(self, column: str, usual: str | None, delimiter: str | None = ",") -> str:
        """Return the notation to read the texts in. Refuse any that stays unread or unclear."""
        if self.is_unread.any():
            text = self.texts[int(self.is_unread.argmax())]
            raise CellError(column, text, "mend that, or give the column another role")
        require_one_unit(column, self.texts)
        first, *others = self.values.values()
        if not others or np.array_equal(first, others[0], equal_nan=True):
            return next(iter(self.values))
        if usual in self.values:
            return str(usual)
        unclear = list(itertools.compress(self.texts, np.abs(first - others[0]) > 0))
        if DAY_FIRST in self.values:
            advice = (
                "nothing shows whether its day or its month comes first. Write it as 2026-12-31"
            )
            raise CellError(column, (unclear or self.texts)[0], advice)
        if mark := _likely_decimal(self.texts, unclear, delimiter):
            return mark
        raise CellError(column, (unclear or self.texts)[0], "is that a fraction or thousands?")


def shown_among(choices: Sequence[str], notations: Iterable[str | None]) -> str | None:
    """Return the notation of a table, if its columns show one of the choices and no other."""
    shown = set(choices).intersection(notations)
    return shown.pop() if len(shown) == 1 else None


def _likely_decimal(texts: Sequence[str], unclear: list[str], delimiter: str | None) -> str | None:
    """Decide between 1.2 and 1200 by the habits of a format. A frame has those of commas."""
    has_points = all("." in text for text in unclear)
    has_small_wholes = any(re.fullmatch(r"\D*\d{2,3}\D*", text) for text in texts)
    if delimiter == ";":
        return None if has_points or has_small_wholes else ","
    if all(text.lstrip("-(").startswith(("$", "£")) for text in unclear):
        return "."
    if delimiter == ",":
        return "." if has_points or has_small_wholes else None
    is_padded = has_small_wholes and any(text.endswith("0") for text in unclear)
    return "." if has_points and not is_padded else None


def require_one_unit(column: str, texts: Iterable[str]) -> None:
    """Refuse two currencies, and 51:52 beside 1:09:06, where it may well be minutes."""
    currencies: dict[str, str] = {}
    clocks: dict[int, str] = {}
    for text in texts:
        if found := CURRENCY.search(text):
            currencies.setdefault(found[0], text)
        elif is_duration(text):
            clocks.setdefault(text.count(":"), text)
    if len(currencies) > 1:
        raise CellError(column, list(currencies.values())[1], "convert them to one currency")
    if len(clocks) > 1:
        raise CellError(column, clocks[1], "write each duration as hours:minutes:seconds")
