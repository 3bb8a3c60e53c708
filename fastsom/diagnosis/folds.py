"""Creases, along which a map bends back on itself."""

from typing import NamedTuple

import numpy as np

from fastsom import model
from fastsom.diagnosis.finding import Finding, leading_features, name_features
from fastsom.model import Map
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.subspace import leading_subspace

# A unit is on a crease if the map turns by more than 120 degrees between its two neighbours.
_TURNED = -0.5
# A crease across a sheet has at least this many units, and this share of its shorter side.
_MIN_UNITS, _MIN_SHARE_OF_SIDE = 3, 0.3
# A map is flat if as many directions as it has axes hold this share of its variance.
_FLAT = 0.98


class Fold(NamedTuple):
    """The units on a map's creases."""

    units: Indices
    per_feature: Floats
    is_needless: bool  #: the data have no more dimensions than the map

    def finding(self, som: Map) -> Finding:
        """Describe it."""
        features = leading_features(self.per_feature)
        message = (
            f"The map bends back on itself at {len(self.units)} of its {som.grid.n_units} units, "
            f"mainly in {name_features(som, features)}. "
        )
        share = len(self.units) / som.grid.n_units
        if self.is_needless:
            message += "The data are flat enough to do without that; train from a larger radius."
        elif som.grid.topology != "sheet":
            message += "That is normal for a map whose edges are joined, unless the data loop too."
        else:
            message += "That is normal, because the data have more dimensions than the map."
        severity = share**0.5 if self.is_needless else share / 10
        return Finding("fold", tuple(self.units.tolist()), features, severity, message)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...f,...f->...", a, b))


def find_fold(som: Map, points: Floats, threads: int) -> Fold | None:
    """Compare the map's orientation on both sides of each unit: its tangent, or tangent plane."""
    sides = tuple(side for side in som.grid.shape if side > 1)
    if som.grid.graph or not sides:
        return None
    sheet = points.reshape(*sides, -1)
    tangents = [np.gradient(sheet, axis=axis) for axis in range(len(sides))]
    # On a sheet, the inner product of two parallelograms is a determinant (Binet-Cauchy).
    is_sheet = len(sides) == 2 and som.n_features > 1
    if is_sheet:
        u, v = tangents
        areas = np.sqrt(np.maximum(_dot(u, u) * _dot(v, v) - _dot(u, v) ** 2, 0))
    on_crease, per_feature = np.zeros(sides, bool), np.zeros(points.shape[1])
    for axis, tangent in enumerate(tangents):
        a, at, b = ((slice(None),) * axis + (part,) for part in np.s_[:-2, 1:-1, 2:])
        if is_sheet:
            overlap = _dot(u[a], u[b]) * _dot(v[a], v[b]) - _dot(u[a], v[b]) * _dot(v[a], u[b])
            sizes = areas
        else:
            overlap, sizes = _dot(tangent[a], tangent[b]), np.sqrt(_dot(tangent, tangent))
        turned = overlap < _TURNED * sizes[a] * sizes[b] - (1e-3 * sizes.mean()) ** 2
        on_crease[at] |= turned
        per_feature += sum(((t[a][turned] - t[b][turned]) ** 2).sum(axis=0) for t in tangents)
    units = np.flatnonzero(on_crease)
    if len(units) < (max(_MIN_UNITS, _MIN_SHARE_OF_SIDE * min(sides)) if len(sides) > 1 else 1):
        return None
    is_needless = som.grid.topology == "sheet" and _is_flat(som, len(sides), threads)
    return Fold(units, per_feature, is_needless)


def _is_flat(som: Map, n_axes: int, threads: int) -> bool:
    if np.count_nonzero(model.prototypes(som).weights) <= n_axes:
        return True
    framed = model.planner(som, 1, threads).framed
    along = leading_subspace(framed, min(n_axes + 2, som.grid.n_units), threads).coordinates
    return bool((along[:, :n_axes] ** 2).sum() >= _FLAT * framed.lengths.sum())
