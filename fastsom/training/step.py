"""One update of the batch map (Eq. 3)."""

import numpy as np

from fastsom.data import checks
from fastsom.geometry.smoothing import along_line, neighborhood_sums, stencils
from fastsom.kernels.batch import divide_sums, weigh_centroids
from fastsom.kernels.smooth import SPAN
from fastsom.kernels.tile import CHUNK
from fastsom.model import Map
from fastsom.runtime import pool
from fastsom.runtime.arrays import aligned, round_up
from fastsom.search.stats import VoronoiStats


def batch_step(
    som: Map, stats: VoronoiStats, radius: float | None = None, *, n_jobs: int | None = None
) -> Map:
    """Return the map after one batch update (Eq. 3), ``m_j = sum h_ij N_i n_i / sum h_ij N_i``.

    A prototype, or a feature of one, that no weight reaches stays as it was.

    Parameters
    ----------
    som : Map
    stats : VoronoiStats
        From ``som.voronoi``; add up those of several parts to train on data that come in parts.
    radius : float, optional
        The radius of this update and of the new map. By default the map's own.
    n_jobs : int, optional

    Examples
    --------
    >>> som = Map([[0], [10]], (2,))
    >>> batch_step(som, som.voronoi([[1], [3], [8]]), radius=0).codebook.ravel()
    array([2., 8.])
    """
    if not isinstance(stats, VoronoiStats):
        raise TypeError(f"expected the VoronoiStats of som.voronoi(X), not {type(stats).__name__}")
    stats, threads = stats.checked(Map.check(som).prototypes), pool.thread_count(n_jobs)
    radius = som.radius if radius is None else checks.non_negative(radius, "radius")
    n_units, _, width = stats.moments.shape
    gaps, heaviest = stats.has_gaps, float(stats.hits.max()) or 1.0

    used = 2 * width if gaps else width + CHUNK
    sums, extremes = aligned((n_units, round_up(used, SPAN)), np.float64), np.empty((2, width))
    sums[:, used:] = 0
    inputs = stats.moments, heaviest, gaps
    pool.run_ranges(weigh_centroids, width // CHUNK, 25 * n_units, threads, *inputs, sums, extremes)
    weights = slice(width, width + (som.n_features if gaps else 1))
    if (on_line := along_line(sums, weights, som.grid, som.neighborhood, radius)) is not None:
        sums = on_line
    else:
        for stencil in stencils(som.grid, som.neighborhood, radius):  # each frees the one before
            sums = neighborhood_sums(sums, [stencil], threads)
    codebook = np.empty_like(som.codebook)
    pool.run_ranges(
        divide_sums, n_units, 3 * width, threads, sums, gaps, extremes, som.codebook, codebook
    )
    if np.isnan(codebook.min()):  # a feature's first values go to all units that lack it
        codebook = np.where(np.isnan(codebook), stats.mean, codebook)
    return som.moved(codebook, radius)
