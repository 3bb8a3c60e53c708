"""Visit the distances between all pairs of points, a few rows of the matrix at a time."""

import math
from collections.abc import Callable

import numpy as np

from fastsom.data import checks
from fastsom.kernels.pairs import ROWS, squared_distances
from fastsom.kernels.tile import CHUNK
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, frozen, padded, round_up

_DISTANCES_AT_ONCE = 2**17
_MAX_ROWS = 32


def draw(count: int, sample_size: int | None, seed: int | None) -> Indices:
    """Return all of `count` indices, or a sorted sample of them."""
    rng = checks.generator(seed)
    if sample_size is None or checks.integer(sample_size, "sample_size", 1) >= count:
        return np.arange(count)
    return np.sort(rng.choice(count, sample_size, replace=False))


def sum_over_rows(
    visit: Callable[[Indices, Floats], Floats],
    points: Array,
    rows: Indices,
    weights: Floats,
    threads: int,
) -> float:
    """Sum ``visit(some rows, their squared distances to all points)``, which gives one per row."""
    count, n_features = points.shape
    by_strip = padded(points, (CHUNK, 1), np.float64).reshape(-1, CHUNK, n_features)
    strips, weights = padded(by_strip.transpose(0, 2, 1), (1, 1, 1)), frozen(weights)
    del by_strip
    plain = bool((weights == 1).all()) and not np.isnan(strips).any()
    # Long points are read from memory, which only many rows at once repay.
    at_once = round_up(max(_DISTANCES_AT_ONCE // count, min(n_features // 4, _MAX_ROWS), 1), ROWS)

    def task(start: int) -> float:
        some = rows[start : start + at_once]
        block = padded(points[some], (ROWS, 1), np.float64)
        out = np.empty((len(block), len(strips) * CHUNK))
        squared_distances(block, strips, weights, plain, out)
        return float(visit(some, np.ascontiguousarray(out[: len(some), :count])).sum())

    return math.fsum(pool.run(task, range(0, len(rows), at_once), threads))
