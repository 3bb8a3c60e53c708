"""A sample of the rows as points, in which distances are the map's and gaps are the data's own."""

from typing import NamedTuple

import numpy as np

from fastsom.data.sampling import Population
from fastsom.data.table import Table, require_observed
from fastsom.model import Map
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, spread_indices
from fastsom.search.frame import frame_codebook
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats
from fastsom.search.subspace import leading_subspace, multiply

_ROWS, _FEWEST_ROWS, _VALUES = 60_000, 4000, 2**24
#: Wider data are projected onto so many of the codebook's leading directions.
_WIDTH, _FEW_UNITS = 64, 150
# A feature of at most so many values is blurred by this share of its step, and a category's level
# by the third number. Otherwise each single such feature would part the rows.
_FEW_VALUES, _STEP_BLUR, _LEVEL_BLUR = 40, 0.5, 0.6


class Points(NamedTuple):
    """Points in float32, each with its unit."""

    values: Array
    units: Indices


def sample_size(som: Map) -> int:
    """Return the number of rows from which segments are found."""
    return max(min(_ROWS, _VALUES // som.n_features), _FEWEST_ROWS)


class Space:
    """The way from features to points."""

    def __init__(self, som: Map, threads: int) -> None:
        self._som, self._threads, self._basis = som, threads, None
        self._center, self._roots = (
            som.prototypes.codebook.mean(axis=0),
            np.sqrt(som.prototypes.weights),
        )
        spread = np.abs((som.prototypes.codebook - self._center) * self._roots).max()
        self._roots = self._roots / (spread or 1)
        # The leading directions of few rows would show valleys that are only chance.
        if (
            som.n_features > _WIDTH * (1 if som.grid.n_units > _FEW_UNITS else 4)
            and som.grid.n_units > 2
        ):
            euclidean = Prototypes(som.prototypes.codebook, Metric(som.prototypes.weights, True))
            rank = min(_WIDTH // 2, som.grid.n_units - 1)
            self._basis = leading_subspace(frame_codebook(euclidean, threads), rank, threads).basis

    def of(self, rows: Array) -> Array:
        """Return the points of rows without gaps."""
        points = (rows - self._center) * self._roots
        points = points if self._basis is None else multiply(points, self._basis, 1)
        return np.clip(points, -1e6, 1e6).astype(np.float32)

    def sampled(self, table: Table) -> Points:
        """Draw rows, and find their winners."""
        sample = table.subset(Population(table).draw(sample_size(self._som)))
        units = self._som.searcher(self._threads).winners(sample)
        rows = np.flatnonzero(units != NO_UNIT)
        require_observed(len(rows))
        return self.of_sample(
            sample if len(rows) == len(units) else sample.subset(rows), units[rows]
        )

    def of_sample(self, sample: Table, units: Indices) -> Points:
        """Fill the gaps of rows from their winners, and blur the features of few values."""
        codebook = self._som.prototypes.codebook
        blur = self._blur(
            sample.read(spread_indices(sample.n_rows, min(2000, 2**20 // sample.n_features + 50)))
        )
        blurred = np.flatnonzero(blur)

        def task(rows: slice, block: Array) -> Array:
            if np.isnan(block.min()):
                block = np.where(np.isnan(block), codebook[units[rows]], block)
            if len(blurred):
                block, rng = block.astype(np.float64), np.random.default_rng(rows.start)
                block[:, blurred] += blur[blurred] * rng.standard_normal(
                    (len(block), len(blurred)), np.float32
                )
            return self.of(block)

        return Points(np.concatenate(sample.in_blocks(task, self._threads)), units)

    def _blur(self, rows: Array) -> Floats:
        steps = np.diff(np.sort(rows.astype(np.float64), axis=0), axis=0)
        counts = np.count_nonzero(steps > 0, axis=0)
        is_few = (counts > 0) & (counts < min(_FEW_VALUES, len(rows) / 4))
        blur = np.zeros(rows.shape[1])
        blur[is_few] = _STEP_BLUR * np.nanmedian(
            np.where(steps > 0, steps, np.nan)[:, is_few], axis=0
        )
        blur[self._som.is_level] = _LEVEL_BLUR
        return blur if self._basis is None else 0 * blur

    def simulated(self, stats: VoronoiStats | None) -> Points:
        """Stand in for the rows: with draws around each unit's centroid, or with the prototypes."""
        codebook = self._som.prototypes.codebook
        if stats is None:
            return Points(self.of(codebook), np.arange(len(codebook)))
        total = stats.hits.sum() / min(stats.hits[stats.hits > 0].min(), 1)
        count = int(min(total, _ROWS, _VALUES // codebook.shape[1]))
        units = np.searchsorted(
            stats.hits.cumsum(), (np.arange(count) + 0.5) * stats.hits.sum() / count
        )
        centroids = np.where(stats.counts > 0, stats.centroids, codebook)
        # Twice the variance, so that the draws of neighbouring units run together as their rows do.
        sds = np.sqrt(2 * stats.scatter / np.where(stats.counts > 0, stats.counts, 1))
        noise = np.random.default_rng(0).standard_normal((count, codebook.shape[1]), np.float32)
        return Points(self.of(centroids[units] + sds[units] * noise), units)
