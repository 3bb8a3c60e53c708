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
# Training smooths a seam into a bow tie, whose wings lie so many lines to either side of its knot.
_BOW_TIE_REACH = 3
# Over that distance a sound map may bend, so the wings must run all but against each other.
_BOW_TIE_OPPOSED = -0.9
# The knot has less than this share of their width.
_BOW_TIE_KNOT = 0.4
# Undoing a twist must gain this share of the median squared distance between adjacent lines.
_MIN_GAIN = 0.2


class Twist(NamedTuple):
    """The lines along `axis` are mirrored from `start` on."""

    axis: int
    start: int
    opposition: float  #: minus the cosine between the directions on both sides
    per_feature: Floats
    is_sharp: bool

    @property
    def gain(self) -> float:
        """By how much undoing it would lower the squared distance between the lines."""
        return 2 * float(self.per_feature.sum())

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


def find_twists(grid: Grid, points: Floats, is_fault: Callable[[Twist], bool]) -> list[Twist]:
    """Return the faulty seams across the rows or, if there are none, across the columns."""
    if len(grid.shape) != 2 or min(grid.shape) < 2:
        return []
    sheet = grid.reshape(points)
    across_rows = list(filter(is_fault, _seams(sheet, 0)))
    return across_rows or list(filter(is_fault, _seams(sheet.swapaxes(0, 1), 1)))


def _seams(lines: Floats, axis: int) -> list[Twist]:
    half = lines.shape[1] // 2
    directions = lines[:, :half] - lines[:, : -half - 1 : -1]
    widths = np.sqrt(_dots(directions, directions))
    steps = lines[1:] - lines[:-1]
    least_gain = _MIN_GAIN * quantile(_dots(steps, steps), 0.5)

    twists: list[Twist] = []
    for before, after in _opposed_neighbors(directions, widths) + _wings(widths):
        per_feature = -(directions[before] * directions[after]).sum(axis=0)
        opposition = min(float(per_feature.sum() / (widths[before] * widths[after])), 1.0)
        are_adjacent = after == before + 1
        is_opposed = are_adjacent or -opposition <= _BOW_TIE_OPPOSED
        is_known = any(before < twist.start <= after for twist in twists)
        if not is_opposed or is_known:
            continue
        is_wide = widths[[before, after]].min() > _BOW_TIE_KNOT * quantile(widths, 0.5)
        # The seam lies before the first line that runs the way of the later wing.
        across = directions[before] / widths[before] - directions[after] / widths[after]
        sides = np.einsum("lcf,cf->l", directions[before : after + 1], across)
        start = int(before + np.argmax(sides < 0))
        twist = Twist(axis, start, opposition, per_feature, bool(are_adjacent and is_wide))
        if twist.gain > least_gain:
            twists.append(twist)
    return twists


def _dots(first: Floats, second: Floats) -> Floats:
    """Return the inner product of each line with its counterpart."""
    return np.asarray(np.einsum("lcf,lcf->l", first, second))


def _opposed_neighbors(directions: Floats, widths: Floats) -> list[tuple[int, int]]:
    is_opposed = _dots(directions[1:], directions[:-1]) < _OPPOSED * widths[1:] * widths[:-1]
    return [(line, line + 1) for line in np.flatnonzero(is_opposed).tolist()]


def _wings(widths: Floats) -> list[tuple[int, int]]:
    """Return the lines to either side of each one that is much narrower than both."""
    is_narrowest = (widths[1:-1] < widths[:-2]) & (widths[1:-1] <= widths[2:])
    wings = []
    for knot in (np.flatnonzero(is_narrowest) + 1).tolist():
        before = max(knot - _BOW_TIE_REACH, 0)
        after = min(knot + _BOW_TIE_REACH, len(widths) - 1)
        if widths[knot] < _BOW_TIE_KNOT * widths[[before, after]].min():
            wings.append((before, after))
    return wings
