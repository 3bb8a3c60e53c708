"""Creases, along which a map bends back on itself."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import REPAIR, Finding, leading_features, name_features
from fastsom.analysis.diagnosis.retraining import GAIN, distortion, trained_afresh
from fastsom.analysis.diagnosis.shape import weighted_points
from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.frame import frame_codebook
from fastsom.search.subspace import leading_subspace

# A map has folded where it turns by more than 120 degrees, which has this cosine.
_TURNED = -0.5
# Training rounds a crease off, so the turn is measured over so many units to either side.
_SPAN = 2
# Fewer units than this are a kink, and no crease across a sheet.
_MIN_UNITS = 3
# A crease runs across at least this share of a sheet's shorter side.
_MIN_SHARE_OF_SIDE = 0.3
# A tangent below this share of the mean is rounding, and has no direction.
_NO_DIRECTION = 1e-3
# The prototypes fill as many dimensions as it takes to hold this share of their variance.
_FLAT = 0.98
# Up to so many features, all directions are found faster than the leading few.
_FEW_FEATURES = 16


class Fold(NamedTuple):
    """The units on a map's creases."""

    units: Indices
    per_feature: Floats

    def finding(self, som: Map) -> Finding:
        """Describe it."""
        features = leading_features(self.per_feature)
        message = (
            f"The map bends back on itself at {len(self.units)} of its {som.grid.n_units} units, "
            f"mainly in {name_features(som, features)}. The data are too flat to need that."
        )
        share = len(self.units) / som.grid.n_units
        return Finding("fold", tuple(self.units.tolist()), features, share**0.5, message, REPAIR)


def needless_fold(som: Map, points: Floats, sample: Table, threads: int) -> Fold | None:
    """Return the fold of some points, if a map that is trained afresh does better with less of it.

    Only data that are as flat as the map are tried. Any others make every map fold.
    """
    fold = find_fold(som, points)
    n_axes = sum(side > 1 for side in som.grid.shape)
    if not fold or som.grid.topology != "sheet" or excess_dimensions(som, n_axes, threads):
        return None
    fresh = trained_afresh(som, sample, threads)
    before, after = (distortion(each, sample, threads) for each in (som, fresh))
    is_better = after < (1 - GAIN) * before and count_creased(fresh) < len(fold.units)
    return fold if is_better else None


def count_creased(som: Map) -> int:
    """Count the units on a map's creases."""
    fold = find_fold(som, weighted_points(som))
    return len(fold.units) if fold else 0


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...f,...f->...", a, b))


def _tangent(sheet: Floats, axis: int) -> Floats:
    """Return the step from each unit's one neighbour along an axis to the other, or to itself."""
    last = sheet.shape[axis] - 1
    before, after = np.minimum(np.maximum(np.add.outer([-1, 1], range(last + 1)), 0), last)
    return np.asarray(sheet.take(after, axis) - sheet.take(before, axis))


def find_fold(som: Map, points: Floats) -> Fold | None:
    """Compare the map's orientation on both sides of each unit: its tangent, or tangent plane."""
    sides = tuple(side for side in som.grid.shape if side > 1)
    if som.grid.graph or not sides:
        return None
    sheet = points.reshape(*sides, -1)
    tangents = [_tangent(sheet, axis) for axis in range(len(sides))]
    on_crease = np.zeros(sides, bool)
    per_feature = np.zeros(points.shape[1])
    for axis, tangent in enumerate(tangents):
        span = _SPAN if sides[axis] > 3 * _SPAN else 1
        before, at, after = (
            (slice(None),) * axis + (part,) for part in np.s_[: -2 * span, span:-span, 2 * span :]
        )
        frame = tangents if len(sides) == 2 and som.n_features > 1 else [tangent]
        sizes = np.sqrt(np.maximum(_overlap(frame, frame), 0))
        overlap = _overlap([each[before] for each in frame], [each[after] for each in frame])
        slack = (_NO_DIRECTION * sizes.mean()) ** 2
        is_turned = overlap < _TURNED * sizes[before] * sizes[after] - slack
        on_crease[at] |= is_turned
        for each in tangents:
            per_feature += ((each[before][is_turned] - each[after][is_turned]) ** 2).sum(axis=0)
    units = np.flatnonzero(on_crease)
    fewest = max(_MIN_UNITS, _MIN_SHARE_OF_SIDE * min(sides)) if len(sides) > 1 else 1
    if len(units) < fewest:
        return None
    return Fold(units, per_feature)


def _overlap(first: list[Floats], second: list[Floats]) -> Floats:
    """Return the inner product of two tangents, or of two parallelograms (Binet-Cauchy)."""
    if len(first) == 1:
        return _dot(first[0], second[0])
    (u, v), (other_u, other_v) = first, second
    return _dot(u, other_u) * _dot(v, other_v) - _dot(u, other_v) * _dot(v, other_u)


def excess_dimensions(som: Map, n_axes: int, threads: int) -> int:
    """Return -1, 0 or 1 if the prototypes fill fewer dimensions than the map, as many, or more."""
    framed = frame_codebook(prototypes_of(som), threads)
    if som.n_features <= _FEW_FEATURES:
        variances = np.linalg.eigvalsh(np.einsum("uf,ug->fg", framed.points, framed.points))[::-1]
    else:
        along = leading_subspace(framed, min(n_axes + 2, som.grid.n_units), threads).coordinates
        variances = (along**2).sum(axis=0)
    filled = np.searchsorted(variances.cumsum(), _FLAT * framed.lengths.sum()) + 1
    return int(np.sign(filled - n_axes))
