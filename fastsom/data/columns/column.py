"""One column's role and transform.

A number x becomes one feature. With a heavy tail that is ``asinh(x / knee)``, a logarithm that
passes through 0. What then lies a distance d beyond a *fence* is drawn in to ``s log(1 + d / s)``,
so wild values keep their order and can be recovered, but pull little. An ordered level becomes its
rank. A category becomes a feature of 0 or 1 for each level, and any *other* level is 0 in all.
"""

import math
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from fastsom.data.cells import Cells, level_text, moments
from fastsom.data.columns.levels import BOOLEANS, WHOLE, as_levels, level_key
from fastsom.data.notation import (
    CURRENCY,
    DATE_ORDERS,
    DECIMAL_MARKS,
    GAP_MARKS,
    TO_MINUTES,
    TO_SECONDS,
    USUAL_GAP_MARKS,
    Readings,
    require_one_unit,
)
from fastsom.runtime.arrays import Array, Floats
from fastsom.runtime.warn import warn

ROLES = "number", "category", "identifier", "date", "describe", "ignore"
#: This role is asked for by a list of levels.
ORDERED = "ordered"
#: A category that has this level counts all other texts as it.
OTHER = "(other)"
# As a code, this is not the number that it spells.
_PADDED_FRACTION = re.compile(r".*[.,]\d*[1-9]0+")
_GROUPED_BY_COMMAS = re.compile(r"\D*\d{1,3}(,\d{3})+(\.\d*)?\D*")


