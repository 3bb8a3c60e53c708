"""The numerators and denominators of Eq. 3, laid out for the kernels."""

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.geometry.smoothing import along_line, neighborhood_sums, stencils
from fastsom.kernels.batch import divide_sums, weigh_centroids
from fastsom.kernels.smooth import SPAN
from fastsom.kernels.tile import CHUNK
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, aligned, round_up
from fastsom.search.stats import VoronoiStats

# Rough cycles, by which the work is split among threads, to weigh one chunk of a unit.
_WEIGHING_CYCLES = 25
# Rough cycles to divide one value.
_DIVIDING_CYCLES = 3


class CentroidSums:
    """A row for each unit: N_i n_i, and then N_i, which only with gaps is one for each feature."""

    def __init__(self, stats: VoronoiStats, threads: int) -> None:
        n_units, _, width = stats.moments.shape  # the features, padded to whole chunks
        n_counts = stats.counts.shape[1] if stats.has_gaps else 1
        n_used = 2 * width if stats.has_gaps else width + CHUNK
        self._threads = threads
        self._has_gaps = stats.has_gaps
        self._counts = slice(width, width + n_counts)
        self._sums = aligned((n_units, round_up(n_used, SPAN)), np.float64)
        self._sums[:, n_used:] = 0
        # Each feature's lowest and highest centroid, beyond which rounding must not take a mean.
        self._extremes = np.empty((2, width))

        heaviest = float(stats.hits.max()) or 1.0
        arguments = stats.moments, heaviest, stats.has_gaps, self._sums, self._extremes
        cycles = _WEIGHING_CYCLES * n_units
        pool.run_ranges(weigh_centroids, width // CHUNK, cycles, threads, *arguments)

    def over_neighborhoods(self, grid: Grid, neighborhood: str, radius: float) -> None:
        """Replace each unit's row by the sum of all rows, weighted by h (Eq. 2)."""
        on_line = along_line(self._sums, self._counts, grid, neighborhood, radius)
        if on_line is not None:
            self._sums = on_line
            return
        for stencil in stencils(grid, neighborhood, radius):  # each pass frees the one before
            self._sums = neighborhood_sums(self._sums, [stencil], self._threads)

    def ratios(self, otherwise: Floats) -> Floats:
        """Divide the numerators by the denominators. Where those are 0, take `otherwise`."""
        ratios = np.empty_like(otherwise)
        arguments = self._sums, self._has_gaps, self._extremes, otherwise, ratios
        cycles = _DIVIDING_CYCLES * self._extremes.shape[1]
        pool.run_ranges(divide_sums, len(ratios), cycles, self._threads, *arguments)
        return ratios
