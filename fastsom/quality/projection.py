"""How well the winners' places on the grid keep the distances between the samples.

These measures visit all pairs of samples, in time that grows with the square of their number, but
hold no matrix of them. `sample_size` draws that many samples by `seed`. Two samples are compared
over the features that both have, and a sample with nothing observed is left out.
"""

from collections.abc import Callable

import numpy as np

from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.kernels.pairs import rank_penalties
from fastsom.model.map import Map, MapLike, map_of, prototypes_of, searcher_of, table_for
from fastsom.quality import pairwise
from fastsom.runtime.arrays import Floats, Indices
from fastsom.runtime.pool import thread_count
from fastsom.search.usable import UsableRows


class _Samples:
    """The samples that are compared, and their winners."""

    def __init__(
        self, som: Map, X: Data, sample_size: int | None, seed: int | None, n_jobs: int | None
    ) -> None:
        table = table_for(som, X)
        self._som = som
        self._threads = thread_count(n_jobs)
        usable = UsableRows(table, som.feature_weights, self._threads, is_complete=False)
        rows, _ = usable.locate(pairwise.draw(usable.count, sample_size, seed))
        self.n_observed = usable.count
        self.count = len(rows)
        self._points = table.take(rows)
        self._winners = searcher_of(som, self._threads).winners(Table(self._points))

    def total(
        self,
        on_grid: Callable[[Indices, Indices], Floats],
        visit: Callable[[Indices, Floats, Floats], Floats],
    ) -> float:
        """Sum ``visit(rows, distances in the data, distances on the grid)`` over the samples."""
        units, inverse = np.unique(self._winners, return_inverse=True)

        def with_grid(rows: Indices, in_data: Floats) -> Floats:
            between = on_grid(self._winners[rows, None], units).take(inverse, axis=1)
            return visit(rows, in_data, between)

        metric = prototypes_of(self._som).metric
        rows = np.arange(self.count)
        return pairwise.sum_over_rows(with_grid, self._points, rows, metric, self._threads)


def _rank_measure(som: Map, samples: _Samples, k: int, *, near_on_grid: bool) -> float:
    n = samples.count
    k = checks.integer(k, "k", 1)
    if 2 * k >= n:
        raise ValueError(f"k must be below half the number of samples, {n}, not {k}")

    def penalties(rows: Indices, in_data: Floats, on_grid: Floats) -> Floats:
        near, far = (on_grid, in_data) if near_on_grid else (in_data, on_grid)
        own = np.arange(len(rows)), rows
        near[own] = far[own] = -1
        out = np.empty(len(rows))
        kth = np.partition(near, k, axis=1)[:, k].copy()
        rank_penalties(near, kth, far, np.sort(far, axis=1), k, out)
        return out

    total = samples.total(som.grid.squared_distances, penalties)
    return 1 - 2 * total / (n * k * (2 * n - 3 * k - 1))


def trustworthiness(
    som: MapLike,
    X: Data,
    k: int = 5,
    *,
    sample_size: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
) -> float:
    """Tell how far samples that are close on the map are close in the data. 1 is best.

    ``1 - 2 / (n k (2n - 3k - 1)) * sum_i sum_j max(r(i, j) - k, 0)``, where j runs over the k
    samples whose winners are nearest on the grid to that of i, and r(i, j) is the rank of j by data
    distance from i. Ties, which a grid has many of, are averaged exactly over all their orders.
    Source: Venna and Kaski, *Neighborhood preservation in nonlinear projection methods* (2001).

    Examples
    --------
    >>> trustworthiness(Map([[0], [1], [2]], (3,)), [[0.0], [0.1], [1.0], [1.1], [2.0], [2.1]], k=1)
    1.0
    """
    som = map_of(som)
    return _rank_measure(som, _Samples(som, X, sample_size, seed, n_jobs), k, near_on_grid=True)


def continuity(
    som: MapLike,
    X: Data,
    k: int = 5,
    *,
    sample_size: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
) -> float:
    """Tell how far samples that are close in the data stay close on the map. 1 is best.

    It is `trustworthiness` with the two spaces exchanged, from the same source: j runs over the k
    nearest samples in the data, and r(i, j) is its rank by the grid distance between the winners.
    """
    som = map_of(som)
    return _rank_measure(som, _Samples(som, X, sample_size, seed, n_jobs), k, near_on_grid=False)


def c_measure(
    som: MapLike,
    X: Data,
    *,
    sample_size: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
) -> float:
    """Return ``sum_{i < j} |x_i - x_j| G(winner_i, winner_j)``. Higher is better.

    G is the fewest steps from neighbour to neighbour. The sum over a sample is scaled up to all
    pairs. Source: Goodhill and Sejnowski, *A unifying objective function for topographic mappings*
    (1997).

    Examples
    --------
    >>> c_measure(Map([[0], [1], [2]], (3,)), [[0], [1], [2]])
    6.0
    """
    som = map_of(som)
    if sample_size is not None:
        checks.integer(sample_size, "sample_size", 2)
    samples = _Samples(som, X, sample_size, seed, n_jobs)

    def products(_: Indices, in_data: Floats, steps: Floats) -> Floats:
        steps[in_data == 0] = 0  # even between the components of a graph
        return np.asarray(np.einsum("ij,ij->i", in_data, steps))

    n, drawn = samples.n_observed, samples.count
    return samples.total(som.grid.steps, products) / 2 * (n * (n - 1) / max(drawn * (drawn - 1), 1))
