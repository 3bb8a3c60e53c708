"""Unscaled features that drown the others."""

import numpy as np

from fastsom.analysis.diagnosis.finding import Finding, name_features
from fastsom.model.map import prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Floats

_DOMINANT = 0.9
# Several features dominate together if each has this many times the variance of the usual one.
_TIMES_USUAL = 100
_TAIL = 0.02


def _leaders(variances: Floats) -> list[int]:
    order = np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]
    if len(order) < 2:
        return []
    count = int(np.searchsorted(variances[order].cumsum(), _DOMINANT * variances.sum())) + 1
    is_unscaled = variances[order[count - 1]] > _TIMES_USUAL * np.median(variances[order])
    return order[:count].tolist() if count == 1 or (is_unscaled and 4 * count <= len(order)) else []


def bulk_variances(assessment: Assessment) -> Floats:
    """Return each feature's weighted variance, with the tails of a dense table drawn in."""
    sample = assessment.sample.table
    if sample.is_sparse:
        return np.asarray(assessment.stats.sds**2 * prototypes_of(assessment.som).weights)
    ordered = np.sort(sample.read(slice(None)), axis=0)
    counts = np.count_nonzero(~np.isnan(ordered), axis=0)
    ends = (counts * _TAIL).astype(int), counts - 1 - (counts * _TAIL).astype(int)
    low, high = (ordered[np.maximum(end, 0), np.arange(len(counts))] for end in ends)
    bulk = np.ma.masked_invalid(np.clip(ordered, low, high), copy=False)
    return np.asarray(
        bulk.var(axis=0, dtype=float).filled(0) * prototypes_of(assessment.som).weights
    )


def find_dominant_features(assessment: Assessment) -> list[Finding]:
    """Report features that hold nearly all of the distortion and the variance, outliers aside."""
    som, per_feature = assessment.som, assessment.decomposition.per_feature
    variances = assessment.stats.total_scatter
    if not _leaders(variances) or not assessment.sample.table.n_rows:
        return []
    variances = bulk_variances(assessment)
    features = _leaders(variances)
    share = float(per_feature[features].sum() / (per_feature.sum() or 1))
    # The map spends its units on an unscaled feature, and so may leave little distortion in it.
    is_vast = bool(features) and variances[features].sum() > 0.99 * variances.sum()
    if not features or (share < _DOMINANT and not (is_vast and share > 0.5)):
        return []
    verb = "hold" if len(features) > 1 else "holds"
    message = (
        f"The map all but ignores the other features, because {name_features(som, features)} "
        f"{verb} {share:.1%} of the distortion."
    )
    advice = 'Unless that is intended, train with columns="auto" or feature_weights="standardize".'
    return [Finding("dominant_feature", (), tuple(features), min(share, 1), message, advice)]
