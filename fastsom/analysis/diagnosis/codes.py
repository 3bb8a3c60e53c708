"""Numbers such as -9999 that stand for "no data". One is a feature's extreme, beyond a gap."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import MAX_NAMED, MAX_ROWS, Finding, name_features
from fastsom.data.table import Table
from fastsom.kernels.extremes import COUNT, EXTREME, NEXT, note_extremes
from fastsom.model.map import Map, encoding_of, prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Array, Floats, Indices, frozen

# Runs of nines, the limits of the integer types, and the fill values of netCDF and GIS files.
_CODE = re.compile(
    r"-?99+(\.9+)?|-9|-?(999+8|888+|777+)|-?3276[78]|6553[45]|-?2\.147484e\+09|-999\.25|"
    r"-?(1e\+[23]\d|9\.96921e\+36|3\.40\d*e\+38|1e\+(0[89]|1\d)|9\.9+e\+\d+)"
)
# A known code lies at least this many ranges of the other values away from them.
_CODE_GAP = 0.75
# An unknown code lies so many ranges away, which the end of a heavy tail does not.
_ANY_GAP = 20.0
# An unknown code is repeated so often, which a slip of the keyboard is not.
_REPEATS = 5
# Even a code that moves nothing is worth a look.
_LEAST_SEVERITY = 0.2
# A sparse table of more values is not made dense for this.
_MAX_SPARSE_VALUES = 2**26


class _Use(NamedTuple):
    """How a code stands in one feature."""

    times: int
    stored: float  #: as the map sees it


def _ends(piece: Table, threads: int) -> Floats:
    """Return for both ends of each feature: its extreme, the next value, and the extreme's count.

    The upper end is negated, so that both are minima.
    """

    def task(rows: slice, block: Array) -> Floats:
        ends = np.full((2, 3, piece.n_features), np.inf)
        note_extremes(
            block if piece.weights is None else frozen(block[piece.weights[rows] > 0]), ends
        )
        return ends

    return _merged(*piece.in_blocks(task, threads))


def _merged(*parts: Floats) -> Floats:
    values, counts = np.stack(parts)[:, :, [EXTREME, NEXT]], np.stack(parts)[:, :, COUNT]
    extreme = values.min(axis=(0, 2))
    following = np.where(values > extreme[:, None], values, np.inf).min(axis=(0, 2))
    count = np.where(values[:, :, 0] == extreme, counts, 0).sum(axis=0)
    return np.stack([extreme, following, count], axis=1)


def _rows_with(values: Floats, piece: Table, threads: int) -> Indices:
    rows = np.flatnonzero(
        np.concatenate(piece.in_blocks(lambda _, X: (values == X).any(axis=1), threads))
    )
    rows = rows if piece.weights is None else rows[piece.weights[rows] > 0]
    return piece.first_row + rows[:MAX_ROWS]


def _joined(first: Indices, second: Indices) -> Indices:
    return np.concatenate([first, second])[:MAX_ROWS]


def find_codes(assessment: Assessment) -> list[Finding]:
    """Report each code once, with all the features in which it stands."""
    som, table = assessment.som, assessment.features
    if table.is_sparse and table.n_rows * table.n_features > _MAX_SPARSE_VALUES:
        return []
    codes: dict[str, dict[int, _Use]] = defaultdict(dict)
    for text, feature, use in _codes_at_ends(som, table.fold(_ends, assessment.threads, _merged)):
        codes[text][feature] = use
    return [_finding(assessment, text, uses) for text, uses in codes.items()]


def _codes_at_ends(som: Map, ends: Floats) -> Iterator[tuple[str, int, _Use]]:
    """Yield each extreme that lies beyond a gap, and is a known code or is often repeated."""
    lower, upper = ends
    stored = np.array([lower[EXTREME], lower[NEXT], -upper[NEXT], -upper[EXTREME]])
    is_judged = np.isfinite(stored).all(axis=0) & (prototypes_of(som).weights > 0)
    stored[:, ~is_judged] = np.nan
    least, low, high, most = encoding_of(som).columns.restored(stored)
    rest = high - low  # the range of the other values
    for counts, extremes, gaps, own in [
        (lower[COUNT], least, low - least, stored[0]),
        (upper[COUNT], most, most - high, stored[-1]),
    ]:
        # Among amounts, a repeated negative value needs no wide gap.
        is_negative = (extremes < 0) & (low >= 0) & (counts > 1)
        is_apart = (rest > 0) & ((gaps > _CODE_GAP * rest) | is_negative)
        for feature in np.flatnonzero(is_apart).tolist():
            text = f"{extremes[feature]:.7g}"
            is_far = gaps[feature] > _ANY_GAP * rest[feature]
            if _CODE.fullmatch(text) or (is_far and counts[feature] >= _REPEATS):
                yield text, feature, _Use(int(counts[feature]), own[feature])


def _finding(assessment: Assessment, text: str, uses: dict[int, _Use]) -> Finding:
    som, stats = assessment.som, assessment.stats
    features = sorted(uses, key=lambda feature: -uses[feature].times)
    times = np.array([uses[feature].times for feature in features])
    stored = np.full(som.n_features, np.nan)
    stored[features] = [uses[feature].stored for feature in features]
    task = partial(_rows_with, stored)
    rows = assessment.features.numbered().fold(task, assessment.threads, _joined)

    where = name_features(som, features)
    if len(features) > MAX_NAMED:
        where = f"{len(features)} features, such as {where}"
    how_often = "once" if times.sum() == 1 else f"{times.sum():,} times"
    pull = times * (stored - stats.mean)[features] ** 2 * prototypes_of(som).weights[features]
    share = min(sum(pull) / (stats.total_scatter.sum() or 1), 1)
    return Finding(
        "no_data_value",
        (),
        tuple(features),
        severity=_LEAST_SEVERITY + (1 - _LEAST_SEVERITY) * share,
        message=(
            f"The value {text} looks like a code for no data: it stands {how_often} in {where}, "
            "apart from all other values."
        ),
        advice=f"Replace it with NaN, as --missing {text} does, and train again.",
        rows=tuple(rows.tolist()),
        anonymous=f"A value in {where} looks like a code for no data.",
    )
