"""Faults of the data that spoil a map: outliers, and one feature that drowns the others."""

import numpy as np

from fastsom import model
from fastsom.data.stats import VoronoiStats
from fastsom.data.table import Table
from fastsom.decomposition import Decomposition
from fastsom.diagnosis.finding import Finding, name_unit
from fastsom.model import Map
from fastsom.runtime.arrays import Indices

_DOMINANT = 0.9
# An outlier lies this many of the usual distances within a unit away, in one feature.
_FAR = 6.0
# "A few" samples are at most this many, or this share of all.
_FEW, _FEW_OF_ALL = 5, 0.001
_MAX_SUSPECTS = 8


def find_dominant_feature(d: Decomposition) -> list[Finding]:
    """Report a feature that holds nearly all of both the distortion and the data's variance."""
    per_feature, variances = d.per_feature, d.data_scatter
    feature, total = int(per_feature.argmax()), per_feature.sum()
    share = float(per_feature[feature] / total) if total else 0.0
    is_alone = np.count_nonzero(variances) < 2
    if is_alone or min(share, variances[feature] / variances.sum()) < _DOMINANT:
        return []
    message = (
        f"The map all but ignores the other features, because {model.feature_label(d.som, feature)} "
        f"holds {share:.1%} of the distortion. Unless that is intended, scale the features or train "
        'with feature_weights="standardize".'
    )
    return [Finding("dominant_feature", (), (feature,), share, message)]


def find_outliers(som: Map, table: Table, winners: Indices, stats: VoronoiStats) -> list[Finding]:
    """Report a few samples far from the rest of their unit, or so far out that they own a unit."""
    weights, counts = model.prototypes(som).weights, stats.counts
    occupied = np.flatnonzero(stats.hits)
    # Weights count in proportion, so that the mean sample has weight 1.
    unit_weight = stats.hits.sum() / np.count_nonzero(winners >= 0)
    scatter = stats.scatter[occupied] * (weights / unit_weight)
    per_unit, sizes = scatter.sum(axis=1), stats.hits[occupied] / unit_weight
    # The usual variance within a unit leaves out the units that outliers could be in.
    rest = np.argsort(per_unit)[: max(len(occupied) - _MAX_SUSPECTS, (len(occupied) + 1) // 2)]
    usual = per_unit[rest].sum() / max(sizes[rest].sum() - len(rest), 1)
    few = max(_FEW, _FEW_OF_ALL * sizes.sum())

    excess = scatter.max(axis=1) - usual * sizes
    suspects = {}
    for i in np.argsort(-excess)[:_MAX_SUSPECTS]:
        if excess[i] > _FAR**2 * usual / 2 > 0:
            suspects[int(occupied[i])] = int(scatter[i].argmax()), None
    is_small = sizes <= few
    if is_small.any() and sizes[is_small].sum() < sizes.sum():
        centroids = np.where(
            counts[occupied] > 0, stats.centroids[occupied], som.codebook[occupied]
        )
        middle = np.median(centroids, axis=0)
        gaps = (centroids - middle) ** 2 * weights
        ranked = np.argsort(gaps.max(axis=1))
        bulk = ranked[np.cumsum(sizes[ranked]) <= sizes.sum() - 2 * few]
        edge = gaps[bulk].sum(axis=1).max(initial=0) + usual
        for i in ranked[::-1][:_MAX_SUSPECTS]:
            if is_small[i] and gaps[i].max() > _FAR**2 / 4 * edge > 0:
                feature = int(gaps[i].argmax())
                suspects[int(occupied[i])] = feature, middle[feature]
    findings = (
        _confirm(som, table, np.flatnonzero(winners == unit), unit, *suspect, usual, few)
        for unit, suspect in suspects.items()
    )
    return [finding for finding in findings if finding]


def _confirm(
    som: Map,
    table: Table,
    rows: Indices,
    unit: int,
    feature: int,
    middle: float | None,
    usual: float,
    few: float,
) -> Finding | None:
    """Look at a suspect unit's own samples, about the data's `middle` or else their own median."""
    rows = rows if table.weights is None else rows[table.weights[rows] > 0]
    values = np.concatenate(
        [table.read(part)[:, feature] for part in np.array_split(rows, len(rows) // 4096 + 1)]
    ).astype(np.float64)
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    if middle is None:
        # The prototype has a vote, which tells the outlier from the other of two samples.
        middle = float(np.median(np.append(values, som.codebook[unit, feature])))
    squares = (values - middle) ** 2 * model.prototypes(som).weights[feature]
    far = np.flatnonzero(squares > max(_FAR**2 * usual, squares.max(initial=0) / 10))
    amount = squares[far].sum()
    if not 0 < len(far) <= few or amount < squares.sum() / 2:
        return None
    worst = far[squares[far].argmax()]
    others = f" (as do {len(far) - 1} more)" if len(far) > 1 else ""
    message = (
        f"Row {rows[worst]} lies far out{others}: its {model.feature_label(som, feature)} is "
        f"{values[worst]:.6g}, against a usual {middle:.6g}. That dominates {name_unit(som, unit)}."
    )
    return Finding(
        "outlier", (unit,), (feature,), amount / (amount + usual * table.n_rows), message
    )