@dataclass(frozen=True)
class Column:
    """What a map knows of one column.

    Attributes
    ----------
    name, role, reason : str
        A "number", "ordered" or "category" is trained on. An "identifier" or "date" is carried to
        the results, and one to "describe" is shown in profiles and reports.
    weight : float
        The factor on the squared differences of its features.
    levels : tuple of str
        Those of a category, or the ordered ones from the lowest on.
    is_close_call : bool
        Whether the role was inferred, and another would be nearly as likely.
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
    is_duration: bool = False  #: if so, its number counts days
    is_tick_box: bool = False  #: if so, it is a category of one level, and an empty cell is "no"
    notation: str | None = None  #: which its text showed in training
    is_close_call: bool = False
    version: int = 3  #: of the format whose reading of cells the map was trained with

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"version": 2} | state)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that it gives."""
        if self.role == "category":
            return tuple(f"{self.name}={level}" for level in self.levels)
        return (self.name,) if self.role in ("number", ORDERED) else ()

    @property
    def transform(self) -> str:
        """What is done to it, in words."""
        if self.role == ORDERED:
            return f"{len(self.levels)} ranks"
        if self.is_tick_box:
            return "yes or no"
        if self.role != "number":
            return f"{len(self.levels)} levels" if self.levels else ""
        steps = {
            "days": self.is_date or self.is_duration,
            "log": self.knee,
            "scaled": self.weight not in (0, 1),
            "fenced": self.fences,
        }
        return ", ".join(word for word, is_taken in steps.items() if is_taken) or "as it is"

    @property
    def other(self) -> str:
        """A name for all levels that are not its own."""
        return OTHER if "other" in self.levels else "other"

    @property
    def may_be_rounded(self) -> bool:
        """Whether a float holds each level. In format version 2, long codes were rounded."""
        wholes = [level for level in self.levels if WHOLE.fullmatch(level)]
        return self.version == 2 and all(level == level_text(float(level)) for level in wholes)

    def numbers(self, cells: Cells) -> Floats:
        """Return the column's numbers, or the places of its levels, with NaN for gaps."""
        if self.role != "number":
            return self._places(
                as_levels(cells._replace(given=None) if self.may_be_rounded else cells)
            )
        if not cells.is_coded:
            return cells.values
        texts = [BOOLEANS.get(text.lower(), text) for text in map(level_text, cells.levels)]
        usual = self.notation
        if self.version == 2 and not self.is_date:
            texts = list(map(_as_version_2_read, texts))
            usual = "."
        if usual == TO_SECONDS:
            require_one_unit(self.name, [TO_SECONDS, *texts])
        readings = Readings.of(texts, DATE_ORDERS if self.is_date else DECIMAL_MARKS)
        return cells.per_level(readings.values[readings.settled(self.name, usual)])

    def _places(self, cells: Cells) -> Floats:
        """Find each cell's level, by its very text if possible. Any other comes after them all."""
        by_text = {level: place for place, level in enumerate(self.levels)}
        by_key: dict[str | None, int] = {
            level_key(level): place for level, place in by_text.items()
        }
        texts = list(map(level_text, cells.levels))
        keys = [None if self._is_own_code(text) else level_key(text) for text in texts]
        found = [by_text.get(text, by_key.get(key)) for text, key in zip(texts, keys, strict=True)]
        places = np.array(found, float)
        is_other = np.isnan(places) & ~self._are_gaps(texts)
        if self.is_tick_box:
            is_other &= np.array(keys) != "0"  # which is how "false" is spelled, too
        has_no_other = (self.role == ORDERED or self.is_tick_box) and OTHER not in by_text
        if has_no_other and is_other.any():
            strange = texts[is_other.argmax()][:40]
            meaning = "not ticked" if self.is_tick_box else "a gap"
            warn(f"column {self.name!r} has {strange!r}, which is none of its levels: {meaning}")
        elif self.version > 2:
            places[is_other] = by_text.get(OTHER, len(self.levels))
        numbers = cells.per_level(places)
        return np.nan_to_num(numbers, nan=len(self.levels)) if self.is_tick_box else numbers

    def _is_own_code(self, text: str) -> bool:
        return self.version > 2 and bool(_PADDED_FRACTION.fullmatch(text))

    def _are_gaps(self, texts: list[str]) -> Array:
        marks = USUAL_GAP_MARKS.difference(self.levels) if self.levels else GAP_MARKS
        return np.array([text in marks for text in texts], bool)

    def gaps(self, cells: Cells) -> Array:
        """Tell which cells lack a value."""
        if self.is_tick_box:
            return np.zeros(len(cells.values), bool)
        if not cells.is_coded:
            return cells.is_missing
        return np.asarray(cells.per_level(self._are_gaps(list(map(level_text, cells.levels)))) != 0)

    def restored(self, feature: Floats) -> Floats:
        """Undo the transform of a number."""
        if self.fences:
            feature = unfenced(feature, *self.fences)
        return np.sinh(feature) * self.knee if self.knee else feature

    def decoded(self, features: Floats) -> Array:
        """Turn (n, its features) into n numbers, dates, or likeliest levels."""
        if self.role == "number":
            numbers = self.restored(features[:, 0])
            return moments(numbers) if self.is_date else numbers
        is_unknown = np.isnan(features[:, 0])
        if self.role == ORDERED:
            places = (
                np.rint(np.nan_to_num(features[:, 0])).clip(0, len(self.levels) - 1).astype(int)
            )
        else:
            places = features.argmax(axis=1)
        if self.is_tick_box:
            is_unknown |= features[:, 0] < 0.5
        return np.where(is_unknown, np.array(None), np.array(self.levels, object)[places])

    def written(self, value: float) -> str:
        """Write one of its numbers as text that reads back the same, beside its other cells."""
        if self.is_date:
            return str(moments(np.array(value)).astype("M8[D]"))
        if self.is_duration and math.isfinite(value):
            return _as_clock(value, has_seconds=self.notation != TO_MINUTES)
        return str(value).replace(".", "," if self.notation == "," else ".")


def unfenced(values: Floats, low: Any, high: Any, softness: Any) -> Floats:
    """Put what was drawn in beyond a fence back where it was."""
    fence = np.clip(values, low, high)
    beyond = values - fence
    return np.asarray(fence + np.sign(beyond) * softness * np.expm1(np.abs(beyond) / softness))


def _as_clock(days: float, *, has_seconds: bool) -> str:
    minutes, seconds = divmod(round(timedelta(days=abs(days)).total_seconds()), 60)
    clock = f"{'-' if days < 0 else ''}{minutes // 60}:{minutes % 60:02}"
    return f"{clock}:{seconds:02}" if has_seconds else clock


def _as_version_2_read(text: str) -> str:
    """Rewrite a number so that it means what it did: ``12%`` was 12, and ``0,125`` was 125."""
    text = CURRENCY.sub("", text).replace("%", "").strip()
    if _GROUPED_BY_COMMAS.fullmatch(text):
        return text.replace(",", "")
    return text if "." in text else text.replace(",", ".")
