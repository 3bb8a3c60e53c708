"""All that one search for the two nearest units tells about a map."""

import operator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fastsom.data.rows import require_observed
from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.decomposition import Decomposition, decompose
from fastsom.kernels.pairs import measure_from
from fastsom.kernels.tile import CHUNK
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.model.outliers import outlier_scores
from fastsom.quality.nearest_units import NearestUnits
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, among, frozen, padded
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


class Sample(NamedTuple):
    """Some rows with a winner, from all over the table, in memory."""

    table: Table
    winners: Indices
    rows: Indices  #: their positions


@dataclass(frozen=True, eq=False)
class Assessment:
    """A map and its data after one search, for the measures, the diagnosis and the report."""

    som: Map
    threads: int
    features: Table  #: the rows, as the map's encoding gives them
    table: Table  #: and as its metric compares them
    stats: VoronoiStats
    weight: float  #: of the rows that count
    quantization_error: float
    topographic_error: float
    mean_length: float  #: to the winner, as the lengths in which a detour is measured
    mean_path: float  #: along the grid, from winner to runner-up
    mean_detour: float  #: how much longer that is than the straight line
    sampled_rows: Indices
    sampled_winners: Indices
    winners: Indices  #: of every row if they were asked for, and else empty
    outlier_scores: Floats  #: likewise

    @cached_property
    def sample(self) -> Sample:
        """The sampled rows."""
        has_winner = self.sampled_winners != NO_UNIT
        rows = self.sampled_rows[has_winner]
        return Sample(self.table.subset(rows), self.sampled_winners[has_winner], rows)

    @cached_property
    def summary(self) -> Summary:
        """The measures. The map error takes one more pass over the rows, though no search."""
        metric = prototypes_of(self.som).metric
        mean = metric.points(np.nan_to_num(self.stats.mean)[None], otherwise=0)[0]
        spread = self.table.fold(partial(_lengths_from, mean, metric), self.threads) / self.weight
        error = self.mean_length + self.mean_detour
        without_spread = np.inf if error else 1.0
        return Summary(
            quantization_error=self.quantization_error,
            topographic_error=self.topographic_error,
            combined_error=self.quantization_error + self.mean_path,
            explained_variance=self.stats.explained_variance,
            map_error=error / spread if spread else without_spread,
        )

    @cached_property
    def decomposition(self) -> Decomposition:
        """The distortion at the map's own radius."""
        return decompose(self.som, self.stats, n_jobs=self.threads)


def assess(
    som: Map, features: Table, threads: int, *, n_sampled: int = 0, keep_rows: bool = False
) -> Assessment:
    """Search a table once. Keep the winners of so many sampled rows, and if asked those of all."""
    table = prototypes_of(som).metric.rows(features)
    rows = RowSampler(table).draw(n_sampled) if n_sampled else np.empty(0, np.intp)
    task = partial(_sums_of, som, rows, keep_rows)
    sums = table.fold(task, threads, _merged)
    require_observed(sums.weight)
    return Assessment(
        som=som,
        threads=threads,
        features=features,
        table=table,
        stats=sums.stats,
        weight=sums.weight,
        quantization_error=sums.distance / sums.weight,
        topographic_error=sums.apart / sums.weight,
        mean_length=sums.length / sums.weight,
        mean_path=sums.path / sums.weight,
        mean_detour=sums.detour / sums.weight,
        sampled_rows=rows,
        sampled_winners=np.concatenate(sums.sampled_winners),
        winners=np.concatenate([np.empty(0, np.intp), *sums.winners]),
        outlier_scores=np.concatenate([np.empty(0), *sums.outlier_scores]),
    )


class _Sums(NamedTuple):
    """What some pieces contribute. Each field adds up with ``+``."""

    stats: VoronoiStats
    weight: float
    distance: float
    apart: float
    length: float
    path: float
    detour: float
    sampled_winners: list[Indices]
    winners: list[Indices]
    outlier_scores: list[Floats]


def _merged(first: _Sums, second: _Sums) -> _Sums:
    return _Sums(*map(operator.add, first, second))


def _sums_of(som: Map, sampled: Indices, keep_rows: bool, piece: Table, threads: int) -> _Sums:
    units = NearestUnits(som, 2, piece, threads)
    searcher = searcher_of(som, threads)
    winners = units.nearest.units[:, 0]
    return _Sums(
        stats=searcher.stats_by_unit(piece, winners, units.nearest.has_gaps),
        weight=units.weight(),
        distance=units.distance(),
        apart=units.apart(),
        length=units.length(),
        path=units.path(),
        detour=units.detour(),
        sampled_winners=[winners[among(sampled, piece.first_row, piece.n_rows)]],
        winners=[winners.copy()] if keep_rows else [],
        outlier_scores=[outlier_scores(encoding_of(som), searcher, piece, units.nearest)]
        if keep_rows
        else [],
    )


def _lengths_from(point: Floats, metric: Metric, piece: Table, threads: int) -> float:
    """Sum the lengths from the rows to one point."""
    if piece.is_sparse:
        searcher = Searcher(Prototypes(frozen(point[None]), metric), threads)
        distances = searcher.nearest(piece).distances[:, 0]
    else:
        distances = np.empty(piece.n_rows)
        arguments = padded(point, (CHUNK,)), metric.code, padded(metric.factors, (CHUNK,))
        piece.in_blocks(lambda rows, X: measure_from(X, *arguments, distances[rows]), threads)
        metric.finish(distances)
    lengths = metric.lengths(distances)
    return float(np.nansum(lengths if piece.weights is None else lengths * piece.weights))
