"""Numbers such as -9999 that stand for "no data". One is a feature's extreme, beyond a gap."""

import re
from collections import defaultdict
from functools import partial

import numpy as np

from fastsom.analysis.diagnosis.finding import MAX_ROWS, Finding, name_features
from fastsom.data.table import Table
from fastsom.kernels.extremes import COUNT, EXTREME, NEXT, note_extremes
from fastsom.model.map import encoding_of, prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Array, Floats, Indices, frozen

# Runs of nines, the limits of the integer types, and the fill values of netCDF and GIS files.
_CODE = re.compile(
    r"-?99+(\.9+)?|-9|-?(999+8|888+|777+)|-?3276[78]|6553[45]|-?2\.147484e\+09|-999\.25|"
    r"-?(1e\+[23]\d|9\.96921e\+36|3\.40\d*e\+38|1e\+(0[89]|1\d)|9\.9+e\+\d+)"
)
# A known code lies this many ranges of the other values away from them. Any other value must lie
# the second number away, and be repeated so often.
_CODE_GAP, _ANY_GAP, _REPEATS = 0.75, 20.0, 5
# A sparse table of more values is not made dense for this.
_MAX_SPARSE_VALUES = 2**26


def _ends(piece: Table, threads: int) -> Floats:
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
    ends = table.fold(_ends, assessment.threads, _merged)
    stored = np.array([ends[0, EXTREME], ends[0, NEXT], -ends[1, NEXT], -ends[1, EXTREME]])
    is_varied = (
        np.isfinite(stored).all(axis=0)
        & (stored[1] <= stored[2])
        & (prototypes_of(som).weights > 0)
    )
    stored[:, ~is_varied] = np.nan
    least, low, high, most = encoding_of(som).columns.restored(stored)
    codes: dict[str, dict[int, tuple[int, float]]] = defaultdict(dict)
    for end, (code, gap, rest) in enumerate(
        [(least, low - least, high - low), (most, most - high, high - low)]
    ):
        is_negative = (code < 0) & (low >= 0) & (ends[end, COUNT] > 1)
        for f in np.flatnonzero((rest > 0) & ((gap > _CODE_GAP * rest) | is_negative)).tolist():
            text = f"{code[f]:.7g}"
            count = int(ends[end, COUNT, f])
            if _CODE.fullmatch(text) or (gap[f] > _ANY_GAP * rest[f] and count >= _REPEATS):
                codes[text][f] = count, stored[3 * end, f]
    return [_finding(assessment, text, places) for text, places in codes.items()]


def _finding(assessment: Assessment, text: str, places: dict[int, tuple[int, float]]) -> Finding:
    som = assessment.som
    features = sorted(places, key=lambda f: -places[f][0])
    values = np.full(som.n_features, np.nan)
    values[features] = [places[f][1] for f in features]
    rows = assessment.features.numbered().fold(
        partial(_rows_with, values), assessment.threads, _joined
    )
    count = sum(count for count, _ in places.values())
    n_columns = len(features)
    where = (
        name_features(som, features)
        if n_columns <= 3
        else f"{n_columns} features, such as {name_features(som, features)}"
    )
    message = (
        f"The value {text} looks like a code for no data: it stands "
        f"{'once' if count == 1 else f'{count:,} times'} in {where}, apart from all other values."
    )
    advice = f"Replace it with NaN, as --missing {text} does, and train again."
    stats = assessment.stats
    pull = [
        places[f][0] * (values[f] - stats.mean[f]) ** 2 * prototypes_of(som).weights[f]
        for f in features
    ]
    share = min(sum(pull) / (stats.total_scatter.sum() or 1), 1)
    return Finding(
        "no_data_value",
        (),
        tuple(features),
        0.2 + 0.8 * share,
        message,
        advice,
        tuple(rows.tolist()),
        anonymous=f"A value in {where} looks like a code for no data.",
    )
