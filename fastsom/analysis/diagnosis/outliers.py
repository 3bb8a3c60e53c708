"""A few samples far from all others. The statistics name suspects, and their rows confirm them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import Finding, name_features, name_unit
from fastsom.analysis.diagnosis.shape import quantile
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.runtime.arrays import Array, Floats, Indices, even_fractions
from fastsom.search.stats import VoronoiStats

# In one feature, an outlier lies this many of the usual distances within a unit away. Narrow
# data have tiny units, so it is also this many of the feature's sds.
_FAR, _FAR_IN_ALL = 7.0, 1.5
# A unit of a few samples is itself an outlier at this many times the extent of all other units.
_FAR_UNIT = 3.0
# "A few" samples are at most the first number, or this share of all up to the last.
_FEW, _FEW_OF_ALL, _NEVER_FEW = 5, 0.001, 1000
# Of a unit's samples, so many are kept from each end, and about as many from all over.
_KEPT = 2 * _NEVER_FEW
_GAP = 2.5
_MAX_SUSPECTS = 8
_VALUES_AT_ONCE = 2**20


class _Suspect(NamedTuple):
    feature: int
    middle: float | None  #: the usual value, if the unit's own samples cannot give it
    size: float  #: roughly, the unit's number of samples


class _Members(NamedTuple):
    """Samples of a suspect unit: the extremes in its feature, and an even share for the median."""

    rows: Indices
    values: Floats
    is_drawn: Array

    def trimmed(self) -> "_Members":
        kept = self.is_drawn.copy()
        order = np.argsort(self.values, kind="stable")
        kept[order[:_KEPT]] = kept[order[-_KEPT:]] = True
        return _Members(self.rows[kept], self.values[kept], self.is_drawn[kept])


def find_outliers(som: Map, table: Table, stats: VoronoiStats, threads: int) -> list[Finding]:
    """Report a few samples far from the rest of their unit, or so far out that they own a unit."""
    weights = prototypes_of(som).weights * ~encoding_of(som).is_level
    units = np.flatnonzero(stats.hits)
    mean_weight = 1 if table.weights is None else stats.hits.sum() / table.n_rows
    scatter, sizes = stats.scatter[units] * (weights / mean_weight), stats.hits[units] / mean_weight
    # The usual variance within a unit leaves out the units that outliers could be in.
    per_unit = scatter.sum(axis=1)
    rest = per_unit.argsort()[: max(len(units) - _MAX_SUSPECTS, (len(units) + 1) // 2)]
    usual = float(per_unit[rest].sum() / max(sizes[rest].sum() - len(rest), 1))
    few = min(max(_FEW, _FEW_OF_ALL * sizes.sum()), _NEVER_FEW)

    excess = scatter.max(axis=1) - usual * sizes
    suspects = {
        int(units[i]): _Suspect(int(scatter[i].argmax()), None, sizes[i])
        for i in (-excess).argsort()[:_MAX_SUSPECTS]
        if excess[i] > _FAR**2 * usual / 2 > 0
    }
    centroids = np.where(stats.counts > 0, stats.centroids, prototypes_of(som).codebook)[units]
    for i, suspect in _lone_units(centroids, sizes, weights, usual, few).items():
        suspects[int(units[i])] = suspect
    if not suspects:
        return []
    members = table.numbered().fold(partial(_members, som, suspects), threads, _merge)
    n = float(sizes.sum())
    variances = stats.sds**2 * weights
    findings = (
        _confirm(som, table, some, unit, suspect, (usual, variances[suspect.feature]), few, n)
        for some, (unit, suspect) in zip(members, suspects.items(), strict=True)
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
        i: _Suspect(int(gaps[i].argmax()), float(middle[gaps[i].argmax()]), sizes[i])
        for i in ranked[-_MAX_SUSPECTS:]
        if sizes[i] <= few and widest[i] > _FAR_UNIT**2 * extent > 0
    }


def _members(som: Map, suspects: dict[int, _Suspect], piece: Table, threads: int) -> list[_Members]:
    winners = searcher_of(som, threads).winners(piece)
    found = []
    candidates = np.flatnonzero(np.isin(winners, list(suspects), kind="table"))
    if piece.weights is not None:
        candidates = candidates[piece.weights[candidates] > 0]
    for unit, suspect in suspects.items():
        rows = candidates[winners[candidates] == unit]
        parts = np.array_split(rows, len(rows) * piece.n_features // _VALUES_AT_ONCE + 1)
        values = np.concatenate(
            [piece.read(part)[:, suspect.feature].astype(float) for part in parts]
        )
        rows = piece.first_row + rows[~np.isnan(values)]
        values = values[~np.isnan(values)]
        is_drawn = even_fractions(rows) * suspect.size < _KEPT
        found.append(_Members(rows, values, is_drawn).trimmed())
    return found


def _merge(first: list[_Members], second: list[_Members]) -> list[_Members]:
    return [
        _Members(*map(np.concatenate, zip(*both, strict=True))).trimmed()
        for both in zip(first, second, strict=True)
    ]


def _confirm(
    som: Map,
    table: Table,
    members: _Members,
    unit: int,
    suspect: _Suspect,
    variances: tuple[float, float],
    few: float,
    n: float,
) -> Finding | None:
    (rows, values, is_drawn) = members
    (feature, middle, _) = suspect
    usual, overall = variances
    if middle is None:
        # The prototype has a vote, which tells the outlier from the other of two samples.
        middle = quantile(
            np.append(values[is_drawn], prototypes_of(som).codebook[unit, feature]), 0.5
        )
    squares = (values - middle) ** 2 * prototypes_of(som).weights[feature]
    is_far = squares > max(_FAR**2 * usual, _FAR_IN_ALL**2 * overall, squares.max(initial=0) / 10)
    count = np.count_nonzero(is_far)
    amount = float(squares[is_far].sum())
    # The thin end of a tail is no outlier: there must be a gap before it, wider than the rest.
    if not 0 < count <= few or squares[is_far].min() < _GAP**2 * squares[~is_far].max(initial=0):
        return None
    worst = squares.argmax()
    others = f", with {count - 1} more" if count > 1 else ""
    name = table.origin.row_names(rows[[worst]])[0]
    pair = np.tile(prototypes_of(som).codebook[unit], (2, 1))
    pair[:, feature] = values[worst], middle
    value, middle = (encoding_of(som).columns.restored(pair))[:, feature]
    column = name_features(som, [feature])
    place = name_unit(som, unit)
    message = (
        f"Row {name} lies far out{others}: its {column} is {value:.6g}, against a usual "
        f"{middle:.6g}. That dominates {place}."
    )
    anonymous = f"One row or a few lie far out in {column}."
    advice = "Correct such rows, or leave them out with a sample_weight of 0, and train again."
    severity = amount / (amount + usual * n)
    far = tuple(np.sort(rows[is_far]).tolist())
    return Finding("outlier", (unit,), (feature,), severity, message, advice, far, anonymous)
