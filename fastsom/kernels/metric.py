"""The metrics, as the way in which one feature's difference enters a distance."""

import numpy as np

from fastsom.kernels.embed import read_chunk
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.simd import Vector, absolute, bits, fma, maximum, splat, total, where
from fastsom.runtime.vector_loads import item, load, put

#: The cosine is the Euclidean distance between vectors of length 1.
EUCLIDEAN, COSINE, MANHATTAN, CHEBYSHEV = range(4)
# A smaller relative difference may be no more than the rounding of a sum.
_ROUNDING = 1e-13


@inline
def add_difference(metric: int, sums: Vector, difference: Vector, factor: float) -> Vector:
    """Add one feature. `factor` is its weight if differences are squared, and else the root."""
    if metric == MANHATTAN:
        return sums + absolute(difference) * factor
    if metric == CHEBYSHEV:
        return maximum(absolute(difference) * factor, sums)
    return fma(difference * factor, difference, sums)


@inline
def _squared_length(X: Array, row: int, weights: Array, factor: float) -> float:
    sums = splat(0.0, CHUNK)
    for feature in range(0, X.shape[1], CHUNK):
        x = read_chunk(X, row, feature)
        if bits(absolute(x) > MAX_MAGNITUDE):
            return np.nan
        x = where(x == x, x * factor, 0.0)
        sums = fma(x * load(weights, feature, CHUNK), x, sums)
    return total(sums)  # type: ignore[no-any-return]


@kernel
def scale_to_length_one(X: Array, weights: Array, out: Array) -> None:
    """Scale each row, over its observed features. `weights` are padded to whole chunks.

    A row of length 0 becomes all NaN. One with an invalid value is left for the search to refuse.
    """
    for row in range(len(X)):
        boost, length = 1.0, _squared_length(X, row, weights, 1.0)
        if length < 1e-250:  # its squares may have underflowed
            boost = 2.0**500
            length = _squared_length(X, row, weights, boost)
        factor = boost / np.sqrt(length) if length > 0 else np.nan if length == 0 else 1.0
        if boost == 1 and abs(length - 1) < _ROUNDING:  # so that scaling twice changes no bit
            factor = 1.0
        for feature in range(X.shape[1]):
            put(out, (row, feature), item(X, (row, feature)) * factor)


@kernel
def center_rows(X: Array, weights: Array, out: Array) -> None:
    """Subtract each row's weighted mean. A centred row, or one with an invalid value, is copied."""
    for row in range(len(X)):
        first, sums, weight, largest = np.nan, 0.0, 0.0, 0.0
        for feature in range(X.shape[1]):
            x, w = 1.0 * item(X, (row, feature)), item(weights, feature)
            largest = abs(x) if abs(x) > largest else largest
            if x == x and w > 0:
                first = first if first == first else x  # so that a constant row becomes exactly 0
                sums, weight = sums + w * (x - first), weight + w
        offset = sums / weight
        if largest > MAX_MAGNITUDE or not abs(first + offset) > _ROUNDING * largest:
            first = offset = 0.0
        for feature in range(X.shape[1]):
            put(out, (row, feature), (item(X, (row, feature)) - first) - offset)
