"""Faults in a map's order. One hides another, so each is undone before the search goes on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fastsom.analysis import faults
from fastsom.analysis.diagnosis import shape
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.folds import excess_dimensions, needless_fold
from fastsom.analysis.diagnosis.misplaced import Misplaced, find_strays, find_swaps
from fastsom.analysis.diagnosis.retraining import GAIN, distortion, retrained
from fastsom.analysis.diagnosis.twists import Twist, find_twists
from fastsom.model.map import Map, moved
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Floats, Indices

# A map that is not in order after so many rounds is tangled, and needs training instead.
_MAX_ROUNDS = 4
# A map of fewer units is rough enough to look twisted by chance.
_SMALL_MAP = 50
# Undoing its twist must therefore gain this share of all its squared edges.
_SMALL_MAP_GAIN = 0.12


@dataclass(frozen=True)
class Disorder:
    """What is wrong with a codebook's order."""

    findings: list[Finding]
    put_back: Map  #: with its units in their places, as far as those are known
    needs_training: bool  #: whether putting them back is not enough


def find_disorder(assessment: Assessment) -> Disorder:
    """Undo twists and swaps until there are none. Then look for strays and folds."""
    som, threads = assessment.som, assessment.threads
    grid = som.grid
    points = shape.weighted_points(som)
    points /= np.abs(points).max() or 1
    order = np.arange(grid.n_units)
    findings: list[Finding] = []
    strays: list[Misplaced] = []
    needs_training = False

    for _ in range(_MAX_ROUNDS):
        undo = np.arange(grid.n_units)
        if twists := find_twists(grid, points, partial(_is_fault, som, points, threads)):
            for twist in twists:
                findings.append(twist.finding(som))
                undo = undo[faults.mirroring(grid, twist.start, twist.axis)]
                needs_training |= not twist.is_sharp
        else:
            local = shape.shape_of(grid, points, threads)
            swaps = find_swaps(grid, points, local)
            if not swaps:
                strays = find_strays(grid, local, som.radius)
                break
            for swap in swaps:
                findings.append(_in_given_map(swap, order).finding(som))
                undo[list(swap.units)] = swap.units[::-1]
        points = points[undo]
        order = order[undo]
    else:
        needs_training = True

    for stray in strays:
        findings.append(_in_given_map(stray, order).finding(som))
        points[stray.units] -= local.residual[stray.units]
    if fold := needless_fold(som, points, assessment.sample.table, threads):
        findings.append(fold._replace(units=np.sort(order[fold.units])).finding(som))
        needs_training = True
    put_back = faults.reordered(som, order)
    for stray in strays:
        put_back = _among_neighbors(put_back, *stray.units)
    disorder = Disorder(_each_once(findings), put_back, needs_training)
    if findings and not _can_be_mended(disorder, assessment):
        return Disorder([], som, needs_training=False)
    return disorder


def _can_be_mended(disorder: Disorder, assessment: Assessment) -> bool:
    """Tell whether a repair lowers the distortion. If not, the data's shape looks like a fault."""
    sample, threads = assessment.sample.table, assessment.threads
    own = distortion(assessment.som, sample, threads)
    if distortion(disorder.put_back, sample, threads) <= own:
        return True
    others = retrained(disorder.put_back, sample, threads) if disorder.needs_training else []
    return any(distortion(each, sample, threads) < (1 - GAIN) * own for each in others)


def _among_neighbors(som: Map, unit: int) -> Map:
    starts, units, _ = som.grid.neighbors
    codebook = som.codebook.copy()
    codebook[unit] = codebook[units[starts[unit] : starts[unit + 1]]].mean(axis=0)
    return moved(som, codebook, unit_labels=som.unit_labels)


def _is_fault(som: Map, points: Floats, threads: int, twist: Twist) -> bool:
    """Pass over what a small map has by chance, and the bow ties of a sheet along a line."""
    if som.grid.n_units < _SMALL_MAP:
        edges = np.diff(points[som.grid.edges], axis=1)
        if twist.gain < _SMALL_MAP_GAIN * np.vdot(edges, edges):
            return False
    return twist.is_sharp or excess_dimensions(som, 2, threads) >= 0


def _in_given_map(fault: Misplaced, order: Indices) -> Misplaced:
    return fault._replace(units=tuple(sorted(order[list(fault.units)].tolist())))


def _each_once(findings: list[Finding]) -> list[Finding]:
    """Drop the repeats of a fault that one round undid and the next put back."""
    firsts = {(finding.kind, finding.units): finding for finding in reversed(findings)}
    return [finding for finding in findings if firsts[finding.kind, finding.units] is finding]
