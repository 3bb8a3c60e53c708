"""Visit the distances between all pairs of points, a few rows of the matrix at a time."""

import math
from collections.abc import Callable

import numpy as np

from fastsom.data import checks
from fastsom.kernels.pairs import ROWS
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, Indices, round_up
from fastsom.search.direct import Points
from fastsom.search.metric import Metric

# So many distances stay in cache while they are ranked.
_DISTANCES_AT_ONCE = 2**17
# More rows at once no longer speed up the reading of long points.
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
    metric: Metric,
    threads: int,
) -> float:
    """Sum ``visit(some rows, their distances to all points)``, which gives one value per row."""
    (count, n_features) = points.shape
    others = Points(points, metric)
    # Long points are read from memory, which only many rows at once repay.
    at_once = round_up(max(_DISTANCES_AT_ONCE // count, min(n_features // 4, _MAX_ROWS), 1), ROWS)

    def task(start: int) -> float:
        some = rows[start : start + at_once]
        return float(visit(some, metric.finish(others.sums(points[some]))).sum())

    return math.fsum(pool.run(task, range(0, len(rows), at_once), threads))
