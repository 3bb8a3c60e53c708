"""Accumulate the weight, centroid and scatter of each Voronoi set, per feature.

`moments` is (units, 4, features padded to whole chunks). A centroid is held as an *anchor*, which
is one of the set's own values, plus an *offset*. Only differences between nearby values are ever
summed, so no digits are lost however far the data lie from zero or from their prototype.
"""

from fastsom.kernels.embed import read_chunk
from fastsom.kernels.sort import counting_sort
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import Vector, fma, splat, where
from fastsom.runtime.vector_loads import item, load, prefetch, store

WEIGHT, ANCHOR, OFFSET, SCATTER, N_MOMENTS = range(5)
# Rows of one unit that are summed in registers, and read a second time while still in cache.
_BATCH = 16


@inline
def _absorb(
    moments: Array, unit: int, feature: int, added: tuple[Vector, Vector, Vector, Vector]
) -> None:
    """Merge another set's moments into a unit's (Chan, Golub and LeVeque's pairwise update)."""
    weight, anchor, offset, scatter = added
    own_weight = load(moments, (unit, WEIGHT, feature), CHUNK)
    own_anchor = where(own_weight > 0, load(moments, (unit, ANCHOR, feature), CHUNK), anchor)
    own_offset = load(moments, (unit, OFFSET, feature), CHUNK)
    step = (anchor - own_anchor) + (offset - own_offset)
    share = where(weight > 0, weight / (own_weight + weight), 0)
    scatter += load(moments, (unit, SCATTER, feature), CHUNK) + step * step * (own_weight * share)
    store(moments, (unit, WEIGHT, feature), own_weight + weight)
    store(moments, (unit, ANCHOR, feature), own_anchor)
    store(moments, (unit, OFFSET, feature), own_offset + step * share)
    store(moments, (unit, SCATTER, feature), scatter)


@inline
def _batch_moments(
    X: Array,
    weights: Array,
    order: Array,
    span: tuple[int, int, int],
    feature: int,
    gaps: bool,
    with_scatter: bool,
) -> tuple[Vector, Vector, Vector, Vector]:
    """Return the moments of one chunk of the rows ``order[start:stop]``."""
    start, stop, last = span
    anchor = read_chunk(X, item(order, start), feature)
    weight = sums = scatter = splat(0.0, CHUNK)
    for i in range(start, stop):
        row = item(order, i)
        prefetch(X, (item(order, min(i + _BATCH, last)), feature))
        x, w = read_chunk(X, row, feature), splat(item(weights, row), CHUNK)
        if gaps:
            anchor = where(anchor == anchor, anchor, x)
            sums = fma(where(x == x, x - anchor, 0), w, sums)
            weight += where(x == x, w, 0)
        else:
            sums = fma(x - anchor, w, sums)
            weight += w
    offset = where(weight > 0, sums / weight, 0)
    for i in range(start, stop if with_scatter else start):
        row = item(order, i)
        x = read_chunk(X, row, feature)
        deviation = (x - anchor) - offset
        if gaps:
            deviation = where(x == x, deviation, 0)
        scatter = fma(deviation * item(weights, row), deviation, scatter)
    return weight, where(weight > 0, anchor, 0), offset, scatter


@kernel
def accumulate(
    X: Array,
    winners: Array,
    weights: Array,
    units: tuple[int, int],
    gaps: bool,
    with_scatter: bool,
    scratch: tuple[Array, Array],
    hits: Array,
    moments: Array,
) -> None:
    """Add the rows that were won by ``range(*units)``. Their weights must be positive."""
    low, high = units
    ends, order = scratch
    counting_sort(winners, low, high, ends, order)
    last = ends[high - low - 1] - 1
    start = 0
    for unit in range(low, high):
        end = ends[unit - low]
        while start < end:
            stop = min(start + _BATCH, end)
            span = start, stop, last
            weight = 0.0
            for i in range(start, stop):
                weight += item(weights, item(order, i))
            hits[unit] += weight
            for feature in range(0, X.shape[1], CHUNK):
                if gaps:
                    added = _batch_moments(X, weights, order, span, feature, True, with_scatter)
                else:
                    added = _batch_moments(X, weights, order, span, feature, False, with_scatter)
                _absorb(moments, unit, feature, added)
            start = stop


@inline
def _merge_unit(moments: Array, unit: int, other: Array, other_unit: int) -> None:
    for feature in range(0, moments.shape[2], CHUNK):
        added = (
            load(other, (other_unit, WEIGHT, feature), CHUNK),
            load(other, (other_unit, ANCHOR, feature), CHUNK),
            load(other, (other_unit, OFFSET, feature), CHUNK),
            load(other, (other_unit, SCATTER, feature), CHUNK),
        )
        _absorb(moments, unit, feature, added)


@kernel
def merge(start: int, stop: int, moments: Array, other: Array) -> None:
    """Add `other` to `moments`, for a range of units."""
    for unit in range(start, stop):
        _merge_unit(moments, unit, other, unit)


@kernel
def merge_units(whole: Array, moments: Array) -> None:
    """Add all units of `moments` to the one unit of `whole`."""
    for unit in range(len(moments)):
        _merge_unit(whole, 0, moments, unit)
