"""The measures that are means over the samples, of their two nearest units.

All take ``sample_weight`` and ``n_jobs``, and leave out samples with nothing observed.
"""

import operator
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import partial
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
    table = model.table(som, X, sample_weight)
    sums = passes.fold(table, partial(_sums, som, names), thread_count(n_jobs))
    require_observed(sums.weight)
    return [getattr(sums, name)() for name in names]


@dataclass
class _Sums:
    """The sums over the samples that the measures need. One that is not needed stays 0."""

    weight: float = 0
    distance: float = 0
    apart: float = 0
    path: float = 0
    stats: Any = 0

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(*map(operator.add, vars(self).values(), vars(other).values()))

    def quantization(self) -> float:
        return self.distance / self.weight

    def topographic(self) -> float:
        return self.apart / self.weight

    def combined(self) -> float:
        return (self.distance + self.path) / self.weight

    def explained(self) -> float:
        scatter, squared = self.stats.total_scatter.sum(), self.stats.squared_error
        return float(1 - squared / scatter if scatter else squared == 0)


def _sums(som: Map, names: Collection[str], piece: Table, threads: int) -> _Sums:
    pairs = som.grid.n_units > 1 and ("topographic" in names or "combined" in names)
    units, distances, has_gaps = passes.nearest(
        model.planner(som, 1 + pairs, threads), piece, threads
    )
    sums, distances, weights = _Sums(), distances[:, 0], piece.weights
    if "explained" in names:
        sums.stats = passes.assigned(model.prototypes(som), piece, units[:, 0], has_gaps, threads)
    if has_gaps or weights is not None:
        counted = (units[:, 0] != NO_UNIT) & (weights is None or weights > 0)
        units, distances = units[counted], distances[counted]
        weights = None if weights is None else weights[counted]

    def total(values: Array, rows: Array | slice = slice(None)) -> float:
        return float(values.sum() if weights is None else (values * weights[rows]).sum())

    sums.weight = len(units) if weights is None else float(weights.sum())
    sums.distance = total(distances)
    if pairs:
        edges = walks.joining_edges(som, units, threads)
        apart = np.flatnonzero(edges < 0)
        sums.apart = total(np.ones(len(apart)), apart)
    if pairs and "combined" in names:
        if som.metric == "cosine":  # under the others, no path is shorter than an edge
            edges, apart = edges[:0], np.arange(len(units))
        lengths = walks.edge_lengths(som, threads)
        detours = walks.path_lengths(som.grid.neighbors, units[apart], lengths, threads)
        direct = np.append(0.0, lengths)[edges + 1]
        sums.path = total(direct, slice(len(edges))) + total(detours, apart)
    return sums
