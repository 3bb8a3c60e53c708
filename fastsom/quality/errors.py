"""The measures that are means over the samples, of their two nearest units.

All take ``sample_weight`` and ``n_jobs``, and leave out samples with nothing observed.
"""

from collections.abc import Callable, Sequence
from functools import partial

from numpy.typing import ArrayLike

from fastsom.data.rows import added, require_observed
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.model.map import Map, MapLike, encoding_of, map_of, stats_for, table_for
from fastsom.quality.assessment import Summary, assess
from fastsom.quality.nearest_units import NearestUnits
from fastsom.runtime.pool import thread_count


def quantization_error(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return the mean distance from a sample to its winner, ``mean |x_i - m_winner|``.

    Source: Kohonen, *Self-Organizing Maps* (1995). It is blind to the order of the units.

    Examples
    --------
    >>> quantization_error(Map([[0, 0]], (1,)), [[3, 4]])
    5.0
    """
    return _mean(som, X, sample_weight, n_jobs, 1, NearestUnits.distance)


def topographic_error(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return the share of samples whose two nearest units are not neighbours.

    Neighbours are at grid distance 1, so diagonal units of a rectangular grid are not. A map of one
    unit has no error. Source: Kiviluoto, *Topology preservation in self-organizing maps* (1996).

    Examples
    --------
    >>> topographic_error(Map([[0], [5], [1]], (3,)), [[0.2], [4]])
    0.5
    """
    return _mean(som, X, sample_weight, n_jobs, 2, NearestUnits.apart)


def combined_error(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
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
    return _mean(som, X, sample_weight, n_jobs, 2, NearestUnits.distance, NearestUnits.path)


def explained_variance(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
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
    som = map_of(som)
    return stats_for(som, X, sample_weight, n_jobs).explained_variance


def map_error(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> float:
    """Return one number for fit and order that compares any two maps. Lower is better.

    It is the mean distance to the winner plus the mean *detour*, over the mean distance to the
    data's mean. A row's detour is the shortest path along the grid from its winner to its
    runner-up, less the straight line between them. One unit at the mean scores 1, a collapsed map
    about 1, and a disordered one more than a sound one. Under the cosine, distances are chords.

    Examples
    --------
    >>> X = [[0.25], [0.75], [4], [6]]
    >>> [map_error(Map(codebook, 3), X) for codebook in ([[0], [1], [5]], [[0], [5], [1]])]
    [0.2777777777777778, 2.0555555555555554]
    """
    return summary(som, X, sample_weight=sample_weight, n_jobs=n_jobs).map_error


def summary(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Summary:
    """Return the quantization, topographic, combined and map errors, and the explained variance.

    One search serves all five.

    Examples
    --------
    >>> summary(Map([[1], [5]], (2,)), [[0], [2], [4], [6]])
    quantization error           1
    topographic error            0
    combined error               5
    explained variance         0.8
    map error                  0.5
    """
    som = map_of(som)
    return assess(som, encoding_of(som).table(X, sample_weight), thread_count(n_jobs)).summary


def _mean(
    som: MapLike,
    X: Data,
    sample_weight: ArrayLike | None,
    n_jobs: int | None,
    k: int,
    *parts: Callable[[NearestUnits], float],
) -> float:
    """Average the sum of some parts over the rows, from one search for their k nearest units."""
    som = map_of(som)
    task = partial(_sums, som, k, (NearestUnits.weight, *parts))
    weight, *sums = table_for(som, X, sample_weight).fold(task, thread_count(n_jobs), added)
    require_observed(weight)
    return float(sum(sums) / weight)


def _sums(
    som: Map, k: int, parts: Sequence[Callable[[NearestUnits], float]], piece: Table, threads: int
) -> list[float]:
    units = NearestUnits(som, k, piece, threads)
    return [part(units) for part in parts]
