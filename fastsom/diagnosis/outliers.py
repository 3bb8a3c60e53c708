"""A few samples far from all others. The statistics name suspects, and their rows confirm them."""

from typing import NamedTuple

import numpy as np

from fastsom import model
from fastsom.data.stats import VoronoiStats
from fastsom.data.table import Table
from fastsom.diagnosis.finding import Finding, name_unit
from fastsom.diagnosis.shape import quantile
from fastsom.model import Map
from fastsom.runtime.arrays import Floats, Indices

# In one feature, an outlier lies this many of the usual distances within a unit away.
_FAR = 7.0
# A unit of a few samples is itself an outlier at this many times the extent of all other units.
_FAR_UNIT = 3.0
# "A few" samples are at most this many, or this share of all.
_FEW, _FEW_OF_ALL = 5, 0.001
_GAP = 2.5
_MAX_SUSPECTS = 8
_ROWS_AT_ONCE = 4096


class _Suspect(NamedTuple):
    feature: int
    middle: float | None  #: the usual value, if the unit's own samples cannot give it


def find_outliers(som: Map, table: Table, winners: Indices, stats: VoronoiStats) -> list[Finding]:
    """Report a few samples far from the rest of their unit, or so far out that they own a unit."""
    weights, units = model.prototypes(som).weights, np.flatnonzero(stats.hits)
    mean_weight = stats.hits.sum() / np.count_nonzero(winners >= 0)
    scatter, sizes = stats.scatter[units] * (weights / mean_weight), stats.hits[units] / mean_weight
    # The usual variance within a unit leaves out the units that outliers could be in.
    per_unit = scatter.sum(axis=1)
    rest = per_unit.argsort()[: max(len(units) - _MAX_SUSPECTS, (len(units) + 1) // 2)]
    usual = float(per_unit[rest].sum() / max(sizes[rest].sum() - len(rest), 1))
    few = max(_FEW, _FEW_OF_ALL * sizes.sum())

    excess = scatter.max(axis=1) - usual * sizes
    suspects = {
        int(units[i]): _Suspect(int(scatter[i].argmax()), None)
        for i in (-excess).argsort()[:_MAX_SUSPECTS]
        if excess[i] > _FAR**2 * usual / 2 > 0
    }
    centroids = np.where(stats.counts > 0, stats.centroids, som.codebook)[units]
    for i, suspect in _lone_units(centroids, sizes, weights, usual, few).items():
        suspects[int(units[i])] = suspect
    findings = (
        _confirm(som, table, np.flatnonzero(winners == unit), unit, suspect, usual, few)
        for unit, suspect in suspects.items()
    )
    return [finding for finding in findings if finding]


def _lone_units(
    centroids: Floats, sizes: Floats, weights: Floats, usual: float, few: float
) -> dict[int, _Suspect]:
    middle = np.partition(centroids, len(sizes) // 2, axis=0)[len(sizes) // 2]
    gaps = (centroids - middle) ** 2 * weights
    widest = gaps.max(axis=1)
    ranked = widest.argsort()
    bulk = ranked[sizes[ranked].cumsum() <= sizes.sum() - 2 * few]
    extent = gaps.sum(axis=1)[bulk].max() + usual if len(bulk) else np.inf
    return {
        i: _Suspect(int(gaps[i].argmax()), float(middle[gaps[i].argmax()]))
        for i in ranked[-_MAX_SUSPECTS:]
        if sizes[i] <= few and widest[i] > _FAR_UNIT**2 * extent > 0
    }


def _confirm(
    som: Map, table: Table, rows: Indices, unit: int, suspect: _Suspect, usual: float, few: float
) -> Finding | None:
    feature, middle = suspect
    rows = rows if table.weights is None else rows[table.weights[rows] > 0]
    starts = range(0, len(rows), _ROWS_AT_ONCE)
    parts = [table.read(rows[i : i + _ROWS_AT_ONCE])[:, feature].astype(np.float64) for i in starts]
    values = np.concatenate(parts)
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    if middle is None:
        # The prototype has a vote, which tells the outlier from the other of two samples.
        middle = quantile(np.append(values, som.codebook[unit, feature]), 0.5)
    squares = (values - middle) ** 2 * model.prototypes(som).weights[feature]
    is_far = squares > max(_FAR**2 * usual, squares.max(initial=0) / 10)
    count, amount = np.count_nonzero(is_far), float(squares[is_far].sum())
    # The thin end of a tail is no outlier: there must be a gap before it, wider than the rest.
    if not 0 < count <= few or squares[is_far].min() < _GAP**2 * squares[~is_far].max(initial=0):
        return None
    worst = squares.argmax()
    others = f", with {count - 1} more" if count > 1 else ""
    message = (
        f"Row {rows[worst]} lies far out{others}: its {model.feature_label(som, feature)} is "
        f"{values[worst]:.6g}, against a usual {middle:.6g}. That dominates {name_unit(som, unit)}."
    )
    severity = amount / (amount + usual * table.n_rows)
    return Finding("outlier", (unit,), (feature,), severity, message)
