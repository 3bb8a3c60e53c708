"""All that one search for the two nearest units tells about a map."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from fastsom.data.sampling import Population
from fastsom.data.table import Table, added, require_observed
from fastsom.decomposition import Decomposition, decompose
from fastsom.kernels.pairs import measure_from
from fastsom.kernels.tile import CHUNK
from fastsom.model import Map
from fastsom.quality import walks
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, among, frozen, padded
from fastsom.runtime.lazy import lazy
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats


@dataclass(frozen=True)
class Summary:
    """Five measures of a map. The functions of the same names define them."""

    quantization_error: float
    topographic_error: float
    combined_error: float
    explained_variance: float
    map_error: float

    def __repr__(self) -> str:
        rows = asdict(self).items()
        return "\n".join(f"{name.replace('_', ' '):20}{value:10.4g}" for name, value in rows)


class Searched:
    """A piece of the data with its k nearest units. Its methods sum over the rows that count."""

    def __init__(self, som: Map, k: int, piece: Table, threads: int) -> None:
        self._som, self.piece, self._searcher = som, piece, som.searcher(threads)
        self._metric, self._threads = som.prototypes.metric, threads
        self.found = self._searcher.nearest(piece, min(k, som.grid.n_units))
        (self._units, self._distances, has_gaps), self._weights = self.found, piece.weights
        if has_gaps or self._weights is not None:
            counted = (self._units[:, 0] != NO_UNIT) & (self._weights is None or self._weights > 0)
            self._units, self._distances = self._units[counted], self._distances[counted]
            self._weights = None if self._weights is None else self._weights[counted]

    def _total(self, values: Array) -> float:
        return float(values.sum() if self._weights is None else (values * self._weights).sum())

    @lazy
    def _pairs(self) -> tuple[Indices, Floats]:
        """The distinct pairs of winner and runner-up, and the weight of the rows that have each."""
        n_units = self._som.grid.n_units
        codes = self._units[:, 0] * n_units + self._units[:, -1]
        if n_units**2 <= 4 * len(codes):
            weights = np.bincount(codes, self._weights)
            distinct = np.flatnonzero(weights)
            weights = weights[distinct]
        else:
            distinct, places = np.unique(codes, return_inverse=True)
            weights = np.bincount(places, self._weights)
        return np.column_stack(np.divmod(distinct, n_units)), weights.astype(np.float64)

    @lazy
    def _is_apart(self) -> Array:
        pairs = self._pairs[0]
        return np.asarray(
            (walks.joining_edges(self._som, pairs, self._threads) < 0)
            & (pairs[:, 0] != pairs[:, 1])
        )

    @lazy
    def _direct(self) -> Floats:
        return walks.edge_lengths(self._som, self._threads, self._pairs[0])

    def _walked(self, lengths: Callable[[Floats], Floats], which: Array) -> Floats:
        edges = lengths(walks.edge_lengths(self._som, self._threads))
        return walks.path_lengths(
            self._som.grid.neighbors, self._pairs[0][which], edges, self._threads
        )

    @lazy
    def _detours(self) -> Floats:
        apart, lengths = self._is_apart, self._metric.lengths
        return np.maximum(self._walked(lengths, apart) - lengths(self._direct[apart]), 0)

    def weight(self) -> float:
        """Sum the weights."""
        return len(self._units) if self._weights is None else float(self._weights.sum())

    def distance(self) -> float:
        """Sum the distances to the winners."""
        return self._total(self._distances[:, 0])

    def length(self) -> float:
        """Sum the same, as the lengths in which a detour is measured."""
        return self._total(self._metric.lengths(self._distances[:, 0]))

    def apart(self) -> float:
        """Count the rows whose two units are not neighbours."""
        return float(self._pairs[1][self._is_apart].sum())

    def detour(self) -> float:
        """Sum how much longer the path from winner to runner-up is than the straight line."""
        return float((self._detours * self._pairs[1][self._is_apart]).sum())

    def path(self) -> float:
        """Sum the shortest paths along the grid from winner to runner-up."""
        weights = self._pairs[1]
        if self._metric.is_triangular:
            return float((self._direct * weights).sum()) + self.detour()
        return float((self._walked(np.asarray, weights > 0) * weights).sum())

    def stats(self) -> VoronoiStats:
        """Gather the statistics."""
        return self._searcher.assigned(self.piece, self.found.units[:, 0], self.found.has_gaps)

    def winners_of(self, rows: Indices) -> list[Indices]:
        """Return the winners of those of the whole table's ascending rows that are here."""
        return [self.found.units[among(rows, self.piece.first_row, self.piece.n_rows), 0]]

    def outlier_scores(self) -> list[tuple[Indices, Floats]]:
        """Return each row's winner and score."""
        return [(self.found.units[:, 0].copy(), self._searcher.completed(self.piece, self.found))]


