"""Tell rows that have no structure to divide them by."""

import math

import numpy as np

from fastsom.runtime.arrays import Array, Floats

# Noise fails a test this rarely, over all its features together.
_FALSE_ALARMS = 0.002
# Fewer distinct rows than this are a table of counts,
_FEW_KINDS = 40
# if on average each comes more often than this.
_MANY_COPIES = 2
# After so many draws, the gaps and the covariance that they are drawn from agree.
_REFILLS = 6
# This share of a variance keeps the covariance of equal features invertible.
_RIDGE = 1e-6
# A normal cloud's moments are hardly ever so many standard errors off.
_MOMENT_Z = 5
# An axis with less of the leading variance than this shows only rounding.
_FLAT = 1e-9
# Cosines of so many half turns follow whatever dependence a few hundred rows can show.
_WAVES = 1, 2, 3, 4
# Histograms of these sizes show a valley between few peaks, and between many.
_BINS = 16, 48
# With fewer distinct values to a bin, the steps of whole numbers would look like valleys.
_VALUES_PER_BIN = 3
# A valley lies so many standard errors below the peaks on both sides, which is rarely chance.
_VALLEY_Z = 4.2


def is_plain_cloud(points: Floats, is_filled: Array, copies: Floats) -> bool:
    """Tell whether the features are independent with one peak each, or form one normal cloud."""
    if len(points) < _FEW_KINDS and copies.mean() > _MANY_COPIES:
        return _is_plain(points, ~is_filled, copies)
    counts = copies / copies.mean()  # among many kinds of row, a copy is no new evidence
    if _is_plain(points, ~is_filled, counts):
        return True
    if is_filled.any():
        points = _refilled(points, is_filled)
    centered = points - np.average(points, 0, counts)
    variances, axes = np.linalg.eigh(centered.T @ (centered * counts[:, None]))
    scores = centered @ axes[:, variances > _FLAT * variances.max()]
    return _is_plain(scores, np.ones(scores.shape, bool), counts) and _is_bell(scores[:, -1])


def _is_bell(scores: Floats) -> bool:
    """Tell whether values have the skewness and the kurtosis of a normal distribution."""
    z = (scores - scores.mean()) / scores.std()
    skew = np.mean(z**3) / math.sqrt(6 / len(z))
    kurtosis = (np.mean(z**4) - 3) / math.sqrt(24 / len(z))
    return bool(max(abs(skew), abs(kurtosis)) < _MOMENT_Z)


def _refilled(points: Floats, is_gap: Array) -> Floats:
    """Draw the gaps as a normal cloud would have them, given each row's known values."""
    rng = np.random.default_rng(0)
    identity = np.eye(points.shape[1])
    between_gaps = is_gap[:, :, None] & is_gap[:, None, :]
    sds = points.std(axis=0)
    scores = points / np.where(sds > 0, sds, 1)
    for _ in range(_REFILLS):
        scores = scores - scores.mean(axis=0)
        precision = np.linalg.inv(scores.T @ scores / len(scores) + _RIDGE * identity)
        noise = rng.standard_normal(scores.shape) @ np.linalg.cholesky(precision).T
        pull = noise - np.where(is_gap, 0, scores) @ precision
        drawn = np.linalg.solve(np.where(between_gaps, precision, identity), pull[..., None])
        scores = np.where(is_gap, drawn[..., 0], scores)
    return np.asarray(scores * sds)


def _is_plain(points: Floats, is_known: Array, counts: Floats) -> bool:
    return _are_independent(points, is_known, counts) and not any(
        _has_valley(values[known], counts[known])
        for values, known in zip(points.T, is_known.T, strict=True)
    )


def _has_valley(values: Floats, counts: Floats) -> bool:
    most_bins = min(len(np.unique(values)) // _VALUES_PER_BIN, math.isqrt(len(values)))
    for n_bins in {min(each, most_bins) for each in _BINS} - {0}:
        heights = np.histogram(values - values.min(), n_bins, weights=counts)[0]
        to_left = np.maximum.accumulate(heights)
        to_right = np.maximum.accumulate(heights[::-1])[::-1]
        peaks = np.minimum(to_left, to_right)
        z = np.sqrt(2 * peaks) - np.sqrt(2 * heights)
        if (z > _VALLEY_Z).any():
            return True
    return False


def _standardized(values: Floats, weights: Floats) -> Floats:
    """Return z-scores, and 0 for the values that have no weight."""
    totals = np.maximum(weights.sum(axis=0), np.finfo(float).tiny)
    centered = (values - (values * weights).sum(axis=0) / totals) * (weights > 0)
    sds = np.sqrt((centered**2 * weights).sum(axis=0) / totals)
    return np.asarray(centered / np.where(sds > _FLAT, sds, np.inf))


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Return the share of the weight that lies below each value, and half of that on it."""
    places = np.unique(values, return_inverse=True)[1]
    sums = np.bincount(places, weights)
    return np.asarray((sums.cumsum() - sums / 2)[places] / (sums.sum() or 1))


def _are_independent(points: Floats, is_known: Array, copies: Floats) -> bool:
    """Correlate waves over the features' ranks. The first shows a trend, and the next a ring."""
    from scipy.special import stdtr

    width = points.shape[1]
    freedom = max(copies.sum() - 2, 1)
    weights = is_known * copies[:, None]
    angles = np.pi * np.column_stack(list(map(_ranks, points.T, weights.T)))
    both = np.hstack([_standardized(np.cos(wave * angles), weights) for wave in _WAVES])
    correlations = both.T @ (both * copies[:, None]) / copies.sum()
    features = np.tile(np.arange(width), len(_WAVES))
    between = correlations[features[:, None] < features]
    strongest = min(np.abs(between).max(initial=0), 1 - _FLAT)
    t = strongest * np.sqrt(freedom / (1 - strongest**2))
    return bool(len(between) == 0 or 2 * stdtr(freedom, -t) * len(between) > _FALSE_ALARMS)
