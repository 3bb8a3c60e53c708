"""Units that hold several populations. Their variance names suspects, and rows confirm them."""

import numpy as np

from fastsom.analysis.diagnosis.finding import (
    MAX_ROWS,
    Finding,
    leading_features,
    name_features,
    name_unit,
)
from fastsom.model.map import encoding_of, prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Array, Floats

# Only the units of most variance are looked into, since each takes a reading of its rows.
_MAX_SUSPECTS = 8
# So many of their values show the populations, and take little memory.
_MAX_VALUES = 2**22
# Fewer rows than this are outliers, and no population.
_SMALLEST_POPULATION = 10
# A feature of fewer distinct values has gaps of its own.
_FEWEST_VALUES = 10
# Populations matter if their distance makes up this share of the whole map's squared error.
_OF_MAP = 0.03
# The gap between two populations covers this share of their distance, to either side of its middle.
_GAP_REACH = 1 / 8


def find_mixed(assessment: Assessment) -> list[Finding]:
    """Report the units whose rows fall into two groups with an empty gap between them."""
    som, stats = assessment.som, assessment.stats
    weights = prototypes_of(som).weights * ~encoding_of(som).is_level
    scatter = (stats.scatter * weights).sum(axis=1)
    least = _OF_MAP * stats.squared_error
    suspects = np.argsort(-scatter, kind="stable")[:_MAX_SUSPECTS]
    most_members = _MAX_VALUES // som.n_features + 2 * _SMALLEST_POPULATION

    units: list[int] = []
    rows: list[int] = []
    amounts = np.zeros(som.n_features)
    for unit in suspects[scatter[suspects] > least].tolist():
        sample = assessment.sample
        members = np.flatnonzero(sample.winners == unit)[:most_members]
        if len(members) < 2 * _SMALLEST_POPULATION:
            continue
        deviations = sample.table.read(members) - stats.centroids[unit]
        points = np.nan_to_num(deviations * np.sqrt(weights))
        is_minor = _smaller_population(points)
        if is_minor is None:
            continue
        gap = points[is_minor].mean(axis=0) - points[~is_minor].mean(axis=0)
        between = gap**2 * is_minor.var() * stats.hits[unit]
        if between.sum() > least:
            units.append(unit)
            rows += sample.rows[members[is_minor]].tolist()
            amounts += between
    return [_finding(assessment, units, rows, amounts)] if units else []


def _finding(assessment: Assessment, units: list[int], rows: list[int], amounts: Floats) -> Finding:
    som = assessment.som
    features = leading_features(amounts)
    others = f" and {len(units) - 1} more hold" if len(units) > 1 else " holds"
    message = (
        f"{name_unit(som, units[0]).capitalize()}{others} several populations, which differ mainly "
        f"in {name_features(som, features)}."
    )
    advice = "Train a larger map, or to a smaller radius, as fastsom.segment(X) does."
    severity = min(float(amounts.sum() / assessment.stats.squared_error), 1)
    listed = tuple(sorted(set(rows))[:MAX_ROWS])
    return Finding("mixed", tuple(sorted(units)), features, severity, message, advice, listed)


def _smaller_population(points: Floats) -> Array | None:
    """Split centred points toward the farthest. If a gap parts them, return the smaller side."""
    axis = points[np.einsum("rf,rf->r", points, points).argmax()]
    if len(np.unique(points[:, np.abs(axis).argmax()])) < _FEWEST_VALUES:
        return None
    along = np.einsum("rf,f->r", points, axis)
    along -= along.mean()
    ordered = np.sort(along)
    low, high = np.split(ordered, [_best_cut(ordered)])
    middle = (low[-1] + high[0]) / 2
    if (np.abs(ordered - middle) < _GAP_REACH * (high.mean() - low.mean())).any():
        return None
    return np.asarray(along > middle if len(low) > len(high) else along <= middle)


def _best_cut(ordered: Floats) -> int:
    """Return how many of some centred values lie below the cut that explains most variance."""
    count = len(ordered)
    below = np.arange(1, count)
    gains = ordered.cumsum()[:-1] ** 2 * count / (below * (count - below))
    is_allowed = np.minimum(below, count - below) >= _SMALLEST_POPULATION
    return int(np.where(is_allowed, gains, -1).argmax()) + 1
