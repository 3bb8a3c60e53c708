"""How well the grid's neighbourhoods agree with those of the prototypes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.data.rows import require_observed
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.graph import list_neighbors
from fastsom.model.map import Map, MapLike, map_of, prototypes_of, searcher_of, table_for
from fastsom.quality import pairwise, walks
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices
from fastsom.runtime.pool import thread_count


def u_matrix(som: MapLike, *, n_jobs: int | None = None) -> Floats:
    """Return each unit's mean distance to its neighbours, ``mean |m_j - m_k|`` over ``g_jk = 1``.

    High values mark the borders between clusters. A unit without neighbours gets NaN. Source:
    Ultsch and Siemon, *Kohonen's self organizing feature maps for exploratory data analysis*
    (1990).

    Examples
    --------
    >>> u_matrix(Map([[0], [1], [5]], (3,)))
    array([1. , 2.5, 4. ])
    """
    som = map_of(som)
    lengths = walks.edge_lengths(som, thread_count(n_jobs))
    ends = som.grid.edges.ravel()
    n_units = som.grid.n_units
    sums = np.bincount(ends, lengths.repeat(2), n_units)
    counts = np.bincount(ends, None, n_units)
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def topographic_product(
    som: MapLike, *, sample_size: int | None = None, seed: int | None = 0, n_jobs: int | None = None
) -> float:
    """Compare the order of each unit's neighbours on the grid and among the prototypes.

    It is near 0 if they agree, negative if the grid has too few dimensions for the data, and
    positive if it has too many. With a_l and v_l the l-th nearest units to j on the grid and by
    prototype, it is the mean over j and k of

        1 / 2k * sum_{l <= k} log(|m_j - m_{a_l}| g(j, a_l) / (|m_j - m_{v_l}| g(j, v_l))).

    A tie in one order is broken by the other. The time grows with the square of the number of
    units; `sample_size` draws that many j by `seed`. Source: Bauer and Pawelzik, *Quantifying the
    neighborhood preservation of self-organizing feature maps* (1992).

    Examples
    --------
    >>> topographic_product(Map([[0], [1], [2], [3]], (4,)))
    0.0
    """
    som = map_of(som)
    metric = prototypes_of(som).metric
    units = np.arange(som.grid.n_units)

    def per_unit(rows: Indices, in_data: Floats) -> Floats:
        on_grid = np.sqrt(som.grid.squared_distances(rows[:, None], units))
        clashes = np.argwhere(((in_data == 0) & (on_grid > 0)) | np.isinf(on_grid))
        if len(clashes):
            raise ValueError(
                f"the topographic product is undefined: units {rows[clashes[0, 0]]} and "
                f"{clashes[0, 1]} have equal prototypes, or no path between them"
            )
        by_grid = np.lexsort((in_data, on_grid))
        by_data = np.lexsort((on_grid, in_data))
        logs = np.log(in_data + (on_grid == 0)) + np.log(on_grid + (on_grid == 0))
        gaps = np.take_along_axis(logs, by_grid, 1) - np.take_along_axis(logs, by_data, 1)
        return np.asarray((gaps[:, 1:].cumsum(axis=1) / (2 * units[1:])).sum(axis=1))

    rows = pairwise.draw(len(units), sample_size, seed)
    total = pairwise.sum_over_rows(
        per_unit, prototypes_of(som).points, rows, metric, thread_count(n_jobs)
    )
    return total / (len(rows) * max(len(units) - 1, 1))


class TopographicFunction(NamedTuple):
    """The function's `values` at each `k`, which runs from minus to plus the grid's most steps."""

    k: Indices
    values: Floats


def _links(som: Map, piece: Table, threads: int) -> Indices:
    """Return a code for each distinct pair of units that are the two nearest of some sample."""
    n_units = som.grid.n_units
    pairs = searcher_of(som, threads).nearest(piece, min(2, n_units), measure=False).units
    first, second = pairs[pairs[:, 0] != NO_UNIT].T[[0, -1]]
    return np.asarray(np.unique(np.minimum(first, second) * n_units + np.maximum(first, second)))


def topographic_function(
    som: MapLike, X: Data, *, n_jobs: int | None = None
) -> TopographicFunction:
    """Count the folds and tears of a map by their size. It is 0 everywhere if there are none.

    Two units are *linked* if they are the two nearest of some sample. For k > 0 the function counts
    the ordered pairs of linked units that are more than k steps apart on the grid. For k < 0 it
    counts those of grid neighbours that are more than -k links apart, or not linked up at all, as
    an empty unit may be. At 0 it is the sum of the values at 1 and -1. Counts are divided by
    ``m * max(m - 3**p, 1)`` for m units on p axes. Source: Villmann, Der, Herrmann and Martinetz,
    *Topology preservation in self-organizing feature maps* (1997).

    Examples
    --------
    >>> topographic_function(Map([[0], [2], [1]], (3,)), [[0.4], [1.6]]).values * 3
    array([0., 2., 4., 2., 0.])
    """
    som = map_of(som)
    threads = thread_count(n_jobs)
    grid = som.grid
    n_units = grid.n_units
    codes = table_for(som, X).fold(partial(_links, som), threads, np.union1d)
    require_observed(len(codes))
    links = np.column_stack(np.divmod(codes, n_units))

    farthest = (
        grid.longest_side - 1
        if grid.graph
        else int(grid.steps(np.array(0), np.arange(n_units)).max())
    )
    ks = np.arange(1, max(farthest, 1) + 1)

    def count_beyond(lengths: Floats) -> Indices:
        return 2 * (len(lengths) - np.searchsorted(np.sort(lengths), ks, side="right"))

    folds = count_beyond(grid.steps(links[:, 0], links[:, 1]))
    tears = count_beyond(walks.link_counts(list_neighbors(n_units, links), grid.edges, threads))
    n_axes = max(sum(side > 1 for side in grid.shape), 1)
    counts = np.concatenate([tears[::-1], [folds[0] + tears[0]], folds])
    k = np.arange(-ks[-1], ks[-1] + 1)
    return TopographicFunction(k, counts / (n_units * max(n_units - 3**n_axes, 1)))
