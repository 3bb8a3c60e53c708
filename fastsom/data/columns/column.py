"""One column's role and transform.

A number x becomes one feature. With a heavy tail that is ``asinh(x / knee)``, a logarithm that
passes through 0. What then lies a distance d beyond a *fence* is drawn in to ``s log(1 + d / s)``,
so wild values keep their order and can be recovered, but pull little. A category becomes a feature
of 0 or 1 for each level.
"""

import math
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from fastsom.data.cells import Cells, classes, days, moments
from fastsom.runtime.arrays import Array, Floats

ROLES = "number", "category", "identifier", "date", "ignore"
#: Text that stands for a missing number. In a category it is a level like any other.
GAP_MARKS = frozenset(
    {"", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "?", "-", ".", "--"}
    | {"NaN", "nan", "<NA>", "n.a.", "\u2013", "\u2014"}
)
NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"[+-]?\d+", re.ASCII)
_WRITTEN = re.compile(
    r"[$€£¥]? ?([+-]?)(\d{1,3}(?:,\d{3})+(?:\.\d*)?|[\d.]+|\d+,\d\d?) ?[%$€£¥]?", re.ASCII
)
# From here on, neighboring whole numbers can be one and the same float.
_LONG = 2**53
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:?\d\d)?)?")
_BOOLEANS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Column:
    """What a map knows of one column.

    Attributes
    ----------
    name, role, reason : str
        A "number" or "category" is trained on. An "identifier" or "date" is carried to the results.
    weight : float
        The factor on the squared differences of its features.
    levels : tuple of str
        Those of a category. Any other counts as missing.
    """

    name: str
    role: str
    reason: str
    weight: float = 1.0
    levels: tuple[str, ...] = ()
    knee: float = 0.0
    fences: tuple[float, float, float] | None = None  #: the low one, the high one, and s
    is_date: bool = False  #: if so, its number counts the days from 1970
    gap_share: float = 0.0  #: of the rows in training

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that it gives."""
        if self.role == "category":
            return tuple(f"{self.name}={level}" for level in self.levels)
        return (self.name,) if self.role == "number" else ()

    @property
    def transform(self) -> str:
        """What is done to it, in words."""
        if self.role != "number":
            return f"{len(self.levels)} levels" if self.levels else ""
        steps = {
            "days": self.is_date,
            "log": self.knee,
            "scaled": self.weight not in (0, 1),
            "fenced": self.fences,
        }
        return ", ".join(word for word, is_taken in steps.items() if is_taken) or "as it is"

    @property
    def may_be_rounded(self) -> bool:
        """Whether a float holds each level. Long codes in a file of 0.2 were rounded to floats."""
        wholes = [level for level in self.levels if _WHOLE.fullmatch(level)]
        return all(level == level_text(float(level)) for level in wholes)

    def numbers(self, cells: Cells) -> Floats:
        """Return the column's numbers, or the places of its levels, with NaN for gaps."""
        if self.role == "number":
            return as_numbers(self.name, cells)
        places = {level_key(level): place for place, level in enumerate(self.levels)}
        places |= {level: place for place, level in enumerate(self.levels)}
        coded = as_levels(cells._replace(given=None) if self.may_be_rounded else cells)
        texts = map(level_text, coded.levels)
        return coded.per_level([places.get(t, places.get(level_key(t), math.nan)) for t in texts])

    def restored(self, feature: Floats) -> Floats:
        """Undo the transform of a number."""
        if self.fences:
            low, high, softness = self.fences
            fence = np.clip(feature, low, high)
            beyond = feature - fence
            feature = fence + np.sign(beyond) * softness * np.expm1(np.abs(beyond) / softness)
        return np.sinh(feature) * self.knee if self.knee else feature

    def decoded(self, features: Floats) -> Array:
        """Turn (n, its features) into n numbers, dates, or likeliest levels."""
        if self.role == "category":
            places = np.where(np.isnan(features[:, 0]), len(self.levels), features.argmax(axis=1))
            return np.array([*self.levels, None], object)[places]
        numbers = self.restored(features[:, 0])
        return moments(numbers) if self.is_date else numbers


def level_text(level: Any) -> str:
    """Spell a level."""
    is_whole = isinstance(level, float) and level.is_integer()
    return str(int(level)) if is_whole else str(level).strip()


def level_key(level: Any) -> str:
    """Spell a level the same whether it is text, number or boolean, and however it was typed."""
    text = level_text(level)
    if NUMERAL.fullmatch(text):
        return f"{Decimal(text):zf}" if _WHOLE.fullmatch(text) else level_text(float(text))
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    return _BOOLEANS.get(folded, folded)


def as_levels(cells: Cells) -> Cells:
    """Code a column of any kind by its distinct values."""
    if cells.is_coded:
        return cells
    if (np.abs(cells.values) >= _LONG).any() and cells.given is not None:
        levels, codes = classes(cells.given)
        return Cells("category", codes, levels.astype(object))
    levels = np.unique(cells.values[~cells.is_missing])
    codes = np.where(cells.is_missing, -1, np.searchsorted(levels, cells.values))
    return Cells(
        "category", codes, levels.astype(bool if cells.kind == "boolean" else float).astype(object)
    )


def as_numbers(name: str, cells: Cells) -> Floats:
    """Read a column of any kind as numbers."""
    if not cells.is_coded:
        return cells.values
    return cells.per_level([_number(name, level_text(level)) for level in cells.levels])


def numeral(text: str) -> float | None:
    """Read a number, which may have a sign for currency or percent, and commas."""
    if not NUMERAL.fullmatch(text) and (found := _WRITTEN.fullmatch(text)):
        is_decimal = re.search(r",\d\d?$", found[2])
        text = found[1] + found[2].replace(",", "." if is_decimal else "")
    return float(text) if NUMERAL.fullmatch(text) else None


def _number(name: str, text: str) -> float:
    if text in GAP_MARKS:
        return math.nan
    if (value := numeral(_BOOLEANS.get(text.lower(), text))) is not None:
        return value
    if _ISO_DATE.fullmatch(text):
        moment = datetime.fromisoformat(text)
        in_utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return float(days(np.array(in_utc, "M8[us]")))
    hint = ". Write a date as 2026-12-31" if re.search(r"\d[-/.]\d+[-/.]", text) else ""
    raise ValueError(
        f"column {name!r} holds numbers, but also {text[:40]!r}; mend that, or give the column "
        f"another role{hint}"
    )
