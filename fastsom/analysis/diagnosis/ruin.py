"""Faults of a map as a whole: it has no order, it has collapsed, or it is for other data."""

import numpy as np

from fastsom.analysis.diagnosis.dominance import bulk_variances
from fastsom.analysis.diagnosis.finding import REPAIR, Finding, leading_features, name_features
from fastsom.model.map import prototypes_of
from fastsom.quality import walks
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Floats
from fastsom.training.batch import batch_step

# A map is disordered if, for the mean row, the detour is this many times the prototypes' spread and
# the two nearest units are apart, and if its edges are this long against any two prototypes.
_DETOUR, _APART, _ROUGH, _VERY_ROUGH = 0.8, 0.45, 0.2, 0.8
# The edges of a small map are longer, by this over the number of units.
_SMALL_MAP = 7
# It has collapsed if it explains less than this share of what its Voronoi sets could, and less by
# the second number.
_EXPLAINED, _UNEXPLAINED = 0.6, 0.12
# Prototypes whose variance one epoch would multiply by this were not trained on these data.
_GROWTH = 6.0
# Of the data's variance: the most that a collapsed map is off centre or spreads, and a point's.
_SHIFT, _POINT = 0.3, 1e-6
# A feature is off if a straight line from the map's values to the data's removes this share of its
# error, and this share of the prototypes' variance, with this F statistic.
_REMOVED, _OF_SPREAD, _SIGNIFICANT = 0.4, 0.5, 40
# Such features must hold this share of the whole error, or one must stand out.
_OF_ERROR = 0.25
_FEWEST_ROWS, _BULK = 8, 0.2


def _variance(points: Floats, weights: Floats) -> Floats:
    """Return the weighted variance of each feature. The weights are per point, or per value."""
    weights = np.broadcast_to(weights.reshape(len(points), -1), points.shape)
    totals = np.maximum(weights.sum(axis=0), 1e-300)
    centered = points - points[0]
    centered = centered - (centered * weights).sum(axis=0) / totals
    return np.asarray((centered * centered * weights).sum(axis=0) / totals)


def find_ruin(assessment: Assessment) -> list[Finding]:
    """Return the one fault, if any, that spoils the whole map."""
    n_rows = (
        assessment.weight if assessment.table.weights is None else assessment.sample.table.n_rows
    )
    misfit = None
    if n_rows >= _FEWEST_ROWS and assessment.stats.total_scatter.any():
        fit = _Fit(assessment, n_rows)
        misfit = _collapsed(fit) or _mismatch(fit)
        if (
            misfit
            and assessment.sample.table.n_rows
            and bulk_variances(assessment).sum() < _BULK * fit.variance.sum()
        ):
            misfit = None  # a few outliers make up the variance
    # Rows far from a map also have their two nearest units apart.
    ruin = _disordered(assessment, _VERY_ROUGH if misfit else _ROUGH) or misfit
    return [ruin] if ruin else []


def _disordered(assessment: Assessment, roughness: float) -> Finding | None:
    som, n_units = assessment.som, assessment.som.grid.n_units
    if assessment.topographic_error < _APART or not np.isfinite(assessment.mean_detour):
        return None
    others = np.random.default_rng(0).integers(n_units, size=8 * n_units)
    any_two = np.column_stack([np.tile(np.arange(n_units), 8), others])
    edges, pairs = (
        np.mean(
            prototypes_of(som).metric.lengths(walks.edge_lengths(som, assessment.threads, each))
            ** 2
        )
        for each in (None, any_two)
    )
    is_rough = edges > max(roughness, _ROUGH + _SMALL_MAP / n_units) * pairs
    if not (is_rough and assessment.mean_detour > _DETOUR * np.sqrt(pairs / 2) > 0):
        return None
    message = (
        f"The map is disordered: for {assessment.topographic_error:.0%} of the rows the two "
        "nearest units are not neighbors, so places on it say little about likeness."
    )
    return Finding("disordered", (), (), min(assessment.topographic_error, 1), message, REPAIR)


