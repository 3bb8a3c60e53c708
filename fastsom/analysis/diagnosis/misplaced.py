"""Single units that belong elsewhere (the paper's Fig. 4)."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import (
    REPAIR,
    Finding,
    leading_features,
    name_features,
    name_unit,
)
from fastsom.analysis.diagnosis.shape import REACH, LocalShape, quantile
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats

# On a rough map all units lie off their planes, so a suspect has this many times the usual misfit.
_SUSPECT_TIMES_USUAL = 4.0
# The usual misfit is the one at this quantile, which a few faults do not move.
_USUAL_MISFIT = 0.8
# A sound map has some suspects, so each needs proof: a partner with which an exchange helps both,
# and leaves at most this share of their squared residuals.
_LEFT_AFTER_SWAP = 0.2
# Near units are part of each other's planes, and a crumpled map has many pairs that would gain.
_NEAR_TIMES_THRESHOLD = 3.0
# Each try compares a suspect with all units, so the search gives up after so many in vain.
_MAX_FAILURES = 4
# A map with more faults than this is disordered as a whole.
_MAX_FAULTS = 64
# Without a partner as proof, it takes this misfit.
_ALONE = 4.0
# In a tight cluster any unit has a large misfit, so a stray has this many times the usual residual.
_ALONE_TIMES_USUAL = 12.0
# The usual residual is the one at this quantile, where the units between clusters lie.
_USUAL_RESIDUAL = 0.9
# Below this radius units follow their own rows, and the map is rough.
_ROUGH_RADIUS = 0.4
# On such a map, a stray needs so many times the misfit.
_ROUGH_TIMES = 4.0


class Misplaced(NamedTuple):
    """Two units that are swapped, or one that does not fit."""

    units: tuple[int, ...]
    severity: float
    per_feature: Floats

    def finding(self, som: Map) -> Finding:
        """Describe it."""
        features = leading_features(self.per_feature)
        names = [name_unit(som, unit) for unit in self.units]
        mainly = name_features(som, features)
        if len(names) == 2:
            message = f"The prototypes of {names[0]} and {names[1]} belong in each other's place"
        else:
            message = f"The prototype of {names[0]} does not belong among its neighbors"
        message += f", mainly in {mainly}."
        return Finding("misplaced", self.units, features, self.severity, message, REPAIR)


def _squares(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("uf,uf->u", vectors, vectors))


def find_swaps(grid: Grid, points: Floats, shape: LocalShape) -> list[Misplaced]:
    """Return pairs of units that would each fit the other's plane far better than its own."""
    scores = shape.misfit.copy()
    swaps: list[Misplaced] = []
    threshold = _SUSPECT_TIMES_USUAL * quantile(scores, _USUAL_MISFIT)
    if scores.max() <= threshold:
        return swaps
    errors = _squares(shape.residual)
    expected = points - shape.residual
    is_free = np.ones(len(points), bool)
    failures = 0
    while failures < _MAX_FAILURES and len(swaps) < _MAX_FAULTS:
        unit = int(scores.argmax())
        if scores[unit] <= threshold:
            break
        scores[unit] = 0
        # How each unit would fit in this one's place, and this one in each unit's.
        here = _squares(points - expected[unit])
        there = _squares(expected - points[unit])
        partner = int(np.argmax(np.where(is_free, errors - here - there, -np.inf)))
        before = errors[[unit, partner]]
        after = np.array([here[partner], there[partner]])
        is_proven = after.sum() < _LEFT_AFTER_SWAP * before.sum() and all(after < before)
        if is_proven and grid.squared_distances(np.array(unit), np.array(partner)) < REACH**2:
            is_proven = shape.misfit[unit] > _NEAR_TIMES_THRESHOLD * threshold
        if is_proven:
            pair = min(unit, partner), max(unit, partner)
            severity = float(1 - after.sum() / before.sum())
            swaps.append(Misplaced(pair, severity, (points[unit] - points[partner]) ** 2))
            is_free[[unit, partner]] = False
            scores[partner] = 0
        else:
            failures += 1
    return swaps


def find_strays(grid: Grid, shape: LocalShape, radius: float) -> list[Misplaced]:
    """Return the units that lie far off their plane, and farther than any of their neighbours."""
    scores = shape.misfit
    threshold = _ALONE * _ROUGH_TIMES if radius < _ROUGH_RADIUS else _ALONE
    suspects = np.flatnonzero(scores > threshold)
    errors = _squares(shape.residual)
    suspects = suspects[errors[suspects] > _ALONE_TIMES_USUAL * quantile(errors, _USUAL_RESIDUAL)]
    suspects = suspects[np.argsort(-errors[suspects], kind="stable")[:_MAX_FAULTS]]
    is_near = grid.squared_distances(suspects[:, None], suspects) < REACH**2
    return [
        Misplaced((int(unit),), float(scores[unit] / (1 + scores[unit])), shape.residual[unit] ** 2)
        for unit in suspects[~np.tril(is_near, -1).any(axis=1)]
    ]
