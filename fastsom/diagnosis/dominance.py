"""One unscaled feature that drowns the others."""

import numpy as np

from fastsom import model
from fastsom.data.stats import VoronoiStats
from fastsom.decomposition import decompose
from fastsom.diagnosis.finding import Finding
from fastsom.model import Map

_DOMINANT = 0.9


def find_dominant_feature(som: Map, stats: VoronoiStats, threads: int) -> list[Finding]:
    """Report a feature that holds nearly all of both the data's variance and the distortion."""
    variances = stats.total_scatter
    feature = int(variances.argmax())
    if np.count_nonzero(variances) < 2 or variances[feature] < _DOMINANT * variances.sum():
        return []
    per_feature = decompose(som, stats, n_jobs=threads).per_feature
    share = float(per_feature[feature] / (per_feature.sum() or 1))
    if share < _DOMINANT:
        return []
    message = (
        f"The map all but ignores the other features, because {model.feature_label(som, feature)} "
        f"holds {share:.1%} of the distortion. Unless that is intended, scale the features or "
        'train with feature_weights="standardize".'
    )
    return [Finding("dominant_feature", (), (feature,), share, message)]
