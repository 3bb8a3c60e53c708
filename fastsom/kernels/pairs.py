"""Distances between all pairs of two sets of points, and sums over their ranks."""

from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.memory import item, load, store
from fastsom.runtime.simd import Vector, fma, splat, where

#: The rows that `squared_distances` takes at once.
ROWS = 4


@inline
def _add_square(sums: Vector, value: float, others: Vector, weight: float, plain: bool) -> Vector:
    difference = value - others
    if plain:
        return fma(difference, difference, sums)
    return fma(where(difference == difference, difference * difference, 0.0), weight, sums)


@inline
def _tile(rows: Array, i: int, strip: Array, weights: Array, plain: bool) -> Vector:
    a = b = c = d = splat(0.0, CHUNK)
    for f in range(len(strip)):
        others, weight = load(strip, (f, 0), CHUNK), item(weights, f)
        a = _add_square(a, item(rows, (i, f)), others, weight, plain)
        b = _add_square(b, item(rows, (i + 1, f)), others, weight, plain)
        c = _add_square(c, item(rows, (i + 2, f)), others, weight, plain)
        d = _add_square(d, item(rows, (i + 3, f)), others, weight, plain)
    return a, b, c, d


@kernel
def squared_distances(rows: Array, strips: Array, weights: Array, plain: bool, out: Array) -> None:
    """Write the squared distance from each row to each point, over the features that both have.

    The points come as (strips, features, `CHUNK`). `plain` promises no gaps and weights of 1.
    """
    for s in range(len(strips)):
        for i in range(0, len(rows), ROWS):
            if plain:
                sums = _tile(rows, i, strips[s], weights, True)
            else:
                sums = _tile(rows, i, strips[s], weights, False)
            for row in range(ROWS):
                store(out, (i + row, s * CHUNK), sums[row])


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
