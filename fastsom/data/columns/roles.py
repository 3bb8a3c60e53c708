"""Infer what a column is for, from its name and a sample of its cells."""

import re

import numpy as np

from fastsom.data.cells import Cells
from fastsom.data.columns.column import GAP_MARKS, NUMERAL, as_numbers, level_text, numeral
from fastsom.runtime.arrays import Floats

#: A category keeps its commonest levels, up to so many.
MAX_LEVELS = 50
# Fewer rows than this fall into a pattern by chance.
_ENOUGH_ROWS = 10
_KEY = re.compile(
    r"(.* )?(id|ids|uuid|guid|isbn|iban|ssn|sku|barcode|phone|telephone|tel|fax|plz|postal|"
    r"(post|postal|zip) ?code|zip|(customer|user|row|order|client|patient|sample)id|"
    r"(phone|telephone|mobile|fax|account) (number|no|nr))|id .*|unnamed 0|index level \d+|"
    r"null dask index"
)
# These words name a key only if its values seldom repeat.
_MAYBE_KEY = re.compile(r"(.* )?(no|nr|number|key|code|mobile)|.*nummer|index|idx")
_AMOUNT = re.compile(
    r"\b(of|on|per|by|count|total|amount|price|cost|revenue|sales|income|value|cap|population|size)\b"
)
_DATE = re.compile(
    r"(\d{4}[-/._]\d\d?([-/._]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|"
    r"\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d{2,4}|[^\W\d]{3,9}\.? \d\d?, \d{4})([T ]\d\d?:.*)?"
)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("([a-z])([A-Z])", r"\1 \2", name))).lower()


def may_be_key(name: str) -> bool:
    """Tell whether a name suggests an identifier."""
    return bool(_KEY.fullmatch(_words(name)) or _MAYBE_KEY.fullmatch(_words(name)))


def is_date_text(cells: Cells) -> bool:
    """Tell whether a column of text holds dates."""
    texts = [text for text in map(level_text, cells.levels[:200]) if text not in GAP_MARKS]
    return bool(texts) and all(_DATE.fullmatch(t) and not NUMERAL.fullmatch(t) for t in texts)


def infer_role(name: str, cells: Cells, step: float) -> tuple[str, str]:
    """Return a column's role and the reason. The cells are of about every `step`-th row."""
    if cells.kind == "date" or is_date_text(cells):
        return "date", "it holds dates"
    if cells.kind == "boolean":
        return "category", "it is true or false"
    return _of_text(name, cells, step) if cells.is_coded else _of_numbers(name, cells.values, step)


def _of_text(name: str, cells: Cells, step: float) -> tuple[str, str]:
    texts = list(map(level_text, cells.levels))
    counts = np.bincount(cells.values[~cells.is_missing], minlength=len(texts))
    counts[[not text for text in texts]] = 0
    n_rows, n_levels = counts.sum(), np.count_nonzero(counts)
    n_gaps = counts[[text in GAP_MARKS for text in texts]].sum()
    if _KEY.fullmatch(_words(name)):
        return "identifier", "its name says so"
    is_numeral = np.array([numeral(text) is not None for text in texts], bool)
    n_numerals = counts[is_numeral].sum()
    is_measure = (
        n_numerals > 0.8 * (n_rows - n_gaps) and n_levels > _ENOUGH_ROWS and not may_be_key(name)
    )
    if cells.kind == "text" and (n_numerals == n_rows - n_gaps > 0 or is_measure):
        if any(re.fullmatch(r"0\d{3,}", text) for text in texts):
            return "identifier", "its digits have leading zeros"
        return _of_numbers(name, as_numbers(name, cells), step)
    if n_levels < 2:
        return "ignore", "it never changes"
    if n_levels > max(n_rows / 2, 2 if n_rows > 2 else 0) and (
        cells.kind == "text" or n_levels > MAX_LEVELS
    ):
        return "identifier", "it holds text that seldom repeats"
    if np.sort(counts)[-MAX_LEVELS:].sum() < n_rows / 2:
        return "identifier", "it holds too many different texts"
    return "category", "it holds a few texts that repeat"


def _of_numbers(name: str, values: Floats, step: float) -> tuple[str, str]:
    """Tell a quantity from a number that only names something."""
    values, words = values[np.isfinite(values)], _words(name)
    if not len(values) or (values != np.floor(values)).any():
        return "number", "it holds numbers" if len(values) else "it is empty"
    ordered = np.unique(values)
    low, high, is_unique = ordered[0], ordered[-1], len(ordered) > 0.95 * len(values)
    if re.search(r"\b(date|datum|timestamp)$", words) and low > 10_000:
        return "date", "its name says so"
    is_flag = low >= 0 and high <= 1  # as in has_phone
    months, days = ordered // 100 % 100, ordered % 100
    if (
        19e6 < low <= high < 21e6
        and min(months.min(), days.min()) >= 1
        and months.max() <= 12
        and days.max() <= 31
    ):
        return "date", "it holds dates"
    if _AMOUNT.search(words) and not words.endswith(" id"):
        return "number", "it holds numbers"
    if (_KEY.fullmatch(words) and not is_flag) or (_MAYBE_KEY.fullmatch(words) and is_unique):
        return "identifier", "its name says so"
    if words.endswith(("code", " no", " nr")) and not is_flag:
        role = "category" if len(ordered) <= MAX_LEVELS else "identifier"
        return role, "its name says that it is a code"
    is_year = 1800 <= low <= high <= 2200
    if len(values) >= _ENOUGH_ROWS and is_unique and low >= 0 and not is_year:
        steps = np.diff(values)
        # A sample of shuffled running numbers spans about as many values as the table has rows.
        fill = (high - low + 1) / (step * len(ordered))
        is_full = fill == 1 or (step > 1 and abs(fill - 1) < 0.01 and len(ordered) == len(values))
        if is_full or ((steps > 0).all() and np.median(steps) <= 2 * step):
            return "identifier", "it holds running numbers"
        if low >= 1e9 and len(str(int(high))) == len(str(int(low))):
            return "identifier", "it holds long numbers of one length"
    return "number", "it holds numbers"
