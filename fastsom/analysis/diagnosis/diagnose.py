"""Gather the findings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import faults
from fastsom.analysis.diagnosis import shape
from fastsom.analysis.diagnosis.codes import find_codes
from fastsom.analysis.diagnosis.dominance import find_dominant_features
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.folds import Fold, excess_dimensions, find_fold
from fastsom.analysis.diagnosis.misplaced import Misplaced, find_strays, find_swaps
from fastsom.analysis.diagnosis.mixed import find_mixed
from fastsom.analysis.diagnosis.outliers import find_outliers
from fastsom.analysis.diagnosis.ruin import find_ruin
from fastsom.analysis.diagnosis.twists import Twist, find_twists
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.model.map import Map, MapLike, encoding_of, map_of
from fastsom.quality.assessment import Assessment, assess
from fastsom.runtime.arrays import Indices
from fastsom.runtime.pool import thread_count

_MAX_ROUNDS = 4
# A small map is rough, so undoing a twist must gain this share of all its squared edges.
_SMALL_MAP, _SMALL_MAP_GAIN = 50, 0.12
_SAMPLE_ROWS, _SAMPLE_VALUES = 20_000, 2**19


@dataclass(frozen=True)
class Disorder:
    """The faults of a codebook's order. `order` puts its units back, as far as is known."""

    findings: list[Finding]
    order: Indices
    strays: list[Misplaced]
    needs_training: bool


def find_disorder(som: Map, threads: int) -> Disorder:
    """Find twists, swaps, strays and folds. Each is undone before the search goes on."""
    grid = som.grid
    points = shape.weighted_points(som)
    points /= np.abs(points).max() or 1
    order = np.arange(grid.n_units)
    findings = []
    is_smooth = False

    def in_given_map(fault: Misplaced) -> Finding:
        return fault._replace(units=tuple(sorted(order[list(fault.units)].tolist()))).finding(som)

    def counts(twist: Twist) -> bool:
        """Pass over the bow ties that a sheet cannot avoid if its data lie along a line."""
        steps = np.diff(points[grid.edges], axis=1) if grid.n_units < _SMALL_MAP else np.zeros(1)
        if 2 * twist.per_feature.sum() < _SMALL_MAP_GAIN * np.vdot(steps, steps):
            return False
        return twist.is_sharp or excess_dimensions(som, 2, threads) >= 0

    for _ in range(_MAX_ROUNDS):
        step = np.arange(grid.n_units)
        swaps = []
        twists: list[Twist] = find_twists(grid, points, counts)
        if not twists:
            local = shape.fit(grid, points, threads)
            swaps = find_swaps(grid, points, local)
        if not twists and not swaps:
            strays = find_strays(grid, local, som.radius)
            break
        for twist in twists:
            findings.append(twist.finding(som))
            step = step[faults.mirroring(grid, twist.start, twist.axis)]
            is_smooth |= not twist.is_sharp
        for swap in swaps:
            findings.append(in_given_map(swap))
            step[list(swap.units)] = swap.units[::-1]
        points, order = points[step], order[step]
    else:
        strays, is_smooth = [], True

    for stray in strays:
        findings.append(in_given_map(stray))
        points[stray.units] -= local.residual[stray.units]
    fold: Fold | None = find_fold(som, points, threads)
    if fold:
        findings.append(fold._replace(units=np.sort(order[fold.units])).finding(som))
    return Disorder(findings, order, strays, is_smooth or bool(fold and fold.is_needless(som)))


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
    ``mismatch``          These data are not what the map fits.
    ``no_data_value``     A code such as -9999 was taken for a number.
    ``mixed``             A unit holds several populations.
    ``misplaced``         Single units that belong elsewhere.
    ``twist``             A seam between rows or columns, beyond which a 2-D map is mirrored.
    ``fold``              The map bends back on itself; normal if the data have more dimensions.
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
    n_sampled = min(max(_SAMPLE_VALUES // som.n_features, 500), _SAMPLE_ROWS)
    return assess(som, features, threads, n_sampled=n_sampled)


def findings_of(assessment: Assessment) -> list[Finding]:
    """Diagnose a map that has been assessed. What only follows from another fault is left out."""
    som = assessment.som
    codes = find_codes(assessment)
    coded = {feature for code in codes for feature in code.features}
    ruin = [
        each
        for each in find_ruin(assessment)
        if each.kind != "mismatch" or not coded >= set(each.features)
    ]
    findings = [*codes, *ruin, *find_dominant_features(assessment)]
    if not ruin:
        outliers = find_outliers(som, assessment.table, assessment.stats, assessment.threads)
        local = [*find_disorder(som, assessment.threads).findings, *find_mixed(assessment)]
        local = [each for each in local if all(each.units != outlier.units for outlier in outliers)]
        findings += outliers + [
            each for each in local if coded.isdisjoint(each.features) or each.kind == "twist"
        ]
    findings = [
        each
        for each in findings
        if each in codes or not (each.features and coded >= set(each.features))
    ]
    return sorted(findings, key=lambda finding: -finding.severity)
