"""All that one search for the two nearest units tells about a map."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from fastsom.data.table import Table, added, require_observed
from fastsom.decomposition import Decomposition, decompose
from fastsom.model import Map
from fastsom.quality import walks
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.runtime.lazy import lazy
from fastsom.runtime.pool import thread_count


@dataclass(frozen=True)
class Summary:
    """Four measures of a map. The functions of the same names define them."""

    quantization_error: float
    topographic_error: float
    combined_error: float
    explained_variance: float

    def __repr__(self) -> str:
        rows = asdict(self).items()
        return "\n".join(f"{name.replace('_', ' '):20}{value:10.4g}" for name, value in rows)


class Searched:
    """A piece of the data with its k nearest units. Its methods sum over the rows that count."""

    def __init__(self, som: Map, k: int, piece: Table, threads: int) -> None:
        self._som, self._piece, self._searcher = som, piece, som.searcher(threads)
        self._found = self._searcher.nearest(piece, min(k, som.grid.n_units))
        (self.units, self.distances, has_gaps), self.weights = self._found, piece.weights
        if has_gaps or self.weights is not None:
            counted = (self.units[:, 0] != NO_UNIT) & (self.weights is None or self.weights > 0)
            self.units, self.distances = self.units[counted], self.distances[counted]
            self.weights = None if self.weights is None else self.weights[counted]

    def _total(self, values: Array, rows: Array | slice = slice(None)) -> float:
        return float(values.sum() if self.weights is None else (values * self.weights[rows]).sum())

    @lazy
    def _edges(self) -> Indices:
        """The edge between each row's two units, or -1."""
        if self.units.shape[1] == 1:
            return self.units[:0, 0]
        return walks.joining_edges(self._som, self.units, self._searcher.threads)

    def weight(self) -> float:
        """Sum the weights."""
        return len(self.units) if self.weights is None else float(self.weights.sum())

    def distance(self) -> float:
        """Sum the distances to the winners."""
        return self._total(self.distances[:, 0])

    def apart(self) -> float:
        """Count the rows whose two units are not neighbours."""
        rows = np.flatnonzero(self._edges < 0)
        return self._total(np.ones(len(rows)), rows)

    def path(self) -> float:
        """Sum the shortest paths along the grid from winner to runner-up."""
        som, edges, threads = self._som, self._edges, self._searcher.threads
        if not len(edges):
            return 0
        apart = np.flatnonzero(edges < 0)
        if not som.prototypes.metric.is_triangular:
            edges, apart = edges[:0], np.arange(len(edges))
        lengths = walks.edge_lengths(som, threads)
        detours = walks.path_lengths(som.grid.neighbors, self.units[apart], lengths, threads)
        direct: Floats = np.append(0.0, lengths)[edges + 1]
        return self._total(direct, slice(len(edges))) + self._total(detours, apart)

    def stats(self) -> Any:
        """Gather the `VoronoiStats`."""
        return self._searcher.assigned(self._piece, self._found.units[:, 0], self._found.has_gaps)


def totals(
    som: Map, table: Table, k: int, threads: int, *parts: Callable[[Searched], Any]
) -> list[Any]:
    """Return the weight and some more sums over a table, from one search."""
    task = partial(_sums, som, k, (Searched.weight, *parts))
    sums = table.fold(task, threads, added)
    require_observed(sums[0])
    return sums


def _sums(som: Map, k: int, parts: Any, piece: Table, threads: int) -> list[Any]:
    searched = Searched(som, k, piece, threads)
    return [part(searched) for part in parts]


class Assessment:
    """A map and its data after one search, for the summary, the decomposition and the diagnosis."""

    def __init__(self, som: Map, X: Any, sample_weight: Any, n_jobs: int | None) -> None:
        self.som, self.threads = Map.check(som), thread_count(n_jobs)
        self.table = som.table(X, sample_weight)
        parts = Searched.distance, Searched.apart, Searched.path, Searched.stats
        weight, distance, apart, path, self.stats = totals(som, self.table, 2, self.threads, *parts)
        errors = distance / weight, apart / weight, (distance + path) / weight
        self.summary = Summary(*errors, self.stats.explained_variance)

    @lazy
    def decomposition(self) -> Decomposition:
        """The distortion at the map's own radius."""
        return decompose(self.som, self.stats, n_jobs=self.threads)