class _Fit:
    """Per feature and row: the data's variance, the map's error, and what could lower that."""

    def __init__(self, assessment: Assessment, n_rows: float) -> None:
        self.assessment = assessment
        self.n_rows = n_rows
        stats = assessment.stats
        codebook = prototypes_of(assessment.som).codebook
        weights = prototypes_of(assessment.som).weights
        counts = stats.counts
        totals = np.maximum(stats.counts.sum(axis=0), 1e-300)
        centroids = np.where(counts > 0, stats.centroids, codebook)
        residuals = centroids - codebook
        self.observed = totals / assessment.weight
        self.variance = stats.total_scatter / totals
        self.within = stats.scatter.sum(axis=0) / totals * weights
        self.error = self.within + (residuals**2 * counts).sum(axis=0) / totals * weights
        self.shift = ((residuals * counts).sum(axis=0) / totals) ** 2 * weights
        self.spread = _variance(codebook, np.ones(len(codebook))) * weights
        # Regress the data on their winners' prototypes.
        own = _variance(codebook, counts)
        theirs = _variance(centroids, counts)
        covariance = (own + theirs - _variance(residuals, counts)) / 2
        slope = covariance / np.where(own > 0, own, np.inf)
        self.left = self.within + np.maximum(theirs - slope * covariance, 0) * weights


def _collapsed(fit: _Fit) -> Finding | None:
    som, stats = fit.assessment.som, fit.assessment.stats
    explained = stats.explained_variance
    variance = fit.variance.sum()
    freedom = fit.n_rows - np.count_nonzero(stats.hits)
    unexplained = (
        fit.within.sum() * (fit.n_rows - 1) / freedom
        if 2 * freedom > fit.n_rows
        else fit.left.sum()
    )
    possible = 1 - unexplained / variance
    if (
        som.grid.n_units == 1
        or fit.shift.sum() > _SHIFT * variance
        or fit.spread.sum() > _SHIFT * variance
    ):
        return None
    message = f"The map has collapsed: it explains {max(explained, 0):.0%} of the variance"
    if fit.spread.sum() > _POINT * variance:
        # The corners of a collapsed map win nearly all rows, and so few sets explain little.
        n_used = stats.hits.sum() ** 2 / (stats.hits @ stats.hits)
        is_idle = n_used < min(som.grid.n_units, fit.n_rows / 3) / 4
        if explained >= min(_EXPLAINED * possible, possible - _UNEXPLAINED / (6 if is_idle else 1)):
            return None
        before, after = (
            (
                _variance(prototypes_of(each).codebook, stats.counts) * prototypes_of(som).weights
            ).sum()
            for each in (som, batch_step(som, stats, n_jobs=fit.assessment.threads))
        )
        if after > _GROWTH * before:
            return None
        message += f", where its own groups of rows could explain {possible:.0%}"
    advice = "Train with a smaller radius, as fastsom.repair(som, X) does."
    return Finding(
        "collapsed", (), (), float(np.clip(1 - explained, 0.5, 1)), message + ".", advice
    )


def _mismatch(fit: _Fit) -> Finding | None:
    removed, error = fit.error - fit.left, fit.error
    is_off = (removed > _REMOVED * error) & (removed > _OF_SPREAD * fit.spread)
    is_off &= removed * fit.n_rows * fit.observed > _SIGNIFICANT * fit.left
    off = np.where(is_off, removed, 0)
    stands_out = off.max() > 0.05 * error.sum() + 5 * np.median(error)
    is_worse_than_mean = error.sum() > 1.2 * fit.variance.sum() + fit.spread.sum()
    is_speck = fit.variance.sum() < min(fit.spread.sum() / 100, error.sum() / 3)
    if not (off.sum() > _OF_ERROR * error.sum() or stands_out or is_worse_than_mean or is_speck):
        return None
    features = leading_features(off if off.any() else removed)
    message = (
        f"These are not the data that the map fits: {name_features(fit.assessment.som, features)} "
        f"{'lie' if len(features) > 1 else 'lies'} elsewhere, or on another scale."
    )
    advice = "Check the units, the scaling and the order of the columns, or train on these data."
    severity = float(np.clip(removed[list(features)].sum() / error.sum(), 0.5, 1))
    return Finding("mismatch", (), features, severity, message, advice)
