"""Gather the findings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import faults
from fastsom.analysis.diagnosis import shape
from fastsom.analysis.diagnosis.dominance import find_dominant_feature
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.folds import Fold, excess_dimensions, find_fold
from fastsom.analysis.diagnosis.misplaced import Misplaced, find_strays, find_swaps
from fastsom.analysis.diagnosis.outliers import find_outliers
from fastsom.analysis.diagnosis.twists import Twist, find_twists
from fastsom.model import Map
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Indices

_MAX_ROUNDS = 4


@dataclass(frozen=True)
class Disorder:
    """The faults of a codebook's order. `order` puts its units back, as far as is known."""

    findings: list[Finding]
    order: Indices
    strays: list[Misplaced]
    needs_training: bool


def find_disorder(som: Map, threads: int) -> Disorder:
    """Find twists, swaps, strays and folds. Each is undone before the search goes on."""
    grid, points = som.grid, shape.weighted_points(som)
    points /= np.abs(points).max() or 1
    order, findings, is_smooth = np.arange(grid.n_units), [], False

    def in_given_map(fault: Misplaced) -> Finding:
        return fault._replace(units=tuple(sorted(order[list(fault.units)].tolist()))).finding(som)

    def counts(twist: Twist) -> bool:
        """Pass over the bow ties that a sheet cannot avoid if its data lie along a line."""
        return twist.is_sharp or excess_dimensions(som, 2, threads) >= 0

    for _ in range(_MAX_ROUNDS):
        step, swaps = np.arange(grid.n_units), []
        twists: list[Twist] = find_twists(grid, points, counts)
        if not twists:
            local = shape.fit(grid, points, threads)
            swaps = find_swaps(grid, points, local)
        if not twists and not swaps:
            strays = find_strays(grid, local)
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


def _explains(outlier: Finding, other: Finding) -> bool:
    """Tell whether a finding only follows from an outlier, which drags a unit and its feature."""
    if other.kind == "dominant_feature":
        return other.features == outlier.features and outlier.severity > 0.5
    return other.units == outlier.units


def diagnose(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> list[Finding]:
    """Tell what is wrong with a map, where and in which features, worst first.

    It needs no good map to compare with. This goes beyond the paper, and is a calibrated heuristic.

    ====================  =========================================================================
    kind                  meaning
    ====================  =========================================================================
    ``misplaced``         Single units that belong elsewhere.
    ``twist``             A seam between rows or columns, beyond which a 2-D map is mirrored.
    ``fold``              The map bends back on itself; normal if the data have more dimensions.
    ``outlier``           A few samples dominate one unit in one feature.
    ``dominant_feature``  One unscaled feature holds nearly all of the distortion.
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
    return findings_of(Assessment(som, X, sample_weight, n_jobs))


def findings_of(found: Assessment) -> list[Finding]:
    """Diagnose a map that has been assessed. Only a suspected outlier costs a second search."""
    outliers = find_outliers(found.som, found.table, found.stats, found.threads)
    others = [*find_disorder(found.som, found.threads).findings, *find_dominant_feature(found)]
    findings = outliers + [each for each in others if not any(_explains(o, each) for o in outliers)]
    return sorted(findings, key=lambda finding: -finding.severity)
