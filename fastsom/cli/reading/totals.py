"""A row of totals is one whose numbers are the totals of the others."""

import re

import numpy as np
import polars as pl

_TOTAL = re.compile(
    r"\b((sub|grand)?totals?|zwischensumme|totaa?le?|totalt|sum|summe?|summa|somme|suma|gesamt\w*|insgesamt|yhteensä|all)\b|合計|итого",
    re.I,
)
_MEAN = re.compile(r"\b(mean|average|avg|mittelwert|durchschnitt|moyenne)\b", re.I)
# Without such a word, chance must not explain the match: it takes so many summed values.
_ENOUGH_VALUES = 8
_MOST_ROWS, _MOST_SUBTOTALS, _LABEL_COLUMNS = 3, 500, 3


def summary_rows(
    cells: pl.DataFrame, numbers: dict[str, list[pl.Series]]
) -> tuple[list[int], list[int]]:
    """Return the rows that hold totals or means of others, and a last one that only says so."""
    subtotals: list[int] = []
    start = 0
    labels = [name for name in cells.columns if name not in numbers][:_LABEL_COLUMNS]
    is_named = [
        cells[name].str.contains("(?i)total|sum").fill_null(False).to_numpy() for name in labels
    ]
    for row in np.flatnonzero(np.any(is_named, axis=0))[:_MOST_SUBTOTALS].tolist():
        if _sums_up(cells, numbers, row, start, row):
            subtotals, start = [*subtotals, row], row + 1
    if subtotals:
        kept = pl.repeat(True, len(cells), eager=True).scatter(subtotals, False)
        cells, places = cells.filter(kept), kept.arg_true().to_numpy()
        numbers = {name: [way.filter(kept) for way in ways] for name, ways in numbers.items()}
    count = len(cells)
    for start, stop in [*((0, count - n) for n in range(_MOST_ROWS, 0, -1)), (1, count)]:
        rows = [*range(start), *range(max(stop, 0), count)]
        if stop - start >= 2 and all(_sums_up(cells, numbers, row, start, stop) for row in rows):
            return sorted(subtotals + (places[rows].tolist() if subtotals else rows)), []
    is_doubtful = not subtotals and any(_TOTAL.search(cells[name][-1] or "") for name in labels)
    return subtotals, [count - 1] * is_doubtful


def _sums_up(
    cells: pl.DataFrame, numbers: dict[str, list[pl.Series]], row: int, start: int, stop: int
) -> bool:
    texts = dict(zip(cells.columns, cells.row(row), strict=True))
    filled = [name for name, ways in numbers.items() if ways[0][row] is not None]
    label = " ".join(text for name, text in texts.items() if text and name not in filled)
    is_mean, is_named = bool(_MEAN.search(label)), bool(_TOTAL.search(label) or _MEAN.search(label))
    if not is_named and (len(filled) * (stop - start) < _ENOUGH_VALUES or len(filled) < 2):
        return False
    matches = 0
    for name in filled:
        # The total may be rounded to the digits that it shows.
        digits = len(found[1]) if (found := re.search(r"[.,](\d+)\D*$", texts[name])) else 0
        matches += any(
            _is_total(way[row], way[start:stop], digits, is_mean) for way in numbers[name]
        )
        if not is_named and not matches:
            return False
    return matches > 0 and (2 * matches >= len(filled) if is_named else matches == len(filled))


def _is_total(value: float | None, others: pl.Series, digits: int, is_mean: bool) -> bool:
    others = others.drop_nans().drop_nulls()
    if not value or (others != 0).sum() < 2:
        return False
    total = float(others.sum()) / (len(others) if is_mean else 1)
    is_whole = not is_mean and (others == others.floor()).all()
    rounding = (
        0
        if is_whole
        else 10.0**-digits * (0.5 if is_mean or not digits else 0.5 + len(others) ** 0.5 / 2)
    )
    return bool(np.isclose(value, total, rtol=1e-9, atol=rounding * 1.001))
