"""The measures that are means over the samples, of their two nearest units.

All take ``sample_weight`` and ``n_jobs``, and leave out samples with nothing observed.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom import model, passes
from fastsom.data.table import Table, require_observed
from fastsom.kernels.screen import NO_UNIT
from fastsom.model import Map
from fastsom.quality import walks
from fastsom.runtime.arrays import Array
from fastsom.runtime.pool import thread_count

_PIECE_ROWS = 2**21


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


def quantization_error(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return the mean distance from a sample to its winner, ``mean |x_i - m_winner|``.

    Source: Kohonen, *Self-Organizing Maps* (1995). It is blind to the order of the units.

    Examples
    --------
    >>> quantization_error(Map([[0, 0]], (1,)), [[3, 4]])
    5.0
    """
    return _measure(som, X, sample_weight, n_jobs, "quantization")[0]


def topographic_error(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return the share of samples whose two nearest units are not neighbours.

    Neighbours are at grid distance 1, so diagonal units of a rectangular grid are not. A map of one
    unit has no error. Source: Kiviluoto, *Topology preservation in self-organizing maps* (1996).

    Examples
    --------
    >>> topographic_error(Map([[0], [5], [1]], (3,)), [[0.2], [4]])
    0.5
    """
    return _measure(som, X, sample_weight, n_jobs, "topographic")[0]


def combined_error(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return the mean of ``|x_i - m_winner|`` plus the shortest path from winner to runner-up.

    The path goes from neighbour to neighbour, and each step costs the distance between the two
    prototypes. It is infinite between the components of a graph. Source: Kaski and Lagus,
    *Comparing self-organizing maps* (1996).

    Examples
    --------
    >>> combined_error(Map([[0], [5], [1]], (3,)), [[0.25]])
    9.25
    """
    return _measure(som, X, sample_weight, n_jobs, "combined")[0]


def explained_variance(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return ``1 - sum |x_i - m_winner|² / sum |x_i - mean x|²``.

    It is the coefficient of determination of the winners' prototypes as predictions of the samples,
    in squared Euclidean terms under any metric.
    Data without variance give 1 if they are matched exactly, and 0 otherwise.

    Examples
    --------
    >>> explained_variance(Map([[1], [5]], (2,)), [[0], [2], [4], [6]])
    0.8
    """
    return _measure(som, X, sample_weight, n_jobs, "explained")[0]


def summary(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Summary:
    """Return the quantization, topographic and combined errors and the explained variance.

    One search serves all four.

    Examples
    --------
    >>> summary(Map([[1], [5]], (2,)), [[0], [2], [4], [6]])
    quantization error           1
    topographic error            0
    combined error               5
    explained variance         0.8
    """
    names = "quantization", "topographic", "combined", "explained"
    return Summary(*_measure(som, X, sample_weight, n_jobs, *names))


def _measure(
    som: Map, X: Any, sample_weight: ArrayLike | None, n_jobs: int | None, *names: str
) -> list[float]:
    """Compute the named measures, a piece of the data at a time."""
    table, threads = model.table(som, X, sample_weight), thread_count(n_jobs)
    sums = _Sums(som, names, threads)
    for piece in table.pieces(_PIECE_ROWS):
        sums.add(piece)
    require_observed(sums.weight)
    return [getattr(sums, name)() for name in names]


class _Sums:
    """The running sums over the samples that some of the measures need."""

    def __init__(self, som: Map, names: Collection[str], threads: int) -> None:
        self.som, self.names, self.threads = som, names, threads
        self.weight = self.distance = self.apart = self.path = 0.0
        self.whole: Any = 0  # becomes VoronoiStats

    def add(self, piece: Table) -> None:
        som, names, threads = self.som, self.names, self.threads
        pairs = som.grid.n_units > 1 and ("topographic" in names or "combined" in names)
        found = passes.nearest(model.planner(som, 1 + pairs, threads), piece, threads)
        units, distances, weights = found.units, found.distances[:, 0], piece.weights
        if "explained" in names:
            stats = passes.assigned(
                model.prototypes(som), piece, units[:, 0], found.has_gaps, threads
            )
            self.whole += stats
        if found.has_gaps or weights is not None:
            counted = (units[:, 0] != NO_UNIT) & (weights is None or weights > 0)
            units, distances = units[counted], distances[counted]
            weights = None if weights is None else weights[counted]

        def total(values: Array, rows: Array | slice = slice(None)) -> float:
            return float(values.sum() if weights is None else (values * weights[rows]).sum())

        self.weight += len(units) if weights is None else float(weights.sum())
        self.distance += total(distances)
        if pairs:
            edges = walks.joining_edges(som, units, threads)
            apart = np.flatnonzero(edges < 0)
            self.apart += total(np.ones(len(apart)), apart)
        if pairs and "combined" in names:
            if som.metric == "cosine":  # under the others, no path is shorter than an edge
                edges, apart = edges[:0], np.arange(len(units))
            lengths = walks.edge_lengths(som, threads)
            self.path += total(np.append(0.0, lengths)[edges + 1], slice(len(edges)))
            detours = walks.path_lengths(som.grid.neighbors, units[apart], lengths, threads)
            self.path += total(detours, apart)

    def quantization(self) -> float:
        return self.distance / self.weight

    def topographic(self) -> float:
        return self.apart / self.weight

    def combined(self) -> float:
        return (self.distance + self.path) / self.weight

    def explained(self) -> float:
        scatter, squared = self.whole.total_scatter.sum(), self.whole.squared_error
        return float(1 - squared / scatter if scatter else squared == 0)