def totals(
    som: Map, table: Table, k: int, threads: int, *parts: Callable[[Searched], Any]
) -> list[Any]:
    """Return the weight and some more sums over a table, from one search."""
    sums = table.fold(partial(_sums, som, k, (Searched.weight, *parts)), threads, added)
    require_observed(sums[0])
    return sums


def _sums(som: Map, k: int, parts: Any, piece: Table, threads: int) -> list[Any]:
    searched = Searched(som, k, piece, threads)
    return [part(searched) for part in parts]


def _lengths_from(point: Floats, metric: Metric, piece: Table, threads: int) -> float:
    """Sum the lengths from the rows to one point."""
    if piece.is_sparse:
        distances = (
            Searcher(Prototypes(frozen(point[None]), metric), threads)
            .nearest(piece)
            .distances[:, 0]
        )
    else:
        distances, (point, factors) = (
            np.empty(piece.n_rows),
            (padded(v, (CHUNK,)) for v in (point, metric.factors)),
        )
        piece.in_blocks(
            lambda rows, X: measure_from(X, point, metric.code, factors, distances[rows]), threads
        )
        metric.finish(distances)
    lengths = metric.lengths(distances)
    return float(np.nansum(lengths if piece.weights is None else lengths * piece.weights))


class Assessment:
    """A map and its data after one search, for the measures, the diagnosis and the report.

    It keeps the winners of a `sample` of `n_sampled` rows, and the results of any `more` parts.
    """

    def __init__(
        self,
        som: Map,
        X: Any,
        sample_weight: Any,
        n_jobs: int | None,
        n_sampled: int = 0,
        *more: Callable[[Searched], Any],
    ) -> None:
        self.som, self.threads = Map.check(som), thread_count(n_jobs)
        self.unprepared = som.matched(X, sample_weight)
        self.table = som.prototypes.metric.rows(self.unprepared)
        rows = Population(self.table).draw(n_sampled) if n_sampled else np.empty(0, np.intp)
        means = Searched.distance, Searched.length, Searched.apart, Searched.path, Searched.detour
        parts: Any = Searched.stats, partial(Searched.winners_of, rows=rows), *means, *more
        weight, stats, winners, *sums = totals(som, self.table, 2, self.threads, *parts)
        self.stats: VoronoiStats = stats
        self.distance, self._length, self.apart, self._path, self.detour = (
            float(each / weight) for each in sums[: len(means)]
        )
        self.more, self.weight = sums[len(means) :], weight
        self._rows, self._winners = rows, np.concatenate(winners)

    @lazy
    def sample(self) -> tuple[Table, Indices, Indices]:
        """Some rows from all over the table, in memory, with their winners and positions."""
        has_winner = self._winners != NO_UNIT
        rows = self._rows[has_winner]
        return self.table.subset(rows), self._winners[has_winner], rows

    @lazy
    def summary(self) -> Summary:
        """The measures. The map error takes one more pass over the rows, though no search."""
        metric = self.som.prototypes.metric
        mean = metric.points(np.nan_to_num(self.stats.mean)[None], otherwise=0)[0]
        spread = self.table.fold(partial(_lengths_from, mean, metric), self.threads) / self.weight
        error = self._length + self.detour
        relative = error / spread if spread else np.inf if error else 1.0
        combined = self.distance + self._path
        return Summary(self.distance, self.apart, combined, self.stats.explained_variance, relative)

    @lazy
    def decomposition(self) -> Decomposition:
        """The distortion at the map's own radius."""
        return decompose(self.som, self.stats, n_jobs=self.threads)
