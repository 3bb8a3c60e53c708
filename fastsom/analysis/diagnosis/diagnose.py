"""Gather the findings."""

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.diagnosis.codes import find_codes
from fastsom.analysis.diagnosis.disorder import find_disorder
from fastsom.analysis.diagnosis.dominance import find_dominant_features
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.mixed import find_mixed
from fastsom.analysis.diagnosis.outliers import find_outliers
from fastsom.analysis.diagnosis.ruin import find_ruin
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.model.map import Map, MapLike, encoding_of, map_of
from fastsom.quality.assessment import Assessment, assess
from fastsom.runtime.pool import thread_count

# The sample has about so many values, which are sorted in a few milliseconds.
_SAMPLE_VALUES = 2**19
# However wide the rows are, the ends of a feature need so many.
_LEAST_SAMPLED = 500
# With so many, even a large map's units have enough to show two populations.
_MOST_SAMPLED = 20_000


def diagnose(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> list[Finding]:
    """Tell what is wrong with a map, where and in which features, worst first.

    It needs no good map to compare with. This goes beyond the paper, and is a calibrated heuristic.

    ====================  =========================================================================
    kind                  meaning
    ====================  =========================================================================
    ``disordered``        Neighbouring units are hardly more alike than any others.
    ``collapsed``         The prototypes have shrunk toward the mean.
    ``mismatch``          These data have moved from those that the map fits.
    ``no_data_value``     A code such as -9999 was taken for a number.
    ``mixed``             A unit holds several populations.
    ``misplaced``         Single units that belong elsewhere.
    ``twist``             A seam between rows or columns, beyond which a 2-D map is mirrored.
    ``fold``              The map bends back on itself, though the data are flat.
    ``outlier``           A few samples dominate one unit in one feature.
    ``dominant_feature``  Unscaled features hold nearly all of the distortion.
    ====================  =========================================================================

    Examples
    --------
    >>> import fastsom
    >>> X = np.random.default_rng(0).random((2000, 2)) * [1, 1.5]
    >>> som = fastsom.train(X, (12, 8), feature_names=["x", "y"])
    >>> diagnose(som, X)
    []
    >>> print(diagnose(fastsom.faults.twist(som, 5), X)[0].message)
    The map is twisted between rows 4 and 5: beyond that seam it is mirrored, mainly in x.
    """
    som = map_of(som)
    features = encoding_of(som).table(X, sample_weight)
    return findings_of(assess_for_diagnosis(som, features, thread_count(n_jobs)))


def assess_for_diagnosis(som: Map, features: Table, threads: int) -> Assessment:
    """Search the data once, and keep the sample that a diagnosis needs."""
    n_sampled = int(np.clip(_SAMPLE_VALUES // som.n_features, _LEAST_SAMPLED, _MOST_SAMPLED))
    return assess(som, features, threads, n_sampled=n_sampled)


def findings_of(assessment: Assessment) -> list[Finding]:
    """Diagnose a map that has been assessed. What only follows from another fault is left out."""
    codes = find_codes(assessment)
    coded = {feature for code in codes for feature in code.features}

    def is_due_to_codes(finding: Finding) -> bool:
        return bool(finding.features) and coded.issuperset(finding.features)

    dominant = find_dominant_features(assessment)
    ruin = find_ruin(assessment)
    if ruin and not is_due_to_codes(ruin):
        # In a ruined map, single units mean nothing. Nor do the scales of data that have moved.
        others = [ruin] if ruin.kind == "mismatch" else [ruin, *dominant]
    else:
        others = [*dominant, *_local_findings(assessment, coded)]
    findings = codes + [finding for finding in others if not is_due_to_codes(finding)]
    return sorted(findings, key=lambda finding: -finding.severity)


def _local_findings(assessment: Assessment, coded: set[int]) -> list[Finding]:
    """Find the faults of single units. Outliers and codes also pull units out of place."""
    outliers = find_outliers(assessment)
    pulled = {outlier.units for outlier in outliers}
    others = find_disorder(assessment).findings + find_mixed(assessment)
    return outliers + [
        finding
        for finding in others
        if finding.units not in pulled and coded.isdisjoint(finding.features)
    ]
