"""A row of totals is one whose numbers are the totals of the others."""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastsom.data.notation import GAP_MARKS, looks_numeric

_TOTAL = re.compile(
    r"\b((sub|grand)?totals?|zwischensumme|totaa?le?|totalt|sum|summe?|summa|somme|suma"
    r"|gesamt\w*|insgesamt|yhteensä|all)\b|合計|итого",
    re.IGNORECASE,
)
_MEAN = re.compile(r"\b(mean|average|avg|mittelwert|durchschnitt|moyenne)\b", re.IGNORECASE)
_JUST_A_WORD = re.compile(
    rf"(?:(?:grand|sub|overall)[ -])?(?:{_TOTAL.pattern}|{_MEAN.pattern})\W*", re.IGNORECASE
)
# A quick search of whole columns, so that only a few rows need to be summed up.
_MAY_BE_SUBTOTAL = "(?i)total|sum"
_DECIMALS = re.compile(r"[.,](\d+)\D*$")

# Without a word such as "total", chance must not explain the match: it takes so many summed values.
_FEWEST_UNNAMED_VALUES = 8
# In a single column, some number is too often the sum of the others by chance.
_FEWEST_UNNAMED_COLUMNS = 2
# The sum of one term is a copy of it, and rows often repeat.
_FEWEST_TERMS = 2
# A table may end in a few summaries, such as its total and its mean.
_MOST_CLOSING_ROWS = 3
# Each try costs a sum, and every row of a large table may have "sum" in its name.
_MOST_SUBTOTALS = 500
# A row's label stands near its start. Searching every column of text would be slow.
_LABEL_COLUMNS = 3
# So many columns settle whether a row holds their sums.
_TRIED_COLUMNS = 100
# Sums of floats differ by this share with the order of their terms.
_FLOAT_ERROR = 1e-9


@dataclass(frozen=True)
class _Rows:
    """A table's `cells`, and the possible readings of each of its columns of `numbers`."""

    cells: pl.DataFrame
    numbers: dict[str, list[pl.Series]]

    def label_columns(self) -> list[pl.Series]:
        names = [name for name in self.cells.columns if name not in self.numbers]
        return [self.cells[name] for name in names[:_LABEL_COLUMNS]]

    def label(self, row: int) -> str:
        """Return a row's words, also those that stand in a column of numbers."""
        cells = (text.strip() for text in self.cells.row(row)[:_TRIED_COLUMNS] if text)
        return " ".join(text for text in cells if text not in GAP_MARKS and not looks_numeric(text))

    def filter(self, kept: pl.Series) -> "_Rows":
        numbers = {name: [way.filter(kept) for way in ways] for name, ways in self.numbers.items()}
        return _Rows(self.cells.filter(kept), numbers)


def summary_rows(
    cells: pl.DataFrame, numbers: dict[str, list[pl.Series]]
) -> tuple[list[int], list[int]]:
    """Return the rows that hold totals or means of others, and those that may only seem to."""
    rows = _Rows(cells, numbers)
    subtotals = _subtotals(rows)
    if subtotals and _are_a_pattern(rows, subtotals):
        kept = pl.repeat(True, len(cells), eager=True).scatter(subtotals, False)
        places = kept.arg_true().to_numpy()
        grand_totals = places[_grand_totals(rows.filter(kept))].tolist()
        return sorted(subtotals + grand_totals), []
    grand_totals = _grand_totals(rows)
    if any(_is_an_answer(rows, row, grand_totals) for row in grand_totals):
        return [], []
    if grand_totals:
        # Without a name or an empty label, a row that equals the sum may yet be a real one.
        are_marked = all(_is_marked(rows, row) for row in grand_totals)
        return (grand_totals, []) if are_marked else ([], grand_totals)
    if any(_TOTAL.search(column[-1] or "") for column in rows.label_columns()):
        return [], [len(cells) - 1]
    return [], []


