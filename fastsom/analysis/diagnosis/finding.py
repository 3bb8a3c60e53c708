"""What a diagnosis returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastsom.model.map import Map, encoding_of
from fastsom.runtime.arrays import Floats

# A finding lists the features that make up this share of it. The rest is noise.
_SHARE_LISTED = 0.9
# More features than this point nowhere.
_MAX_LISTED = 10
#: More names than this do not fit in a sentence.
MAX_NAMED = 3
#: A finding lists no more rows, so that its size does not grow with the table's.
MAX_ROWS = 10_000
REPAIR = "Mend it with fastsom.repair(som, X)."


@dataclass(frozen=True, repr=False)
class Finding:
    """One thing that is wrong with a map, or with its data.

    Attributes
    ----------
    kind : str
        One of those that `diagnose` lists.
    units : tuple of int
        Where it is, as flat unit indices.
    features : tuple of int
        In which features, the most involved first.
    severity : float
        From 0 to 1, whatever the data's scale.
    message : str
    advice : str
        The next thing to do.
    rows : tuple of int
        The positions of the rows at fault, if any are, up to 10,000.
    anonymous : str
        The message without any row's name or value.
    """

    kind: str
    units: tuple[int, ...]
    features: tuple[int, ...]
    severity: float
    message: str
    advice: str
    rows: tuple[int, ...] = ()
    anonymous: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "anonymous", self.anonymous or self.message)

    def __repr__(self) -> str:
        return f"{self.kind} (severity {self.severity:.2f}): {self.message} {self.advice}"


def leading_features(amounts: Floats) -> tuple[int, ...]:
    """List the features that hold most of the positive `amounts`, the largest first."""
    order = np.argsort(-amounts, kind="stable")
    running = np.maximum(amounts[order], 0).cumsum()
    count = int(np.searchsorted(running, _SHARE_LISTED * running[-1])) + 1
    return tuple(order[: min(count, _MAX_LISTED)].tolist())


def name_features(som: Map, features: Sequence[int]) -> str:
    """Name the columns of the first few features in a phrase."""
    encoding = encoding_of(som)
    columns = encoding.columns.sources[list(features)]
    names = dict.fromkeys(encoding.column_labels[column] for column in columns)
    *others, last = list(names)[:MAX_NAMED]
    return f"{', '.join(others)} and {last}" if others else last


def name_unit(som: Map, unit: int) -> str:
    """Name a unit, with its place on a grid of more than one axis."""
    shape = som.grid.shape
    words = ("plane", "row", "column")[-len(shape) :]
    place = ", ".join(f"{w} {i}" for w, i in zip(words, np.unravel_index(unit, shape), strict=True))
    return f"unit {unit} ({place})" if len(shape) > 1 else f"unit {unit}"
