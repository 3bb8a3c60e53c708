"""The search under the Manhattan and Chebyshev metrics: float32 rules units out, float64 decides.

Rows and prototypes are centred and scaled to y and c, with no ``|c_f|`` above 1. Each lane holds a
unit. Since ``|y - c| = 2 max(y, c) - y - c``, Manhattan's *score* ``sum max(y, c) - sum c / 2``
orders the units as their distances do, at two operations per feature. Chebyshev's score is its
distance.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.metric import MANHATTAN
from fastsom.kernels.settle import insert
from fastsom.kernels.tile import PANEL, WIDTH
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.simd import (
    Vector,
    absolute,
    bits,
    least,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)
from fastsom.runtime.vector_loads import item, load, put, store

#: The rows that meet a strip of units while it is in cache.
STRIPE = 4 * PANEL
_LAST_UNIT = np.iinfo(np.intp).max


class Strips(NamedTuple):
    """The prototypes, and the map ``y = (x - center) * scales``."""

    metric: int
    codebook: Array
    factors: Array
    center: Array
    scales: Array
    values: Array  #: c in float32, as (strips, features, `WIDTH`)
    starts: Array  #: each score's first term; infinite for the padding
    reach: float  #: the largest ``sum |c_f|``


@inline
def _step(is_sum: bool, score: Vector, c: Vector, y: float) -> Vector:
    return score + maximum(c, y) if is_sum else maximum(absolute(c - y), score)


@inline
def _score(is_sum: bool, Y: Array, i: int, strips: Strips, s: int, scores: Array) -> None:
    a = b = c = d = e = g = load(strips.starts, s * WIDTH, WIDTH)
    for f in range(Y.shape[1]):
        units = load(strips.values, (s, f, 0), WIDTH)
        a = _step(is_sum, a, units, item(Y, (i, f)))
        b = _step(is_sum, b, units, item(Y, (i + 1, f)))
        c = _step(is_sum, c, units, item(Y, (i + 2, f)))
        d = _step(is_sum, d, units, item(Y, (i + 3, f)))
        e = _step(is_sum, e, units, item(Y, (i + 4, f)))
        g = _step(is_sum, g, units, item(Y, (i + 5, f)))
    panel = a, b, c, d, e, g
    for row in range(PANEL):
        store(scores, (i + row, s * WIDTH), panel[row])


@inline
def _measure(X: Array, row: int, unit: int, strips: Strips, nearest: tuple[Array, Array]) -> None:
    """Add up as `fastsom.kernels.pairs.distance_sums` does, so that even its ties are kept."""
    distance = 0.0
    for f in range(X.shape[1]):
        part = abs(item(X, (row, f)) - item(strips.codebook, (unit, f))) * item(strips.factors, f)
        distance = distance + part if strips.metric == MANHATTAN else max(distance, part)
    insert(unit, distance, row, nearest[0], nearest[1])


@inline
def _settle(
    X: Array,
    row: int,
    margin: float,
    scores: Array,
    strips: Strips,
    nearest: tuple[Array, Array],
    measure_all: bool,
) -> None:
    """Measure the units whose scores are within the `margin` of the k-th lowest."""
    k = nearest[0].shape[1]
    lows = splat(np.float32(np.inf), WIDTH)
    for first in range(0, len(scores), WIDTH):
        lows = minimum(load(scores, first, WIDTH), lows)
    # The k lowest lanes hold k different units, so the k-th lowest score is no higher.
    limit = least(lows)
    for _ in range(k - 1):
        lows = where(lows > limit, lows, np.inf)
        limit = least(lows)
    limit += np.float32(margin)
    for rank in range(k):
        put(nearest[0], (row, rank), _LAST_UNIT)
        put(nearest[1], (row, rank), np.inf)
    pending = -1
    for first in range(0, len(scores), WIDTH):
        lanes = ~bits(load(scores, first, WIDTH) > limit) & (
            (1 << min(WIDTH, len(strips.codebook) - first)) - 1
        )
        while lanes:
            if pending >= 0:
                _measure(X, row, pending, strips, nearest)
                measure_all = True
            pending, lanes = first + lowest_bit(lanes), lanes & (lanes - 1)
    if measure_all:
        _measure(X, row, pending, strips, nearest)
    else:
        put(nearest[0], (row, 0), pending)


@kernel
def find_nearest_absolute(
    X: Array,
    strips: Strips,
    scratch: tuple[Array, Array, Array],
    nearest: tuple[Array, Array],
    measure_all: bool,
    left: Array,
) -> int:
    """Write the k nearest units of each row. List the rows with gaps or vast values as `left`."""
    Y, scores, sizes = scratch
    is_sum, n_features, n_left = strips.metric == MANHATTAN, X.shape[1], 0
    for start in range(0, len(X), STRIPE):
        count = min(STRIPE, len(X) - start)
        for i in range(count):
            size = 0.0
            for f in range(n_features):
                x = 1.0 * item(X, (start + i, f))
                y = (x - item(strips.center, f)) * item(strips.scales, f)
                put(Y, (i, f), y)
                size += abs(y) if abs(x) <= MAX_MAGNITUDE else np.nan
            put(sizes, i, size)
        for s in range(len(strips.values)):
            for i in range(0, count, PANEL):
                if is_sum:
                    _score(True, Y, i, strips, s, scores)
                else:
                    _score(False, Y, i, strips, s, scores)
        for i in range(count):
            if not item(sizes, i) < 1e30:
                left[n_left], n_left = start + i, n_left + 1
                continue
            # A score is off by 2**-24 of these sizes for each rounding, and so is its rival's.
            roundings = n_features + 4 if is_sum else 4
            margin = roundings * 2.0**-22 * (item(sizes, i) + strips.reach) + 1e-30
            _settle(X, start + i, margin, scores[i], strips, nearest, measure_all)
    return n_left