def _are_a_pattern(rows: _Rows, subtotals: list[int]) -> bool:
    """Tell whether subtotals go on to the table's end, or say what they are. One may be chance."""
    reach_the_end = subtotals[-1] + _MOST_CLOSING_ROWS >= len(rows.cells) - 1
    return reach_the_end or all("subtotal" in rows.label(row).lower() for row in subtotals)


def _is_an_answer(rows: _Rows, row: int, totals: list[int]) -> bool:
    """Tell whether a row's word for a total recurs in other rows, as the rating "average" does."""
    for column in rows.label_columns():
        word = column[row] or ""
        if (_TOTAL.search(word) or _MEAN.search(word)) and not (column == word).arg_true().is_in(
            totals
        ).all():
            return True
    return False


def _is_marked(rows: _Rows, row: int) -> bool:
    if label := rows.label(row):
        return bool(_TOTAL.search(label) or _MEAN.search(label))
    return not all(rows.cells.row(row))


def _subtotals(rows: _Rows) -> list[int]:
    """Return the rows that are named as totals, and sum up those since the last such row."""
    is_named = [
        column.str.contains(_MAY_BE_SUBTOTAL).fill_null(False).to_numpy()
        for column in rows.label_columns()
    ]
    named = np.flatnonzero(np.any(is_named, axis=0))
    subtotals = []
    start = 0
    for row in named[:_MOST_SUBTOTALS].tolist():
        if _sums_up(rows, row, range(start, row)):
            subtotals.append(row)
            start = row + 1
    return subtotals


def _grand_totals(rows: _Rows) -> list[int]:
    """Return the last few rows, or else the first, if each of them sums up the rest."""
    count = len(rows.cells)
    for n_closing in range(_MOST_CLOSING_ROWS, 0, -1):
        body = range(count - n_closing)
        closing = range(len(body), count)
        if all(_sums_up(rows, row, body) for row in closing):
            return list(closing)
    if _sums_up(rows, 0, range(1, count)):
        return [0]
    return []


def _sums_up(rows: _Rows, row: int, body: range) -> bool:
    """Tell whether a row holds the totals or means of `body`.

    Half of its numbers must match if its label is just a word such as "Total", and otherwise all.
    """
    texts = rows.cells.row(row, named=True)
    filled = [
        name
        for name in itertools.islice(rows.numbers, _TRIED_COLUMNS)
        if rows.numbers[name][0][row] is not None
    ]
    label = rows.label(row)
    is_mean = bool(_MEAN.search(label))

    def matches(name: str) -> bool:
        decimals = _count_decimals(texts[name])
        return any(
            _is_total(way[row], way[body.start : body.stop], decimals, is_mean)
            for way in rows.numbers[name]
        )

    if _JUST_A_WORD.fullmatch(label):
        return bool(filled) and sum(map(matches, filled)) >= len(filled) / 2
    is_named = is_mean or _TOTAL.search(label)
    is_enough = is_named or len(filled) * len(body) >= _FEWEST_UNNAMED_VALUES
    return bool(is_enough) and len(filled) >= _FEWEST_UNNAMED_COLUMNS and all(map(matches, filled))


def _count_decimals(text: str) -> int:
    decimals = _DECIMALS.search(text)
    return len(decimals[1]) if decimals else 0


def _is_total(value: float | None, terms: pl.Series, decimals: int, is_mean: bool) -> bool:
    """Tell whether a value is the sum or mean of `terms`, as far as its `decimals` show."""
    terms = terms.drop_nans().drop_nulls()
    if not value or (terms != 0).sum() < _FEWEST_TERMS:
        return False
    total = float(terms.sum())
    if is_mean:
        total /= len(terms)
    rounding = _rounding_error(len(terms), decimals, is_mean)
    return bool(np.isclose(value, total, rtol=_FLOAT_ERROR, atol=rounding))


def _rounding_error(n_terms: int, decimals: int, is_mean: bool) -> float:
    """Return how far a total that shows so many `decimals` may be from that of its terms."""
    half_digit = 10.0**-decimals / 2
    if is_mean or not decimals:
        return half_digit
    # The terms are rounded too, and their errors add up like the steps of a random walk.
    return half_digit * (1 + math.sqrt(n_terms))
