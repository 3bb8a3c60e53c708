"""One unscaled feature that drowns the others."""

import numpy as np

from fastsom.analysis.diagnosis.finding import Finding
from fastsom.quality.assessment import Assessment

_DOMINANT = 0.9


def find_dominant_feature(found: Assessment) -> list[Finding]:
    """Report a feature that holds nearly all of both the data's variance and the distortion."""
    som, variances = found.som, found.stats.total_scatter
    feature = int(variances.argmax())
    if np.count_nonzero(variances) < 2 or variances[feature] < _DOMINANT * variances.sum():
        return []
    per_feature = found.decomposition.per_feature
    share = float(per_feature[feature] / (per_feature.sum() or 1))
    if share < _DOMINANT:
        return []
    message = (
        f"The map all but ignores the other features, because {som.feature_label(feature)} "
        f"holds {share:.1%} of the distortion. Unless that is intended, scale the features or "
        'train with feature_weights="standardize".'
    )
    return [Finding("dominant_feature", (), (feature,), share, message)]
