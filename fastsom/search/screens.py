"""Build screens, with the margins that make the bounds (*) of `fastsom.kernels.screen` hold.

A float32 sum of n products, with its inputs rounded too, is off by at most
``(1 + 2**-24)**(n + 2) - 1`` times the sum of the products' magnitudes (Higham, *Accuracy and
Stability of Numerical Algorithms*, section 3.1). By Cauchy-Schwarz that sum is at most
``|y| |c_j|``, plus ``|c_j|²`` for the bias and the gap marks. So an estimate is off by at most

    error (|y| |c_j| + |c_j|²)  <=  slack(y) + 1.5 error |c_j|²,

with the slack of `fastsom.kernels.search`. Taking the last term out of the bias gives the lower
bound in (*), and twice that term is the `excess` of the upper bound.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fastsom.kernels.codebook import group_points
from fastsom.kernels.screen import INT16_LENGTH, UNDERFLOW, Frame, Groups, Panels
from fastsom.kernels.tile import PANEL, WIDTH
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, padded, round_up
from fastsom.search.frame import FramedCodebook
from fastsom.search.subspace import Subspace

#: The margins below leave out second-order terms, which 10% covers up to this many features.
MAX_PROJECTED_FEATURES = 2**15
#: Up to this depth a rounded vector is shorter than 2**15, so int32 sums cannot overflow.
MAX_INT16_DEPTH = 2**12

_NO_FLOATS = np.empty((0, 0), np.float32)
_NO_PAIRS = np.empty((0, 0), np.int32)


@dataclass(frozen=True)
class Screen:
    """One way to estimate the scores, as the kernels take it."""

    frame: Frame
    panels: Panels
    groups: Groups
    basis: Array  #: float32, padded to whole tiles; empty unless rows are projected
    gap_mark: float  #: 0 unless the screen is for rows with missing values

    @property
    def is_grouped(self) -> bool:
        """Whether it rules out groups of units."""
        return len(self.groups.vectors) > 0

    def without_groups(self) -> "Screen":
        """Return the screen that scans all of the same places."""
        return replace(self, groups=_one_group(len(self.panels.units)))


@dataclass(frozen=True)
class Layout:
    """The places of the units: group after group, each padded with `NO_UNIT` to whole panels."""

    units: Indices
    starts: Indices
    is_grouped: bool = False

    @classmethod
    def in_order(cls, units: Indices) -> "Layout":
        """Lay the units out as one run."""
        places = np.full(round_up(len(units), PANEL), NO_UNIT)
        places[: len(units)] = units
        return cls(places, np.array([0, len(places)]))

    @classmethod
    def in_groups(cls, units: Indices, points: Floats, max_size: int) -> "Layout":
        """Lay the units out in groups that are compact among `points`."""
        order = units.copy()
        ends = np.zeros(len(units), np.intp)
        group_points(points, max_size, order, ends, np.zeros((3, points.shape[1])))
        firsts = np.flatnonzero(ends)
        sizes = ends[firsts] - firsts
        starts = np.concatenate([[0], np.cumsum(sizes + -sizes % PANEL)])
        places = np.full(starts[-1], NO_UNIT)
        places[np.arange(len(units)) + np.repeat(starts[:-1] - firsts, sizes)] = order
        return cls(places, starts, is_grouped=True)


def _sum_error(n_products: int) -> float:
    """Bound the relative error of a float32 sum, with room for the few steps around it."""
    return 1.01 * math.expm1(min((n_products + 8) * 2.0**-24, 1.0))


def full_screen(framed: FramedCodebook, layout: Layout, *, int16: bool = False) -> Screen:
    """Estimate the scores from all features: ``z = y`` and ``vector_j = -c_j``."""
    points = framed.points[:, : framed.frame.codebook.shape[1]]
    return _assemble(framed, layout, points, _sum_error(points.shape[1]), int16=int16)


def gap_screen(framed: FramedCodebook, layout: Layout, *, int16: bool = False) -> Screen:
    """Estimate the scores of rows with gaps, at twice the depth.

    A missing feature f has y_f = 0, and its share ``c_f² / 2`` of the bias must go. So z is
    followed by a mark g for each gap, and c_j by ``c_f² / 2 g``. Any g will do; this one gives both
    halves of a vector a like size, which suits int16.
    """
    points = framed.points[:, : framed.frame.codebook.shape[1]]
    zoom = framed.frame.zoom
    mark = float(np.float32(max(np.abs(points).max() * zoom / 2, 1.0)))
    points = np.hstack([points, points * (points * (zoom / 2 / mark))])
    return _assemble(framed, layout, points, _sum_error(points.shape[1]), int16=int16, mark=mark)


def projected_screen(
    framed: FramedCodebook, layout: Layout, subspace: Subspace, rank: int
) -> Screen:
    """Estimate the scores from `rank` directions.

    ``y · c`` is the product of the two projections, plus that of the two residuals. The latter lies
    between minus and plus the product of their lengths, which become one more coordinate. Each
    coordinate of the row's projection is a float32 sum over all features, so the projection is off
    by at most ``sqrt(rank)`` such errors times ``|y|``.
    """
    n_features = len(subspace.basis)
    error = 1.1 * (math.sqrt(rank) * _sum_error(n_features) + _sum_error(rank + 1))
    points = subspace.coordinates[:, :rank]
    outside = framed.lengths - np.einsum("ij,ij->i", points, points)
    # The basis is orthonormal to float64 rounding only, and so `outside` could be a little low.
    residuals = np.sqrt(np.maximum(outside, 0) + framed.lengths * (error * 2.0**-24))
    basis = padded(subspace.basis[:, :rank], (1, WIDTH), np.float32)
    return _assemble(framed, layout, np.column_stack([points, residuals]), error, basis=basis)


def _assemble(
    framed: FramedCodebook,
    layout: Layout,
    points: Floats,
    error: float,
    *,
    basis: Array = _NO_FLOATS,
    int16: bool = False,
    mark: float = 0.0,
) -> Screen:
    """Put the units' `points` in their places, zoomed. With a basis, the last is the residual."""
    zoom = framed.frame.zoom
    is_padding = layout.units == NO_UNIT
    units = np.where(is_padding, layout.units[0], layout.units)
    depth = points.shape[1]
    rank = depth - 1 if basis.size else depth

    vectors = np.multiply(points, -zoom, out=np.empty(points.shape, np.float32))[units]
    vectors[is_padding] = 0
    lengths = framed.lengths[units] * zoom * zoom
    bias = np.where(is_padding, np.inf, lengths * (0.5 - 1.5 * error)).astype(np.float32)
    firsts = np.arange(0, len(units), PANEL)
    excess = (np.maximum.reduceat(lengths * ~is_padding, firsts) * (3 * error)).astype(np.float32)
    residuals = -np.minimum.reduceat(vectors[:, rank], firsts) if basis.size else excess[:0]
    groups = _balls(layout, vectors, rank) if layout.is_grouped else _one_group(len(units))

    pairs = _NO_PAIRS
    step = 0.0
    pair_error = 0.0
    if int16:
        # Rounding moves a vector by at most sqrt(depth) / 2 steps, and that goes for both factors.
        longest = math.sqrt(np.einsum("ij,ij->i", vectors, vectors).max() + UNDERFLOW)
        step = longest / INT16_LENGTH
        pairs = padded(np.rint(vectors / np.float32(step)), (1, 2), np.int16).view(np.int32)
        pair_error = 1.05 * (math.sqrt(depth) + 0.1) * step
        vectors = _NO_FLOATS
    panels = Panels(
        units, bias, vectors, pairs, excess, residuals, depth, rank, error, step, pair_error
    )
    return Screen(framed.frame, panels, groups, basis, mark)


