"""Choose the transforms and weights of the numbers, from a sample of their rows.

Columns in different units get a variance of 1. Those that share a unit, as pixels, markers and
embeddings do, are left alone. One statistic tells them apart: the *disparity*, which is how many
times wider the widest column is than a narrow one. In between, scaling sets in by degrees.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastsom.data.checks import varies_beyond_rounding
from fastsom.data.columns.column import Column
from fastsom.runtime.arrays import Floats
from fastsom.runtime.limits import MAX_MAGNITUDE

# The *bulk* of a column leaves out this share at each end, where wild values lie.
_TAIL = 0.02
# In a short column that would be none, so it leaves out a few.
_FEW = 3
# Up to this disparity columns are left alone. The sides of a shape or a flower differ as much.
_ALIKE = 2.5
# From this disparity on they are fully scaled, since the widest would have 20 times the variance.
_UNLIKE = 4.5
# Among so few columns, each was chosen to matter.
_ALL_MATTER = 12
# Of any further ones, this share may be idle, as the pixels of a border are.
_IDLE_SHARE = 0.25
# A marker that is seldom on reaches this many widths of its bulk. Beyond that, values are wild.
_REACH = 3.0
# Fewer columns than this are centered and uncorrelated by chance.
_FEWEST_COMPONENTS = 5
# The means of principal components stay within this many sds of 0, also in a subset of the rows.
_CENTERED = 0.15
# And their typical correlation stays below this, apart from chance.
_UNCORRELATED = 0.1
# The widest so many columns show that.
_TRIED_COMPONENTS = 32
# Principal components may differ by this factor more than other columns that share a unit.
_COMPONENTS_DISPARITY = 10
# A scaled column's fences lie this many widths of the bulk beyond it: at 5 sd of a normal one.
_OWN_FENCE = 0.75
# Beyond a fence, the logarithm sets in within this share of the bulk's width.
_SOFTNESS = 0.125
# A tail is heavy if its end is this many times the median, and as many quartile ranges above it.
_HEAVY = 4.0
# Fewer positive values than this have no tail to speak of.
_FEWEST_FOR_TAIL = 20
# A rare event counts as so many sds at most, however rare it is.
_RARE_EVENT = 10


class Spread(NamedTuple):
    """What a sample shows of one column of numbers."""

    least: float
    most: float
    low: float  #: the ends of the bulk
    high: float
    mean: float
    sd: float  #: with wild values drawn in; 0 if it never changes
    knee: float  #: where the logarithm of a heavy tail sets in, or 0
    log_sd: float  #: under that logarithm

    @staticmethod
    def of(values: Floats, *, may_be_heavy: bool) -> "Spread":
        """Measure some values. Their order changes no bit."""
        ordered = np.sort(values[np.abs(values) <= MAX_MAGNITUDE])
        if not len(ordered):
            return Spread(0, 0, 0, 0, 0, 0, 0, 0)
        trimmed = max(int(_TAIL * len(ordered)), min(_FEW, len(ordered) // 10))
        knee = _knee(ordered) if may_be_heavy else 0.0
        mean, sd = _moments(ordered, trimmed)
        log_sd = _moments(np.arcsinh(ordered / knee), trimmed)[1] if knee else sd
        least, most, low, high = ordered[[0, -1, trimmed, -1 - trimmed]].tolist()
        return Spread(least, most, low, high, mean, sd, knee, log_sd)


def _knee(ordered: Floats) -> float:
    positive = ordered[np.searchsorted(ordered, 0, "right") :]
    if len(positive) < _FEWEST_FOR_TAIL or np.searchsorted(ordered, 0) > _TAIL * len(positive):
        return 0.0
    ranks = np.array([0.1, 0.25, 0.5, 0.75, 1 - _TAIL]) * (len(positive) - 1)
    knee, low, middle, high, end = positive[ranks.astype(int)].tolist()
    is_heavy = end > _HEAVY * middle and end - middle > _HEAVY * (high - low) > 0
    return float(knee) if is_heavy else 0.0


def _moments(ordered: Floats, trimmed: int) -> tuple[float, float]:
    """Return the mean and sd within the fences. Beside a bulk of one value, others are events."""
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    margin = _OWN_FENCE * (high - low)
    within = ordered.clip(low - margin, high + margin) if margin else ordered
    mean = float(within.mean())
    sd = math.sqrt(np.square(within - mean).mean())
    if not _varies(within, mean, sd):
        return _moments(ordered, 0) if trimmed and margin else (mean, 0.0)
    return mean, sd if margin else max(sd, float(ordered[-1] - ordered[0]) / _RARE_EVENT)


def _varies(values: Floats, mean: float, sd: float) -> bool:
    """Tell whether values differ by more than the rounding of the type that they came in."""
    if varies_beyond_rounding(np.asarray(sd), np.asarray(mean), np.float32):
        return True
    with np.errstate(over="ignore"):
        were_float32 = (values == values.astype(np.float32)).all() and (values % 1).any()
    return not were_float32 and bool(
        varies_beyond_rounding(np.asarray(sd), np.asarray(mean), float)
    )


def degree_of_scaling(spreads: list[Spread], read: Callable[[list[int]], Floats]) -> float:
    """Return 0 for columns that share a unit, 1 for those that do not, or something between.

    `read` gives the sampled values of some columns, one in each row.
    """
    table = Spread(*np.array(spreads).T)
    varying = np.flatnonzero(table.sd)
    bulks = np.asarray(table.high - table.low)[varying]
    ranges = np.asarray(table.most - table.least)[varying]
    if len(varying) < 2:
        return 0.0
    reaches = np.sort(np.where(bulks > 0, np.minimum(ranges, _REACH * bulks), ranges))
    n_idle = int(_IDLE_SHARE * max(len(varying) - _ALL_MATTER, 0))
    disparity = (bulks.max() or ranges.max()) / reaches[n_idle]

    widest = varying[np.argsort(-bulks, kind="stable")[:_TRIED_COMPONENTS]].tolist()
    if disparity > _ALIKE and _are_components([spreads[i] for i in widest], read(widest)):
        sds = np.sort(np.asarray(table.sd)[varying])[n_idle:]
        largest_jump = (sds[1:] / sds[:-1]).max()
        disparity = np.clip(largest_jump, disparity / _COMPONENTS_DISPARITY, disparity)
    return float(np.interp(np.log(disparity), np.log([_ALIKE, _UNLIKE]), [0, 1]))


def _are_components(spreads: list[Spread], values: Floats) -> bool:
    """Tell whether columns are centered and uncorrelated. Such ones narrow without a jump."""
    offsets = [abs(each.mean) / each.sd for each in spreads]
    if len(spreads) < _FEWEST_COMPONENTS or np.median(offsets) > _CENTERED:
        return False
    scores = np.array(
        [(row - each.mean) / each.sd for row, each in zip(values, spreads, strict=True)]
    )
    scores = np.nan_to_num(scores).clip(-_RARE_EVENT, _RARE_EVENT)
    correlations = np.einsum("ar,br->ab", scores, scores) / scores.shape[1]
    typical = np.sqrt(np.mean(correlations[np.triu_indices(len(spreads), 1)] ** 2))
    return bool(typical < _UNCORRELATED + scores.shape[1] ** -0.5)


def scaled(
    numbers: list[Column], spreads: list[Spread], degree: float, *, beside_levels: bool
) -> list[Column]:
    """Give each number its transform and its weight, to some degree of scaling."""
    sds = np.array([each.sd for each in spreads])
    # What is left of each column's sd. Unless all stay as they are, their mean variance is 1.
    targets = np.where(sds > 0, sds ** (1 - degree), 0)
    usual = math.sqrt(math.fsum(targets**2) / (int(np.count_nonzero(sds)) or 1)) or 1.0
    if not degree and not beside_levels:
        usual = 1.0
    if degree > 0.5:
        return list(map(_on_its_own, numbers, spreads, (targets / usual).tolist()))
    weights = (np.where(sds > 0, sds, 1) ** -degree / usual) ** 2
    return _in_one_unit(numbers, spreads, weights.tolist())


def _on_its_own(column: Column, spread: Spread, target_sd: float) -> Column:
    if not spread.sd:
        return replace(column, weight=0.0, reason="it never changes")
    low, high = spread.low, spread.high
    if spread.knee:
        low, high = math.asinh(low / spread.knee), math.asinh(high / spread.knee)
    width = high - low
    fences = low - _OWN_FENCE * width, high + _OWN_FENCE * width, _SOFTNESS * width
    return replace(
        column,
        weight=(target_sd / spread.log_sd) ** 2,
        knee=spread.knee,
        fences=fences if width > spread.log_sd / _RARE_EVENT else None,
        reason="its tail is heavy" if spread.knee else "the columns differ in scale",
    )


def _in_one_unit(
    numbers: list[Column], spreads: list[Spread], weights: list[float]
) -> list[Column]:
    """Give the columns wide fences, and only if some value lies beyond them."""
    widest = max(each.high - each.low for each in spreads)
    margin = _REACH * widest
    is_wild = widest > 0 and any(
        each.least < each.low - margin or each.most > each.high + margin for each in spreads
    )
    return [
        replace(
            column,
            weight=weight,
            fences=(each.low - margin, each.high + margin, _SOFTNESS * widest) if is_wild else None,
            reason="the columns are alike in scale",
        )
        for column, each, weight in zip(numbers, spreads, weights, strict=True)
    ]
