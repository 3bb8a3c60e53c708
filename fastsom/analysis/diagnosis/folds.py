"""Creases, along which a map bends back on itself."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import REPAIR, Finding, leading_features, name_features
from fastsom.model.map import Map, prototypes_of
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.frame import frame_codebook
from fastsom.search.subspace import leading_subspace

# A unit is on a crease if the map turns by more than 120 degrees within two units of it.
_TURNED, _SPAN = -0.5, 2
# A crease across a sheet has at least this many units, and this share of its shorter side.
_MIN_UNITS, _MIN_SHARE_OF_SIDE = 3, 0.3
# The prototypes fill as many dimensions as it takes to hold this share of their variance.
_FLAT = 0.98
_FEW_FEATURES = 16


class Fold(NamedTuple):
    """The units on a map's creases."""

    units: Indices
    per_feature: Floats
    excess: int  #: the sign of the data's dimensions minus the map's

    def is_needless(self, som: Map) -> bool:
        """Tell whether a map without the fold could fit the data."""
        return self.excess == 0 and som.grid.topology == "sheet"

    def finding(self, som: Map) -> Finding:
        """Describe it."""
        features = leading_features(self.per_feature)
        message = (
            f"The map bends back on itself at {len(self.units)} of its {som.grid.n_units} units, "
            f"mainly in {name_features(som, features)}. "
        )
        share = len(self.units) / som.grid.n_units
        if self.is_needless(som):
            message += "The data are flat enough to do without that."
        elif self.excess < 0:
            message += "That is normal, because the data have fewer dimensions than the map."
        elif som.grid.topology != "sheet":
            message += "That is normal for a map whose edges are joined, unless the data loop too."
        else:
            message += "That is normal, because the data have more dimensions than the map."
        severity = share**0.5 if self.is_needless(som) else share / 10
        advice = (
            REPAIR
            if self.is_needless(som)
            else "Nothing need be done; fastsom.tune(X) tries other grids."
        )
        return Finding("fold", tuple(self.units.tolist()), features, severity, message, advice)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...f,...f->...", a, b))


def _tangent(sheet: Floats, axis: int) -> Floats:
    """Return the step from each unit's one neighbour along an axis to the other, or to itself."""
    last = sheet.shape[axis] - 1
    before, after = np.minimum(np.maximum(np.add.outer([-1, 1], range(last + 1)), 0), last)
    return np.asarray(sheet.take(after, axis) - sheet.take(before, axis))


def find_fold(som: Map, points: Floats, threads: int) -> Fold | None:
    """Compare the map's orientation on both sides of each unit: its tangent, or tangent plane."""
    sides = tuple(side for side in som.grid.shape if side > 1)
    if som.grid.graph or not sides:
        return None
    sheet = points.reshape(*sides, -1)
    tangents = [_tangent(sheet, axis) for axis in range(len(sides))]
    # On a sheet, the inner product of two parallelograms is a determinant (Binet-Cauchy).
    is_sheet = len(sides) == 2 and som.n_features > 1
    if is_sheet:
        u, v = tangents
        areas = np.sqrt(np.maximum(_dot(u, u) * _dot(v, v) - _dot(u, v) ** 2, 0))
    on_crease = np.zeros(sides, bool)
    per_feature = np.zeros(points.shape[1])
    for axis, tangent in enumerate(tangents):
        span = _SPAN if sides[axis] > 3 * _SPAN else 1
        parts = np.s_[: -2 * span, span:-span, 2 * span :]
        a, at, b = ((slice(None),) * axis + (part,) for part in parts)
        if is_sheet:
            overlap = _dot(u[a], u[b]) * _dot(v[a], v[b]) - _dot(u[a], v[b]) * _dot(v[a], u[b])
            sizes = areas
        else:
            overlap = _dot(tangent[a], tangent[b])
            sizes = np.sqrt(_dot(tangent, tangent))
        turned = overlap < _TURNED * sizes[a] * sizes[b] - (1e-3 * sizes.mean()) ** 2
        on_crease[at] |= turned
        for each in tangents:
            per_feature += ((each[a][turned] - each[b][turned]) ** 2).sum(axis=0)
    units = np.flatnonzero(on_crease)
    if len(units) < (max(_MIN_UNITS, _MIN_SHARE_OF_SIDE * min(sides)) if len(sides) > 1 else 1):
        return None
    return Fold(units, per_feature, excess_dimensions(som, len(sides), threads))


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