def _one_group(n_places: int) -> Groups:
    no_bias = np.empty(0, np.float32)
    return Groups(np.array([0, n_places // PANEL]), _NO_FLOATS, no_bias, no_bias, 0.0, 0.0)


def _balls(layout: Layout, vectors: Array, rank: int) -> Groups:
    """Enclose each group in a ball. `fastsom.kernels.search._aim_at_balls` derives the biases."""
    depth, firsts = vectors.shape[1], layout.starts[:-1]
    is_unit = layout.units != NO_UNIT
    points = vectors[:, :rank].astype(np.float64)
    centers = np.add.reduceat(points, firsts) / np.add.reduceat(is_unit, firsts, dtype=int)[:, None]
    centers = centers.astype(np.float32).astype(np.float64)
    points -= np.repeat(centers, np.diff(layout.starts), axis=0)
    radii = np.sqrt(np.maximum.reduceat(np.einsum("ij,ij->i", points, points) * is_unit, firsts))
    lengths = np.einsum("ij,ij->i", centers, centers)
    error = _sum_error(depth + 1)
    radii += error * (radii + np.sqrt(lengths))  # for the rounding of the points and of this radius

    n_groups = len(firsts)
    balls = np.zeros((round_up(n_groups, PANEL), depth + 1), np.float32)
    balls[:n_groups, :rank] = centers
    balls[:n_groups, depth] = -radii
    biases = np.full((2, len(balls)), np.inf, np.float32)
    biases[:, :n_groups] = lengths / 2, (lengths - radii**2) / 2 - error * (lengths + radii**2)
    starts = layout.starts[np.minimum(np.arange(len(balls) + 1), n_groups)] // PANEL
    max_residual = -float(vectors[:, rank:].min(initial=0)) * (1 + error)
    return Groups(starts, balls, biases[0], biases[1], max_residual, error)
