"""The local shape of a map: how far each neighbourhood is from a flat, even sheet.

The paper's neighbourhood variance is taken about a local mean. At a border all neighbours lie to
one side, so the mean is off and even a perfect map looks strained. A local plane has no such bias.
"""

import functools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.geometry.smoothing import run_stencil, stencils
from fastsom.kernels.planes import MAX_AXES, Planes, fit_planes
from fastsom.kernels.smooth import Stencil
from fastsom.kernels.tile import CHUNK
from fastsom.model.map import Map, MapLike, map_of, prototypes_of
from fastsom.runtime.arrays import Floats, aligned, padded
from fastsom.runtime.pool import thread_count

#: Planes are fitted to the units within this distance, whatever the map's own radius.
REACH = 2.5
# Where neighbours all but coincide, noise would pass for faults. So their variance counts as at
# least this share of the mean.
_LEAST_VARIANCE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class LocalShape:
    """Scores of each unit against the plane through its neighbours' prototypes.

    Attributes
    ----------
    stretch, bend : ndarray of shape (n_units, n_features)
        The variance of those prototypes, split into what the plane explains and what it leaves.
        Both include the feature weights. A graph has no coordinates, and so no stretch.
    residual : ndarray of shape (n_units, n_features)
        The unit's own prototype minus the plane, times the root of the feature weights.
    """

    stretch: Floats
    bend: Floats
    residual: Floats

    def _per_variance(self, values: Floats) -> Floats:
        variance = np.einsum("uf->u", self.stretch + self.bend)
        floor = _LEAST_VARIANCE * variance.mean() or np.inf
        return np.asarray(values / np.maximum(variance, floor))

    @property
    def bend_share(self) -> Floats:
        """Bend over stretch plus bend: 0 on a flat sheet, and high along a twist or a fold."""
        return self._per_variance(self.bend.sum(axis=1))

    @cached_property
    def misfit(self) -> Floats:
        """The squared residual over stretch plus bend: well above 1 for a misplaced unit."""
        return self._per_variance(np.einsum("uf,uf->u", self.residual, self.residual))

    def __repr__(self) -> str:
        return (
            f"LocalShape(largest misfit {self.misfit.max():.3g}, "
            f"largest bend share {self.bend_share.max():.3g})"
        )


def local_shape(som: MapLike, *, n_jobs: int | None = None) -> LocalShape:
    """Score each unit against a plane fitted, in grid coordinates, to its neighbours' prototypes.

    Examples
    --------
    >>> local_shape(Map([[0], [1], [2], [3], [4], [5], [6], [9]], (8,))).misfit.round()[[0, 3, 7]]
    array([ 0.,  0., 19.])
    """
    som = map_of(som)
    return shape_of(som.grid, weighted_points(som), thread_count(n_jobs))


def weighted_points(som: Map) -> Floats:
    """Return the prototypes in a space where plain distances are the map's."""
    codebook = prototypes_of(som).codebook
    return np.asarray((codebook - codebook[0]) * np.sqrt(prototypes_of(som).weights))


def quantile(values: Floats, share: float) -> float:
    """Return the value that this share of the values do not exceed, without interpolating."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


@functools.lru_cache(maxsize=1)
def _surroundings(grid: Grid) -> tuple[Stencil, tuple[Floats, Floats]]:
    """Return the stencil of a plane, and the units' positions with their periods."""
    positions = np.zeros((grid.n_units, MAX_AXES))
    periods = np.zeros(MAX_AXES)
    if grid.positions is not None and not grid.graph:
        n_axes = len(grid.shape)
        positions[:, :n_axes] = grid.positions
        periods[:n_axes] = np.multiply(grid.shape, grid.wraps)[::-1]
        if grid.lattice == "hex":
            periods[1] *= np.sqrt(0.75)
    return stencils(grid, "epanechnikov", REACH)[0], (positions, periods)


def shape_of(grid: Grid, points: Floats, threads: int) -> LocalShape:
    """Fit the planes to `points`."""
    stencil, places = _surroundings(grid)
    chunks = padded(points, (1, CHUNK))
    planes = Planes(*aligned((3, *chunks.shape), np.float64))

    def task(start: int, stop: int, stencil: Stencil, taps: tuple[Floats, Floats]) -> None:
        axes = np.empty((MAX_AXES, len(taps[0]) + 1))
        fit_planes(start, stop, stencil, taps, places, chunks, planes, axes)

    run_stencil(task, stencil, 30 + chunks.shape[1], threads)
    expected, stretch, bend = (array[:, : points.shape[1]] for array in planes)
    return LocalShape(stretch, bend, points - expected)
