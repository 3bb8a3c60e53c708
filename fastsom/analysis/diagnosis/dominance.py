"""Unscaled features that drown the others."""

import numpy as np

from fastsom.analysis.diagnosis.finding import Finding, name_features
from fastsom.model.map import prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Floats

# With this share of the variance and of the distortion, features leave the others no voice.
_DOMINANT = 0.9
# Several features dominate together only if they are few: one in so many.
_FEW = 4
# The map spends its units on a feature with this share of the variance, and leaves it little error.
_VAST = 0.99
# Outliers are another finding, so this share of each end of a feature is drawn in.
_TAIL = 0.02


def find_dominant_features(assessment: Assessment) -> list[Finding]:
    """Report features that hold nearly all of the distortion and the variance, outliers aside."""
    if not _leaders(assessment.stats.total_scatter) or not assessment.sample.table.n_rows:
        return []
    variances = bulk_variances(assessment)
    features = _leaders(variances)
    distortion = assessment.decomposition.per_feature
    share = float(distortion[features].sum() / (distortion.sum() or 1))
    is_vast = variances[features].sum() > _VAST * variances.sum()
    if share < _DOMINANT and not is_vast:
        return []
    verb = "hold" if len(features) > 1 else "holds"
    message = (
        "The map all but ignores the other features, because "
        f"{name_features(assessment.som, features)} {verb} {share:.1%} of the distortion."
    )
    advice = 'Unless that is intended, train with columns="auto" or feature_weights="standardize".'
    return [Finding("dominant_feature", (), tuple(features), min(share, 1), message, advice)]


def _leaders(variances: Floats) -> list[int]:
    """Return the one feature, or the few, that hold nearly all of the variance."""
    varying = np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]
    if len(varying) < 2:
        return []
    count = int(np.searchsorted(variances[varying].cumsum(), _DOMINANT * variances.sum())) + 1
    return varying[:count].tolist() if count == 1 or _FEW * count <= len(varying) else []


def bulk_variances(assessment: Assessment) -> Floats:
    """Return each feature's weighted variance, with the tails of a dense table drawn in."""
    sample = assessment.sample.table
    weights = prototypes_of(assessment.som).weights
    if sample.is_sparse:
        return np.asarray(assessment.stats.sds**2 * weights)
    ordered = np.sort(sample.read(slice(None)), axis=0)
    counts = np.count_nonzero(~np.isnan(ordered), axis=0)
    n_in_tail = (counts * _TAIL).astype(int)
    features = np.arange(len(counts))
    low = ordered[n_in_tail, features]
    high = ordered[np.maximum(counts - 1 - n_in_tail, 0), features]
    bulk = np.ma.masked_invalid(np.clip(ordered, low, high), copy=False)
    return np.asarray(bulk.var(axis=0, dtype=float).filled(0) * weights)
