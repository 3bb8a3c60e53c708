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

_MAX_SUSPECTS, _FEWEST_ROWS, _SMALLEST_SHARE = 8, 10, 0.05
# Two populations lie this many of their own sds apart. The distance between them makes up the
# second share of the unit's variance, and the third of the whole map's squared error.
_APART, _OF_UNIT, _OF_MAP = 6.0, 0.3, 0.03


def find_mixed(assessment: Assessment) -> list[Finding]:
    """Report the units whose rows fall into groups with a wide gap between them."""
    som = assessment.som
    stats = assessment.stats
    weights = prototypes_of(assessment.som).weights * ~encoding_of(assessment.som).is_level
    scatter = (stats.scatter * weights).sum(axis=1)
    whole = stats.squared_error
    units = []
    rows = []
    amounts = np.zeros(som.n_features)
    for unit in np.argsort(-scatter, kind="stable")[:_MAX_SUSPECTS].tolist():
        table, winners, positions = assessment.sample
        members = np.flatnonzero(winners == unit)[: 2**22 // som.n_features + 2 * _FEWEST_ROWS]
        if scatter[unit] <= _OF_MAP * whole or len(members) < 2 * _FEWEST_ROWS:
            continue
        points = np.nan_to_num((table.read(members) - stats.centroids[unit]) * np.sqrt(weights))
        is_minor = _two_populations(points)
        if is_minor is None:
            continue
        between = (
            points[is_minor].mean(axis=0) - points[~is_minor].mean(axis=0)
        ) ** 2 * is_minor.var()
        if (
            between.sum() > _OF_UNIT * points.var(axis=0).sum()
            and between.sum() * stats.hits[unit] > _OF_MAP * whole
        ):
            units.append(unit)
            rows += positions[members[is_minor]].tolist()
            amounts += between * stats.hits[unit]
    if not units:
        return []
    features = leading_features(amounts)
    others = f" and {len(units) - 1} more hold" if len(units) > 1 else " holds"
    message = (
        f"{name_unit(som, units[0]).capitalize()}{others} several populations, which differ mainly "
        f"in {name_features(som, features)}."
    )
    advice = "Train a larger map, or to a smaller radius, as fastsom.segment(X) does."
    severity = min(float(amounts.sum() / whole), 1)
    listed = tuple(sorted(set(rows))[:MAX_ROWS])
    return [Finding("mixed", tuple(sorted(units)), features, severity, message, advice, listed)]


def _two_populations(points: Floats) -> Array | None:
    """Split centred points at the best place along their main axis. Return the smaller side."""
    axis = points[np.einsum("rf,rf->r", points, points).argsort()[-len(points) // 20 - 1]]
    for _ in range(6):
        axis = np.einsum("r,rf->f", np.einsum("rf,f->r", points, axis), points)
        axis /= np.abs(axis).max() or 1
    along = np.einsum("rf,f->r", points, axis)
    ordered = np.sort(along - along.mean())
    n = len(along)
    sizes = np.arange(1, n)
    sums = ordered.cumsum()[:-1]
    least = max(_FEWEST_ROWS, _SMALLEST_SHARE * n)
    gains = np.where(np.minimum(sizes, n - sizes) >= least, sums**2 * n / (sizes * (n - sizes)), 0)
    cut = int(gains.argmax()) + 1
    low, high = ordered[:cut], ordered[cut:]
    # A feature of a few distinct values has gaps too, but no spread between them.
    main = points[:, np.abs(axis).argmax()]
    if not gains.any() or len(np.unique(main)) < _FEWEST_ROWS:
        return None
    middle = (low[-1] + high[0]) / 2
    quarter = (high.mean() - low.mean()) / 8
    is_empty = np.count_nonzero(np.abs(ordered - middle) < quarter) <= 0.02 * min(cut, n - cut)
    if not is_empty and high.mean() - low.mean() < _APART * np.sqrt((low.var() + high.var()) / 2):
        return None
    is_high = along - along.mean() > middle
    return np.asarray(is_high if 2 * cut > n else ~is_high)
