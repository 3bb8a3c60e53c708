"""A row's score: how badly its residual fits as a whole, and in its worst feature."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastsom.analysis.monitoring.noise import Noise
from fastsom.runtime.arrays import Array, Floats

# The two misfits are weighed by what they are at this quantile of the normal rows.
_HIGH = 0.99
# At equal weights, anomalies that lie in many features would rank lower.
_WHOLE_TIMES_WORST = 1.5
# A feature's tail is read where this share of the rows has a value further out in some feature.
_TAIL = 0.01
# But so many rows at least, or one wild value would hide all others.
_TAIL_ROWS = 2
# The limit is usually about 1. Below this, the map fits all rows, and the misfits are rounding.
_LEAST_LIMIT = 0.1
# An alarm that is rarer than one among the normal rows is foreseen from this share of them.
_FAR_SHARE = 0.1


class Misfits(NamedTuple):
    """How far some residuals are from the noise."""

    whole: Floats  #: the squared Mahalanobis distance, scaled up for the row's gaps
    per_feature: Floats  #: the squared z-score of each value given the others; 0 for a gap
    observed: Floats  #: the share of its features that each row has

    @staticmethod
    def of(is_counted: Array, residuals: Floats, noise: Noise) -> "Misfits":
        """Measure scaled residuals. Only a gap in a feature that `is_counted` lowers the misfit."""
        is_gap = np.isnan(residuals)
        rows = np.flatnonzero(is_gap.any(axis=1)) if is_gap.any() else np.empty(0, np.intp)
        if len(rows):
            residuals = residuals.copy()
            residuals[rows] = noise.filled(residuals[rows])
        pulls = noise.pulls(residuals)
        observed = np.ones(len(residuals))
        observed[rows] = 1 - is_gap[rows][:, is_counted].sum(axis=1) / max(is_counted.sum(), 1)
        whole = np.einsum("rf,rf->r", pulls, residuals) / np.where(observed > 0, observed, 1)
        whole[rows[is_gap[rows].all(axis=1)]] = np.nan
        per_feature = np.einsum("rf,rf,f->rf", pulls, pulls, 1 / noise.precisions)
        per_feature[rows] *= ~is_gap[rows]
        return Misfits(np.maximum(whole, 0), per_feature, observed)

    @staticmethod
    def joined(parts: list["Misfits"]) -> "Misfits":
        """Put the rows of some parts end to end."""
        return Misfits(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Scale:
    """What turns misfits into scores, of which a given share of the normal ones exceed 1."""

    whole_weight: float
    feature_weights: Floats  #: less for a feature in which normal rows have wild values
    observed: Floats  #: ascending shares of the features that a row may have
    limits: Floats  #: the misfit that raises an alarm, for each of those shares

    @staticmethod
    def of(normal: list[Misfits], false_alarms: float) -> "Scale":
        """Calibrate on held-out rows: first as they are, and then with more and more gaps."""
        plain = normal[0]
        weights = 1 / _tails(plain.per_feature)
        worst = (plain.per_feature * weights).max(axis=1)
        # Where all rows are alike, any deviation is far beyond 1.
        high_whole, high_worst = np.maximum(np.quantile([plain.whole, worst], _HIGH, axis=1), 1)
        whole_weight = float(_WHOLE_TIMES_WORST / high_whole)
        weights /= high_worst
        limits = [_limit(_combined(each, whole_weight, weights), false_alarms) for each in normal]
        observed = [each.observed.mean() for each in normal]
        return Scale(whole_weight, weights, np.array(observed[::-1]), np.array(limits[::-1]))

    def scores(self, misfits: Misfits) -> Floats:
        """Return each row's score, which grows in proportion to its deviation."""
        limits = np.interp(misfits.observed, self.observed, self.limits)
        return np.asarray(_combined(misfits, self.whole_weight, self.feature_weights) / limits)


def _combined(misfits: Misfits, whole_weight: float, feature_weights: Floats) -> Floats:
    weighed = misfits.per_feature * feature_weights
    worst = np.take_along_axis(weighed, weighed.argmax(axis=1, keepdims=True), 1)[:, 0]
    return np.asarray(np.sqrt(whole_weight * misfits.whole + worst))


def _tails(squares: Floats) -> Floats:
    """Return how many times further out each feature's tail is than a normal distribution's."""
    from scipy.special import chdtri

    n_rows, width = squares.shape
    beyond = max(_TAIL / width, min(_TAIL_ROWS / n_rows, 0.5))
    ratios = np.quantile(squares, 1 - beyond, axis=0) / chdtri(1, beyond)
    return np.asarray(np.maximum(ratios, 1))


def _limit(misfits: Floats, share: float) -> float:
    """Return what a new row exceeds with some chance. Past the rows, the tail is a power law."""
    limit = np.quantile(misfits, 1 - share, method="weibull")
    rarity = 1 / (share * (len(misfits) + 1))
    start = np.quantile(misfits, 1 - _FAR_SHARE, method="lower")
    if rarity > 1 and start > 0:
        limit *= rarity ** np.log(misfits[misfits >= start] / start).mean()  # Hill's estimate
    return max(float(limit), _LEAST_LIMIT)
