"""`VoronoiStats`: all that training and the decomposition need to know of the data."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fastsom.kernels import voronoi
from fastsom.kernels.tile import CHUNK
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, frozen, padded, restored
from fastsom.search.prototypes import Prototypes


def merge_moments(moments: Floats, other: Floats, threads: int) -> None:
    """Add `other` to `moments` in place."""
    pool.run_ranges(voronoi.merge, len(moments), moments[0].size, threads, moments, frozen(other))


@dataclass(frozen=True, eq=False, repr=False)
class VoronoiStats:
    """The weight, centroid and scatter of the samples that each unit wins.

    Get them from `Map.voronoi`. Those of one map add up, with ``+`` or ``sum``, to the statistics
    of all their samples, so data can be read in parts.

    Attributes
    ----------
    hits : ndarray of shape (n_units,)
        The summed weight of the samples that each unit won.

    Examples
    --------
    >>> from fastsom import Map
    >>> som = Map([[1], [10]], (2,))
    >>> stats = som.voronoi([[0], [9]]) + som.voronoi([[2], [11], [10]])
    >>> stats.hits, stats.centroids.ravel()
    (array([2., 3.]), array([ 1., 10.]))
    """

    hits: Floats
    moments: Floats
    prototypes: Prototypes
    has_gaps: bool

    def __post_init__(self) -> None:
        self.hits.setflags(write=False)
        self.moments.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, hits=restored(state["hits"]), moments=restored(state["moments"]))

    def _moment(self, which: int) -> Floats:
        return self.moments[:, which, : self.prototypes.codebook.shape[1]]

    @property
    def counts(self) -> Floats:
        """N_j per unit and feature: the summed weight of the samples that have that feature."""
        return self._moment(voronoi.WEIGHT)

    @property
    def centroids(self) -> Floats:
        """n_j per unit and feature. NaN where the count is zero."""
        centroids = self._moment(voronoi.ANCHOR) + self._moment(voronoi.OFFSET)
        return np.where(self.counts > 0, centroids, np.nan)

    @property
    def scatter(self) -> Floats:
        """The weighted sum of squared deviations from the centroid, per unit and feature."""
        return self._moment(voronoi.SCATTER)

    @property
    def total_scatter(self) -> Floats:
        """Per feature, the weighted sum of squared deviations of all samples from their mean.

        Unlike `scatter`, it includes the feature weights.
        """
        weights = self.prototypes.weights
        return np.where(weights > 0, self._merged().scatter[0], 0) * weights

    @property
    def mean(self) -> Floats:
        """The mean of all samples. NaN for a feature that none has."""
        return np.asarray(self._merged().centroids[0])

    @property
    def sds(self) -> Floats:
        """The standard deviation of all samples, without the feature weights."""
        whole = self._merged()
        return np.asarray(np.sqrt(whole.scatter / np.where(whole.counts > 0, whole.counts, 1))[0])

    def _merged(self) -> "VoronoiStats":
        whole = np.zeros((1, *self.moments.shape[1:]))
        voronoi.merge_units(whole, self.moments)
        return VoronoiStats(self.hits.sum(keepdims=True), whole, self.prototypes, self.has_gaps)

    @property
    def squared_error(self) -> float:
        """The weighted sum of the squared Euclidean distances from the samples to their winners."""
        gaps = self._moment(voronoi.ANCHOR) - self.prototypes.codebook
        gaps += self._moment(voronoi.OFFSET)
        per_feature = np.einsum("uf,uf,uf->f", gaps, gaps, self.counts) + self.scatter.sum(axis=0)
        weights = self.prototypes.weights
        return float((per_feature[weights > 0] * weights[weights > 0]).sum())

    @property
    def explained_variance(self) -> float:
        """One minus the squared error over the total scatter."""
        scatter = self.total_scatter.sum()
        squared = self.squared_error
        return float(1 - squared / scatter if scatter else squared == 0)

    def __add__(self, other: "VoronoiStats") -> "VoronoiStats":
        if not isinstance(other, VoronoiStats):
            return NotImplemented
        if not self.prototypes.same_as(other.prototypes):
            raise ValueError(
                "cannot add statistics from different codebooks, metrics or feature weights; "
                "compute both with the same map"
            )
        moments = self.moments.copy()
        merge_moments(moments, other.moments, threads=1)
        has_gaps = self.has_gaps or other.has_gaps
        return VoronoiStats(self.hits + other.hits, moments, self.prototypes, has_gaps)

    def __radd__(self, other: Literal[0]) -> "VoronoiStats":
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        return (
            f"VoronoiStats(weight {self.hits.sum():g} in "
            f"{np.count_nonzero(self.hits)} of {len(self.hits)} units)"
        )


def require_gathered_with(stats: VoronoiStats, prototypes: Prototypes) -> None:
    """Refuse statistics of other winners than these prototypes'."""
    if not stats.prototypes.same_as(prototypes):
        raise ValueError(
            "these statistics come from another map's codebook or feature weights; "
            "compute them with som.voronoi(X)"
        )


def stats_of_moments(
    prototypes: Prototypes, hits: Floats, counts: Floats, centroids: Floats, scatter: Floats
) -> VoronoiStats:
    """Return the statistics that have these attributes."""
    moments = np.zeros((len(hits), voronoi.N_MOMENTS, counts.shape[1]))
    moments[:, voronoi.WEIGHT] = counts
    moments[:, voronoi.ANCHOR] = np.nan_to_num(centroids)
    moments[:, voronoi.SCATTER] = scatter
    return VoronoiStats(hits.copy(), padded(moments, (1, 1, CHUNK)), prototypes, has_gaps=True)
