"""A diagnosis in one plain sentence."""

from collections.abc import Sequence

from fastsom.analysis.diagnosis.finding import Finding
from fastsom.quality.assessment import Assessment

_RUINED = {
    "disordered": "its units are out of order",
    "collapsed": "it has collapsed toward the mean",
    "mismatch": "it does not fit these data",
    "no_data_value": "it takes a code for no data as a number",
    "dominant_feature": "unscaled columns drown the others",
}
_FLAWED = {
    "no_data_value": "takes a code for no data as a number",
    "twist": "is twisted",
    "misplaced": "has misplaced units",
    "fold": "folds without need",
    "outlier": "has outliers",
    "mixed": "mixes populations within units",
}
_MEANINGS = (
    "detail that is too fine for its units",
    "the strain of keeping its units in order",
    "the smooth change from unit to unit",
)
#: A milder finding does not change the verdict.
_MILD = 0.1
#: Only a finding that holds this much of the map makes all of it unreliable.
_GRAVE = 0.3


def verdict(assessment: Assessment, findings: Sequence[Finding]) -> str:
    """Say whether the map can be trusted, and what the three shares mean for it."""
    ruin = [
        _RUINED[each.kind] for each in findings if each.kind in _RUINED and each.severity > _GRAVE
    ]
    flaws = [
        _FLAWED[each.kind] for each in findings if each.kind in _FLAWED and each.severity > _MILD
    ]
    start = f"This map is usable but {flaws[0]}" if flaws else "This map is sound"
    start = f"Do not rely on this map, because {ruin[0]}" if ruin else start
    shares = sorted(zip(assessment.decomposition.shares, _MEANINGS, strict=True), reverse=True)
    first, second, third = (f"{share:.0%} {meaning}" for share, meaning in shares)
    explained = max(assessment.stats.explained_variance, 0)
    return (
        f"{start}: it explains {explained:.0%} of the variance, and "
        f"its distortion is {first}, {second} and {third}."
    )
