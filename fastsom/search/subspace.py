"""The leading directions of a codebook. A trained map is a smooth sheet, so a few hold most of it.

The products run on our own tile and threads. BLAS threads keep spinning after a call, and would
take cores from the search that follows.
"""

from dataclasses import dataclass

import numpy as np

from fastsom.kernels.codebook import orthonormalize
from fastsom.kernels.tile import CHUNK, PANEL, WIDTH, multiply_panels
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, aligned, padded, spread_indices
from fastsom.runtime.simd import LANES
from fastsom.search.frame import FramedCodebook

# A few prototypes for each direction span it well enough.
_UNITS_PER_DIRECTION = 4
# The order only has to be rough, so a few steps do.
_ORDERING_STEPS = 3


@dataclass(frozen=True)
class Subspace:
    """Orthonormal directions, the most important first, and the prototypes along them."""

    basis: Floats  #: (features, directions); a column may be all zero
    coordinates: Floats  #: (units, directions)

    @classmethod
    def along(cls, framed: FramedCodebook, basis: Floats, threads: int) -> "Subspace":
        """Take the prototypes along some directions."""
        coordinates = multiply(framed.points, padded(basis, (CHUNK, 1)), threads)
        return cls(basis, coordinates[: len(framed.lengths)])


def multiply(left: Floats, right: Floats, threads: int) -> Floats:
    """Return ``left @ right``."""
    shape = len(left), right.shape[1]
    if len(left) % PANEL or not left.flags.c_contiguous:
        left = padded(left, (PANEL, 1))
    right = padded(right, (1, LANES))
    out = aligned((len(left), right.shape[1]), np.float64)
    cost = PANEL * right.size * 2 / WIDTH
    pool.run_ranges(multiply_panels, len(left) // PANEL, cost, threads, left, right, out)
    return out[: shape[0], : shape[1]]


def leading_subspace(framed: FramedCodebook, rank: int, threads: int) -> Subspace:
    """Estimate the leading directions by one step of subspace iteration on some of the units.

    A poor estimate costs time only: the bounds hold for any orthonormal basis.
    """
    n_units, n_features = framed.frame.codebook.shape
    sample = framed.points[spread_indices(n_units, _UNITS_PER_DIRECTION * rank)]
    sample *= framed.frame.zoom
    directions = sample[spread_indices(len(sample), rank)]
    orthonormalize(directions)
    along = multiply(sample, directions.T, threads)
    directions = padded(multiply(along.T, sample, threads), (1, CHUNK))
    orthonormalize(directions)
    along = multiply(sample, directions.T, threads)
    # The same iteration on their small Gram matrix puts the directions in order of importance.
    gram = multiply(along.T, along, threads)
    rotation = np.eye(rank)
    for _ in range(_ORDERING_STEPS):
        rotation = padded(multiply(rotation[:, :rank], gram, threads), (1, CHUNK))
        rotation *= 1 / (np.abs(rotation).max() or 1)
        orthonormalize(rotation)
    basis = multiply(rotation[:, :rank], directions, threads).T
    return Subspace.along(framed, basis[:n_features], threads)
