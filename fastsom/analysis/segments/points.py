"""A sample of the rows as points, in which distances are the map's and gaps are the data's own."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.segments.ties import Lattice, row_keys
from fastsom.data.rows import require_observed
from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, spread_indices
from fastsom.search.frame import frame_codebook
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats
from fastsom.search.subspace import leading_subspace, multiply

# So many rows show a population of one in a few thousand.
_ROWS = 60_000
# The sample is held in memory, so wide rows are bounded by their values.
_VALUES = 2**24
# A valley needs so many rows, however wide they are.
_LEAST_SAMPLED = 4000
# Wider data are projected onto the codebook's leading directions.
_WIDTH = 64
# A map of no more units has too few directions, and so waits for wider data.
_FEW_UNITS = 150
# So many rows settle the data's own leading directions.
_PRINCIPAL_ROWS = 3000
# With fewer rows for each direction, it would be fitted to their noise.
_ROWS_PER_DIRECTION = 8
# A gap is drawn around the mean of about so many values, which is then steady.
_GAP_VALUES = 20
# It gets so many times their sd, so that filled rows make no peak of their own.
_GAP_SDS = 1.2
# More units than this would reach into other segments.
_MOST_POOLED = 16


class Points(NamedTuple):
    """Points in float32, each with its unit, and each unit's share of the rows."""

    values: Array
    units: Indices
    shares: Floats


