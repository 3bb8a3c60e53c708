"""Distances between all pairs of two sets of points, and sums over their ranks."""

import numpy as np

from fastsom.kernels.embed import read_chunk
from fastsom.kernels.metric import CHEBYSHEV, EUCLIDEAN, MANHATTAN, add_difference
from fastsom.kernels.settle import insert
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import Vector, bits, least, splat, total, where
from fastsom.runtime.vector_loads import item, load, load_part, store

#: The rows that `distance_sums` takes at once.
ROWS = 4
_LAST = np.iinfo(np.intp).max


@inline
def _add(metric: int, sums: Vector, difference: Vector, factor: float, plain: bool) -> Vector:
    if plain:
        return add_difference(metric, sums, difference, 1.0)
    return add_difference(metric, sums, where(difference == difference, difference, 0.0), factor)


@inline
def _tile(rows: Array, i: int, strip: Array, metric: int, factors: Array, plain: bool) -> Vector:
    a = b = c = d = splat(0.0, CHUNK)
    for f in range(len(strip)):
        others, factor = load(strip, (f, 0), CHUNK), item(factors, f)
        a = _add(metric, a, item(rows, (i, f)) - others, factor, plain)
        b = _add(metric, b, item(rows, (i + 1, f)) - others, factor, plain)
        c = _add(metric, c, item(rows, (i + 2, f)) - others, factor, plain)
        d = _add(metric, d, item(rows, (i + 3, f)) - others, factor, plain)
    return a, b, c, d


@inline
def _any_tile(
    rows: Array, i: int, strip: Array, metric: int, factors: Array, plain: bool
) -> Vector:
    """Give each metric a loop of its own."""
    if metric == MANHATTAN:
        return _tile(rows, i, strip, MANHATTAN, factors, plain)
    if metric == CHEBYSHEV:
        return _tile(rows, i, strip, CHEBYSHEV, factors, plain)
    return _tile(rows, i, strip, EUCLIDEAN, factors, plain)


@kernel
def distance_sums(
    rows: Array, strips: Array, metric: int, factors: Array, plain: bool, out: Array
) -> None:
    """Compare each row with each point, over the features that both have.

    The points come as (strips, features, `CHUNK`). `plain` promises no gaps and factors of 1.
    """
    for s in range(len(strips)):
        for i in range(0, len(rows), ROWS):
            if plain:
                sums = _any_tile(rows, i, strips[s], metric, factors, True)
            else:
                sums = _any_tile(rows, i, strips[s], metric, factors, False)
            for row in range(ROWS):
                store(out, (i + row, s * CHUNK), sums[row])


@kernel
def keep_nearest(sums: Array, points: Array, lowest: Array) -> None:
    """Write the lowest of each row's `sums` in order, and the points that have them."""
    k, count = points.shape[1], sums.shape[1]
    for row in range(len(sums)):
        for rank in range(k):
            points[row, rank], lowest[row, rank] = _LAST, np.inf
        for first in range(0, count, CHUNK):
            chances = bits(load_part(sums, (row, first), CHUNK) < item(lowest, (row, k - 1)))
            for point in range(first, min(first + CHUNK, count) if chances else 0):
                if item(sums, (row, point)) < item(lowest, (row, k - 1)):
                    insert(point, item(sums, (row, point)), row, points, lowest)


@kernel
def measure_edges(
    start: int, stop: int, edges: Array, codebook: Array, metric: int, factors: Array, out: Array
) -> None:
    """Compare the prototypes at the ends of each edge. `factors` are padded to whole chunks."""
    for i in range(start, stop):
        sums = splat(0.0, CHUNK)
        for f in range(0, codebook.shape[1], CHUNK):
            ends = (
                load_part(codebook, (edges[i, 0], f), CHUNK),
                load_part(codebook, (edges[i, 1], f), CHUNK),
            )
            sums = add_difference(metric, sums, ends[0] - ends[1], load(factors, f, CHUNK))
        out[i] = -least(0.0 - sums) if metric == CHEBYSHEV else total(sums)


@inline
def _count_below(ordered: Array, value: float, or_equal: bool) -> int:
    low, size = 0, len(ordered)
    while size:
        half = size >> 1
        found = item(ordered, low + half)
        is_below = (found < value) | (or_equal & (found == value))
        low, size = low + is_below * (size - half), half
    return low


@kernel
def rank_penalties(
    near: Array, kth: Array, far: Array, far_sorted: Array, k: int, out: Array
) -> None:
    """For each row, sum ``max(rank in far - k, 0)`` over the k points that are nearest in `near`.

    `kth` is each row's k-th smallest in `near`. A row's own point is at -1, and so has rank 0. The
    result is the mean over all orders of ties: points tied at the k-th place share what is left of
    the k places, and a tied rank is any from its run with equal chance.
    """
    for i in range(len(near)):
        inside = tied = 0.0
        n_inside = n_tied = 0
        for j in range(near.shape[1]):
            distance = item(near, (i, j))
            if not 0 <= distance <= kth[i]:
                continue
            first = _count_below(far_sorted[i], item(far, (i, j)), False)
            last = _count_below(far_sorted[i], item(far, (i, j)), True) - 1
            lowest, highest = max(first - k, 1), last - k
            penalty = max(highest - lowest + 1, 0) * (lowest + highest) / 2 / (last - first + 1)
            if distance < kth[i]:
                inside, n_inside = inside + penalty, n_inside + 1
            else:
                tied, n_tied = tied + penalty, n_tied + 1
        out[i] = inside + tied * (k - n_inside) / n_tied


@kernel
def measure_from(X: Array, point: Array, metric: int, factors: Array, out: Array) -> None:
    """Compare each row with one point, over the row's features. Both are padded to whole chunks."""
    for row in range(len(X)):
        sums = splat(0.0, CHUNK)
        for f in range(0, X.shape[1], CHUNK):
            gap = read_chunk(X, row, f) - load(point, f, CHUNK)
            sums = add_difference(
                metric, sums, where(gap == gap, gap, 0.0), load(factors, f, CHUNK)
            )
        out[row] = -least(0.0 - sums) if metric == CHEBYSHEV else total(sums)
