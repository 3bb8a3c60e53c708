"""A few samples far from all others. The statistics name suspects, and their rows confirm them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import Finding, name_features, name_unit
from fastsom.analysis.diagnosis.shape import quantile
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Array, Floats, Indices, even_fractions

# An outlier lies this many of the usual distances within a unit away, in one feature.
_FAR = 7.0
# Narrow data have tiny units, so it must also lie this many of the feature's own sds away.
_FAR_IN_SDS = 1.5
# Samples count with the farthest if their squared distance is at least this share of its.
_WITH_FARTHEST = 0.1
# The thin end of a tail is no outlier: those lie this many times as far out as all the rest.
_GAP = 2.5
# Outliers may win a unit for themselves. It then lies this many times the others' extent away.
_FAR_UNIT = 3.0
# More samples than this are a population, and no outliers.
_FEW = 5
# In a large table, this share of the samples may still be outliers.
_FEW_OF_ALL = 0.001
# More than this many never are, which bounds the memory.
_NEVER_FEW = 1000
# Of a unit's samples, so many are kept from each end, and about as many from all over.
_KEPT = 2 * _NEVER_FEW
# Only the worst units are looked into, since the rows of each are held.
_MAX_SUSPECTS = 8
# Their rows are read in blocks of so many values, of which one feature is kept.
_VALUES_AT_ONCE = 2**20


class _Norms(NamedTuple):
    """What is usual in a table. Rows count as their weight over the mean weight."""

    n_rows: float
    few: float  #: the most rows that can be outliers together
    within: float  #: the variance within a unit, summed over the features
    variances: Floats  #: of all rows, per feature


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
        order = np.argsort(self.values, kind="stable")
        kept = self.is_drawn.copy()
        kept[order[:_KEPT]] = kept[order[-_KEPT:]] = True
        return _Members(self.rows[kept], self.values[kept], self.is_drawn[kept])


def find_outliers(assessment: Assessment) -> list[Finding]:
    """Report a few samples far from the rest of their unit, or so far out that they own a unit."""
    suspects, norms = _suspects(assessment)
    if not suspects:
        return []
    task = partial(_members, assessment.som, suspects)
    members = assessment.table.numbered().fold(task, assessment.threads, _merge)
    findings = (
        _confirmed(assessment, norms, unit, suspect, own)
        for (unit, suspect), own in zip(suspects.items(), members, strict=True)
    )
    return [finding for finding in findings if finding]


def _suspects(assessment: Assessment) -> tuple[dict[int, _Suspect], _Norms]:
    """Name units by their statistics: those of much scatter in a feature, and lone ones."""
    som, stats, table = assessment.som, assessment.stats, assessment.table
    weights = prototypes_of(som).weights * ~encoding_of(som).is_level
    units = np.flatnonzero(stats.hits)
    mean_weight = 1 if table.weights is None else stats.hits.sum() / table.n_rows
    scatter = stats.scatter[units] * (weights / mean_weight)
    sizes = stats.hits[units] / mean_weight
    norms = _Norms(
        n_rows=float(sizes.sum()),
        few=min(max(_FEW, _FEW_OF_ALL * sizes.sum()), _NEVER_FEW),
        within=_usual_variance(scatter.sum(axis=1), sizes),
        variances=stats.sds**2 * weights,
    )
    # One far sample of two adds half of its squared distance to the scatter.
    excess = scatter.max(axis=1) - norms.within * sizes
    suspects = {
        int(units[i]): _Suspect(int(scatter[i].argmax()), None, sizes[i])
        for i in (-excess).argsort()[:_MAX_SUSPECTS]
        if excess[i] > _FAR**2 * norms.within / 2 > 0
    }
    centroids = np.where(stats.counts > 0, stats.centroids, prototypes_of(som).codebook)[units]
    for i, suspect in _lone_units(centroids, sizes, weights, norms).items():
        suspects[int(units[i])] = suspect
    return suspects, norms


def _usual_variance(scatter: Floats, sizes: Floats) -> float:
    """Pool the variance within the units, but for those that outliers could be in."""
    n_pooled = max(len(sizes) - _MAX_SUSPECTS, (len(sizes) + 1) // 2)
    pooled = scatter.argsort()[:n_pooled]
    return float(scatter[pooled].sum() / max(sizes[pooled].sum() - n_pooled, 1))


def _lone_units(
    centroids: Floats, sizes: Floats, weights: Floats, norms: _Norms
) -> dict[int, _Suspect]:
    middle = np.partition(centroids, len(sizes) // 2, axis=0)[len(sizes) // 2]
    gaps = (centroids - middle) ** 2 * weights
    widest = gaps.max(axis=1)
    ranked = widest.argsort()
    bulk = ranked[sizes[ranked].cumsum() <= norms.n_rows - 2 * norms.few]
    extent = gaps.sum(axis=1)[bulk].max() + norms.within if len(bulk) else np.inf
    return {
        i: _Suspect(int(gaps[i].argmax()), float(middle[gaps[i].argmax()]), sizes[i])
        for i in ranked[-_MAX_SUSPECTS:]
        if sizes[i] <= norms.few and widest[i] > _FAR_UNIT**2 * extent > 0
    }


def _members(som: Map, suspects: dict[int, _Suspect], piece: Table, threads: int) -> list[_Members]:
    winners = searcher_of(som, threads).winners(piece)
    candidates = np.flatnonzero(np.isin(winners, list(suspects), kind="table"))
    if piece.weights is not None:
        candidates = candidates[piece.weights[candidates] > 0]
    members = []
    for unit, suspect in suspects.items():
        rows = candidates[winners[candidates] == unit]
        blocks = np.array_split(rows, len(rows) * piece.n_features // _VALUES_AT_ONCE + 1)
        values = np.concatenate([piece.read(b)[:, suspect.feature].astype(float) for b in blocks])
        is_observed = ~np.isnan(values)
        rows = piece.first_row + rows[is_observed]
        is_drawn = even_fractions(rows) * suspect.size < _KEPT
        members.append(_Members(rows, values[is_observed], is_drawn).trimmed())
    return members


def _merge(first: list[_Members], second: list[_Members]) -> list[_Members]:
    return [
        _Members(*map(np.concatenate, zip(*both, strict=True))).trimmed()
        for both in zip(first, second, strict=True)
    ]


def _confirmed(
    assessment: Assessment, norms: _Norms, unit: int, suspect: _Suspect, members: _Members
) -> Finding | None:
    """Return the finding, if a few of a unit's rows lie far out beyond a gap."""
    som, feature, middle = assessment.som, suspect.feature, suspect.middle
    prototype = prototypes_of(som).codebook[unit]
    if middle is None:
        # The prototype has a vote, which tells the outlier from the other of two samples.
        middle = quantile(np.append(members.values[members.is_drawn], prototype[feature]), 0.5)
    squares = (members.values - middle) ** 2 * prototypes_of(som).weights[feature]
    threshold = max(
        _FAR**2 * norms.within,
        _FAR_IN_SDS**2 * norms.variances[feature],
        _WITH_FARTHEST * squares.max(initial=0),
    )
    is_far = squares > threshold
    count = np.count_nonzero(is_far)
    if not 0 < count <= norms.few:
        return None
    if squares[is_far].min() < _GAP**2 * squares[~is_far].max(initial=0):
        return None

    worst = squares.argmax()
    pair = np.tile(prototype, (2, 1))
    pair[:, feature] = members.values[worst], middle
    value, usual = encoding_of(som).columns.restored(pair)[:, feature]
    name = assessment.table.origin.row_names(members.rows[[worst]])[0]
    others = f", with {count - 1} more" if count > 1 else ""
    column = name_features(som, [feature])
    amount = float(squares[is_far].sum())
    return Finding(
        "outlier",
        (unit,),
        (feature,),
        severity=amount / (amount + norms.within * norms.n_rows),
        message=(
            f"Row {name} lies far out{others}: its {column} is {value:.6g}, against a usual "
            f"{usual:.6g}. That dominates {name_unit(som, unit)}."
        ),
        advice="Correct such rows, or leave them out with a sample_weight of 0, and train again.",
        rows=tuple(np.sort(members.rows[is_far]).tolist()),
        anonymous=f"One row or a few lie far out in {column}.",
    )
