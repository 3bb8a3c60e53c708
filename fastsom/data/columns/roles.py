"""Infer what a column is for. Its values decide, in any order, and its name only breaks a tie."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from fastsom.data.cells import Cells, level_text
from fastsom.data.columns.column import ORDERED, Column
from fastsom.data.columns.levels import text_counts, without_gap_marks
from fastsom.data.notation import (
    CODE,
    DECIMAL_MARKS,
    GAP_MARKS,
    Readings,
    looks_like_date,
    looks_numeric,
)
from fastsom.runtime.arrays import Floats

#: The reason for which a column of one text is ignored.
NEVER_CHANGES = "it never changes"
#: A category keeps its commonest levels, up to so many.
MAX_LEVELS = 50
# Fewer values than this fall into a pattern by chance.
_ENOUGH_VALUES = 10
# Words among numbers are slips or marks, such as "pending", if there are at most so many of them.
_FEW_WORDS = 5
# A question has at most so many answers to choose from.
_FEW_ANSWERS = 20
# A word in fewer rows than this share is a slip, and no answer such as "5 or more".
_ANSWER_SHARE = 0.005
# Of n measurements, two are equal in 999 of 1,000 tables if their median step is n over this.
_ROWS_PER_STEP = 20
# Serial numbers, phones and timestamps have nine digits or more.
_LONG = 1e8
# Records and forecasts span these years.
_YEARS = 1800, 2200
# So many of a column's texts show whether it holds numbers or dates.
_TRIED_TEXTS = 200

_LIMIT_SIGNS = "<", ">", "≤", "≥"
_LETTERED = re.compile(r"\d+[A-Za-z]|[A-Za-z]\d+")
_KEY_NAME = re.compile(
    r"(.* )?(ids?|uuid|guid|isbn|iban|ssn|sku|barcode|(tele)?phone|tel|fax|plz|postal|zip|nr|"
    r"(post|postal|zip) ?code|rownames|(phone|mobile|fax|account) number)|id .*|unnamed 0|"
    r"index level \d+|null dask index"
)
# As in "childid". The exceptions are the common words that end so.
_JOINED_ID = re.compile(r"(?!.*(paid|acid|covid|fluid|solid|valid|lipid|liquid)$).*\w{2}id")
# These names also serve for counts and measures.
_MAYBE_KEY_NAME = re.compile(r".*nummer|(.* )?(no|number|key|mobile|index|idx)")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("([a-z])([A-Z])", r"\1 \2", name))).lower()


def is_named_as_key(name: str) -> bool:
    """Tell whether a name says that its column names things."""
    return bool(_KEY_NAME.fullmatch(_words(name)))


def is_date_text(cells: Cells) -> bool:
    """Tell whether a column of text holds dates."""
    texts = [text for text in map(level_text, cells.levels[:_TRIED_TEXTS]) if text not in GAP_MARKS]
    return bool(texts) and all(map(looks_like_date, texts))


def is_tick_box(cells: Cells) -> bool:
    """Tell whether a column holds nothing but gaps and one text, or gaps and 1."""
    if not cells.is_coded:
        is_ticked = cells.values == 1
        return bool(
            is_ticked.any() and not is_ticked.all() and (is_ticked | cells.is_missing).all()
        )
    if len(cells.levels) > _FEW_ANSWERS:
        return False
    counts = without_gap_marks(text_counts(cells))
    return len(counts) == 1 and counts.total() < len(cells.values)


def inferred(name: str, cells: Cells, step: float) -> Column:
    """Return a column with its role. The cells are of about every `step`-th row."""
    if cells.order:
        return Column(name, ORDERED, "its levels are ordered", levels=cells.order)
    if cells.kind == "date" or is_date_text(cells):
        return Column(name, "date", "it holds dates")
    if is_tick_box(cells):
        return Column(name, "category", "it holds one mark or nothing", is_tick_box=True)
    if cells.kind == "boolean":
        return Column(name, "category", "it is true or false")
    return _of_text(name, cells, step) if cells.is_coded else _of_numbers(name, cells.values, step)


# Text.


def is_mostly_numbers(counts: Counter[str]) -> bool:
    """Tell whether more than half of a column's cells are numbers, gaps aside."""
    filled = [text for text in counts if text not in GAP_MARKS]
    tried = filled[:: len(filled) // _TRIED_TEXTS + 1]
    n_numbers = sum(counts[text] for text in tried if looks_numeric(text))
    are_all_limits = all(text.startswith(_LIMIT_SIGNS) for text in tried)  # as "<5" and ">5" are
    return 2 * n_numbers > sum(counts[text] for text in tried) and not are_all_limits


def are_labels(counts: Counter[str], words: list[str]) -> bool:
    """Tell whether numbers with some words among them are labels, and no measurements with slips.

    They are if the words are many, or are numbers with a letter, or if all are a few answers.
    """
    are_common = all(counts[word] >= _ANSWER_SHARE * counts.total() for word in words)
    are_answers = are_common and len(counts) <= min(_FEW_ANSWERS, counts.total() / 2)
    are_lettered = all(_LETTERED.fullmatch(text) or text.isdecimal() for text in counts)
    return bool(words) and (len(words) > _FEW_WORDS or are_lettered or are_answers)


def _of_text(name: str, cells: Cells, step: float) -> Column:
    counts = text_counts(cells)
    # Few levels were chosen as such. Many numbers as text may only have been stored so.
    is_chosen = len(counts) <= _FEW_ANSWERS or not isinstance(cells.levels[0], str)
    if (cells.kind == "category" and is_chosen) or not is_mostly_numbers(counts):
        return _of_labels(name, without_gap_marks(counts), cells)
    counts = Counter({text: count for text, count in counts.items() if text not in GAP_MARKS})
    if any(re.match(CODE, text) for text in counts):
        reason = "its digits would not survive as a number"
        return Column(name, "identifier", reason, is_close_call=not is_named_as_key(name))
    texts = list(map(level_text, cells.levels))
    readings = Readings.of(texts, DECIMAL_MARKS)
    words = [text for text in np.compress(readings.is_unread, texts).tolist() if text in counts]
    if not are_labels(counts, words) and not (words and is_named_as_key(name)):
        return _of_numbers(name, cells.per_level(next(iter(readings.values.values()))), step)
    column = _of_labels(name, counts, cells)
    reason = "it holds words among its numbers"  # a report shows this, so it quotes no cell
    role = column.role if len(counts) <= MAX_LEVELS else "identifier"
    return replace(column, role=role, reason=reason, is_close_call=True)


def _of_labels(name: str, counts: Counter[str], cells: Cells) -> Column:
    n_filled = counts.total()
    if len(counts) < 2:
        return Column(name, "ignore", NEVER_CHANGES if counts else "it is empty")
    may_be_key = len(counts) > (2 if cells.kind == "text" else MAX_LEVELS) or n_filled == 2
    if may_be_key and len(counts) > n_filled / 2:
        is_close = len(counts) <= MAX_LEVELS and len(counts) < n_filled
        return Column(
            name, "identifier", "it holds text that seldom repeats", is_close_call=is_close
        )
    if sum(count for _, count in counts.most_common(MAX_LEVELS)) < n_filled / 2:
        return Column(name, "identifier", "it holds too many different texts")
    if len(counts) > 2 and is_named_as_key(name):
        return Column(name, "identifier", "its name says so", is_close_call=True)
    is_close = len(counts) > MAX_LEVELS
    return Column(name, "category", "it holds texts that repeat", is_close_call=is_close)


# Numbers.


def _of_numbers(name: str, values: Floats, step: float) -> Column:
    """Tell a quantity from a whole number that only names something."""
    quantity = Column(name, "number", "it holds numbers")
    values = values[np.isfinite(values)]
    if (values != np.floor(values)).any():
        return quantity
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return quantity
    words = _words(name)
    if _are_dates(distinct) or (
        re.search(r"\b(date|datum|timestamp)$", words) and distinct[0] > 1e4
    ):
        return Column(name, "date", "it holds dates")

    never_repeats = len(distinct) == len(values)
    usual_step = float(np.median(np.diff(distinct)))
    may_be_key = any(each.fullmatch(words) for each in (_KEY_NAME, _JOINED_ID, _MAYBE_KEY_NAME))
    if never_repeats and (reason := _why_keys(distinct, usual_step, step)):
        return Column(name, "identifier", reason, is_close_call=not may_be_key)
    if _KEY_NAME.fullmatch(words):
        return Column(name, "identifier", "its name says so", is_close_call=not never_repeats)
    # Keys that repeat were handed out in turn, and so leave few numbers out.
    is_dense = usual_step == 1 and len(distinct) >= _ENOUGH_VALUES
    is_counted = _JOINED_ID.fullmatch(words) or (words.endswith(" no") and distinct[0] == 1)
    if distinct[0] >= 0 and ((may_be_key and never_repeats) or (is_counted and is_dense)):
        return Column(name, "identifier", "its name suggests it", is_close_call=True)
    if re.search("(?<!of )code$", words):
        role = "category" if len(distinct) <= MAX_LEVELS else "identifier"
        return Column(name, role, "its name says that it is a code", is_close_call=True)
    return quantity


def _are_dates(distinct: Floats) -> bool:
    """Tell whether all numbers are dates such as 20261231."""
    if not _YEARS[0] <= distinct[0] / 1e4 <= distinct[-1] / 1e4 <= _YEARS[1]:
        return False
    months, days = np.divmod(distinct % 1e4, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _why_keys(distinct: Floats, usual_step: float, step: float) -> str | None:
    """Say why whole numbers that never repeat are keys, if their values show it."""
    low, high = distinct[[0, -1]]
    if len(distinct) < _ENOUGH_VALUES or low < 0 or _YEARS[0] <= low <= high <= _YEARS[1]:
        return None
    if usual_step <= max(step, len(distinct) / _ROWS_PER_STEP):
        return "it holds running numbers"
    if low >= _LONG and high < 2 * low:
        return "it holds long numbers that start alike"
    return None