def sample_size(som: Map) -> int:
    """Return the number of rows from which segments are found."""
    return max(min(_ROWS, _VALUES // som.n_features), _LEAST_SAMPLED)


class _Filler:
    """Fills gaps from around a row's winner. The winner's own values would make a peak."""

    def __init__(self, som: Map, rows: Array, units: Indices, hits: Floats) -> None:
        self._means = prototypes_of(som).codebook
        used = np.flatnonzero(hits)
        is_known = ~np.isnan(rows)
        pooled = round(_GAP_VALUES / (hits[used].mean() * is_known.mean()))
        if not is_known.all() and (pooled := min(pooled, _MOST_POOLED, len(used) // 4)) > 1:
            among = Map(self._means[used], len(used), feature_weights=som.feature_weights)
            near = np.asarray(among.nearest(self._means, pooled)[0])
            self._means = np.asarray(sum(among.codebook[each] for each in near.T) / pooled)
        squares = np.nansum((rows - self._means[units]) ** 2, axis=0)
        self._sds = _GAP_SDS * np.sqrt(squares / np.maximum(is_known.sum(axis=0), 1))

    def filled(self, rows: Array, units: Indices, seed: int) -> Array:
        if not np.isnan(rows.min()):
            return rows
        noise = np.random.default_rng([seed, 1]).standard_normal(rows.shape, np.float32)
        return np.where(np.isnan(rows), self._means[units] + self._sds * noise, rows)


class Space:
    """The way from features to points, which is fitted to the one set of points that it makes."""

    def __init__(self, som: Map, threads: int) -> None:
        self._som = som
        self._threads = threads
        self._roots = np.sqrt(prototypes_of(som).weights)
        self._center = np.zeros(som.n_features)
        self._basis: Array | None = None

    def _scale_by(self, rows: Array, quantile: float) -> None:
        """Measure from the values nearest 0, so that a code such as 1e20 costs them no digits."""
        self._center = rows[np.abs(rows).argmin(axis=0), np.arange(rows.shape[1])].astype(float)
        spreads = np.abs((rows - self._center) * self._roots).max(axis=1)
        self._roots /= np.quantile(spreads[spreads > 0], quantile) if spreads.any() else 1

    def _project_on(self, points: Floats, rank: int) -> None:
        if 0 < rank < len(points) and self._som.n_features > 2 * rank:
            euclidean = Prototypes(points, Metric(prototypes_of(self._som).weights, True))
            frame = frame_codebook(euclidean, self._threads)
            self._basis = leading_subspace(frame, rank, self._threads).basis

    def _project_on_codebook(self) -> None:
        codebook = prototypes_of(self._som).codebook
        if codebook.shape[1] > _WIDTH * (1 if len(codebook) > _FEW_UNITS else 4):
            self._project_on(codebook, min(_WIDTH // 2, len(codebook) - 1))

    def of(self, rows: Array) -> Array:
        """Return the points of rows without gaps."""
        points = (rows - self._center) * self._roots
        points = points if self._basis is None else multiply(points, self._basis, 1)
        return np.clip(points, -1e6, 1e6).astype(np.float32)

    def sampled(self, table: Table) -> Points:
        """Draw rows, and find their winners."""
        sample = table.subset(RowSampler(table).draw(sample_size(self._som)))
        units = searcher_of(self._som, self._threads).winners(sample)
        rows = np.flatnonzero(units != NO_UNIT)
        require_observed(len(rows))
        return self.of_sample(
            sample if len(rows) == len(units) else sample.subset(rows), units[rows]
        )

    def of_sample(self, sample: Table, units: Indices) -> Points:
        """Return points that are no more lumpy than the rows' source, given the rows' winners."""
        som = self._som
        shares = self._shares(units)
        tried = spread_indices(sample.n_rows, min(2000, 2**20 // sample.n_features + 50))
        some = sample.read(tried)
        sources = encoding_of(som).columns.sources
        lattice = Lattice(some, is_level=np.bincount(sources)[sources] > 1)  # a tick box is a step
        keys = np.concatenate(sample.in_blocks(lambda _, rows: row_keys(rows), self._threads))
        filler = _Filler(som, some, units[tried], shares * len(units))
        self._scale_by(filler.filled(some, units[tried], 0), 0.2)
        if len(kept := lattice.without_copies(keys)) < len(units):
            sample = sample.subset(kept)
            units = units[kept]
        # A unit of few rows is fitted to their noise, so its directions would show chance valleys.
        count = len(units)
        width = som.n_features
        if width > min(_WIDTH, count / 2) and count < width * np.count_nonzero(shares):
            rows = spread_indices(count, _PRINCIPAL_ROWS)
            rank = min(_WIDTH // 2, max(count // _ROWS_PER_DIRECTION, 2))
            self._project_on(filler.filled(sample.read(rows), units[rows], 0).astype(float), rank)
        else:
            self._project_on_codebook()
        blur = lattice.blur(keys) * (self._basis is None)
        blurred = np.flatnonzero(blur)

        def task(rows: slice, block: Array) -> Array:
            block = filler.filled(block, units[rows], rows.start)
            if len(blurred):
                block = block.astype(np.float64)
                rng = np.random.default_rng(rows.start)
                noise = rng.standard_normal((len(block), len(blurred)), np.float32)
                block[:, blurred] += blur[blurred] * noise
            return self.of(block)

        return Points(np.concatenate(sample.in_blocks(task, self._threads)), units, shares)

    def _shares(self, units: Indices) -> Floats:
        return np.bincount(units, minlength=self._som.grid.n_units) / len(units)

    def simulated(self, stats: VoronoiStats | None) -> Points:
        """Stand in for the rows: with draws around each unit's centroid, or with the prototypes."""
        codebook = prototypes_of(self._som).codebook
        self._scale_by(codebook, 1)
        self._project_on_codebook()
        if stats is None:
            units = np.arange(len(codebook))
            return Points(self.of(codebook), units, self._shares(units))
        total = stats.hits.sum() / min(stats.hits[stats.hits > 0].min(), 1)
        count = int(min(total, _ROWS, _VALUES // codebook.shape[1]))
        units = np.searchsorted(
            stats.hits.cumsum(), (np.arange(count) + 0.5) * stats.hits.sum() / count
        )
        centroids = np.where(stats.counts > 0, stats.centroids, codebook)
        # Twice the variance, so that the draws of neighbouring units run together as their rows do.
        sds = np.sqrt(2 * stats.scatter / np.where(stats.counts > 0, stats.counts, 1))
        noise = np.random.default_rng(0).standard_normal((count, codebook.shape[1]), np.float32)
        return Points(self.of(centroids[units] + sds[units] * noise), units, self._shares(units))
