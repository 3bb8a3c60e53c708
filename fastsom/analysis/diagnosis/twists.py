"""Seams beyond which a 2-D map is mirrored (the paper's Fig. 6).

A row minus its own mirror image says which way the row runs. Mirroring one of two rows changes
their squared distance by the dot product of those two directions, so where it is negative, the map
would be smoother mirrored. Columns are treated alike.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.finding import REPAIR, Finding, leading_features, name_features
from fastsom.analysis.diagnosis.shape import quantile
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats

# Adjacent lines are twisted if the cosine between their directions is below this.
_OPPOSED = -0.3
# Training smooths a seam into a bow tie. Lines this far to either side of its knot then run against
# each other, and are several times wider than the knot.
_BOW_TIE_REACH, _BOW_TIE_OPPOSED, _BOW_TIE_KNOT = 3, -0.9, 0.4
# Undoing a twist must gain this share of the usual squared distance between adjacent lines.
_MIN_GAIN = 0.2


class Twist(NamedTuple):
    """The lines along `axis` are mirrored from `start` on."""

    axis: int
    start: int
    opposition: float  #: minus the cosine between the directions on both sides
    per_feature: Floats
    is_sharp: bool

    def finding(self, som: Map) -> Finding:
        """Describe it."""
        lines = np.moveaxis(som.grid.reshape(np.arange(som.grid.n_units)), self.axis, 0)
        features = leading_features(self.per_feature)
        message = (
            f"The map is twisted between {('rows', 'columns')[self.axis]} {self.start - 1} and "
            f"{self.start}: beyond that seam it is mirrored, mainly in "
            f"{name_features(som, features)}."
        )
        units = np.sort(lines[self.start - 1 : self.start + 1], axis=None)
        return Finding("twist", tuple(units.tolist()), features, self.opposition, message, REPAIR)


def find_twists(grid: Grid, points: Floats, counts: Callable[[Twist], bool]) -> list[Twist]:
    """Return the seams that count across the rows or, if there are none, across the columns."""
    if len(grid.shape) != 2 or min(grid.shape) < 2:
        return []
    sheet = grid.reshape(points)
    across_rows = list(filter(counts, _seams(sheet, 0)))
    return across_rows or list(filter(counts, _seams(sheet.swapaxes(0, 1), 1)))


def _seams(lines: Floats, axis: int) -> list[Twist]:
    half = lines.shape[1] // 2
    directions = lines[:, :half] - lines[:, : -half - 1 : -1]
    widths = np.sqrt(np.einsum("lcf,lcf->l", directions, directions))
    overlaps = np.einsum("lcf,lcf->l", directions[1:], directions[:-1])
    is_opposed = overlaps < _OPPOSED * widths[1:] * widths[:-1]
    pairs = [(i, i + 1) for i in np.flatnonzero(is_opposed).tolist()]
    is_narrowest = (widths[1:-1] < widths[:-2]) & (widths[1:-1] <= widths[2:])
    for knot in (np.flatnonzero(is_narrowest) + 1).tolist():
        before = max(knot - _BOW_TIE_REACH, 0)
        after = min(knot + _BOW_TIE_REACH, len(lines) - 1)
        if widths[knot] < _BOW_TIE_KNOT * min(widths[before], widths[after]):
            pairs.append((before, after))
    if not pairs:
        return []

    steps = lines[1:] - lines[:-1]
    usual = quantile(np.einsum("lcf,lcf->l", steps, steps), 0.25)
    twists: list[Twist] = []
    for before, after in pairs:
        per_feature = -(directions[before] * directions[after]).sum(axis=0)
        opposition = min(float(per_feature.sum() / (widths[before] * widths[after])), 1.0)
        is_wide = widths[[before, after]].min() > _BOW_TIE_KNOT * quantile(widths, 0.5)
        is_sharp = bool(after == before + 1 and is_wide)
        if (
            2 * per_feature.sum() <= _MIN_GAIN * usual
            or any(before < twist.start <= after for twist in twists)
            or (after > before + 1 and -opposition > _BOW_TIE_OPPOSED)
        ):
            continue
        across = directions[before] / widths[before] - directions[after] / widths[after]
        sides = np.einsum("lcf,cf->l", directions[before : after + 1], across)
        start = int(before + np.argmax(sides < 0))
        twists.append(Twist(axis, start, opposition, per_feature, is_sharp))
    return twists
