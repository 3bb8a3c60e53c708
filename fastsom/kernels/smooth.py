"""Sums and variances over each unit's neighbourhood, without a units x units matrix."""

from typing import NamedTuple

from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import Vector, fma, splat
from fastsom.runtime.vector_loads import item, load, load_part, store

#: The columns that `smooth` sums at once.
SPAN = 2 * CHUNK


class Stencil(NamedTuple):
    """One pass over a box of (planes, rows, columns) cells, or over a graph.

    On a box, a target cell takes the source cells at its `offsets`, with the `weights` for its
    row's parity. On a graph it takes every unit, with the weight for its number of `steps`.
    """

    offsets: Array  #: (taps, 3); not negative along a wrapped axis
    weights: Array  #: (2, taps)
    shape: tuple[int, int, int]  #: of the source
    periods: tuple[int, int, int]  #: per axis, its length if it wraps and otherwise 0
    n_targets: int
    by_column: bool  #: the order of targets that keeps their sources in cache
    steps: Array  #: (units, units); empty on a box


@inline
def _wrap(position: int, length: int, period: int) -> int:
    return position - period if position >= length else position


@inline
def find_taps(turn: int, stencil: Stencil, sources: Array, weights: Array) -> tuple[int, int]:
    """List the sources and weights of the target whose `turn` it is. Return it and their count."""
    count = 0
    if len(stencil.steps):
        for source in range(len(stencil.steps)):
            sources[count] = source
            weights[count] = item(stencil.weights, (0, item(stencil.steps, (turn, source))))
            count += weights[count] > 0
        return turn, count

    planes, rows, columns = stencil.shape
    plane, cell = turn // (rows * columns), turn % (rows * columns)
    row, column = (cell % rows, cell // rows) if stencil.by_column else divmod(cell, columns)
    for tap in range(len(stencil.offsets)):
        z = _wrap(plane + item(stencil.offsets, (tap, 0)), planes, stencil.periods[0])
        y = _wrap(row + item(stencil.offsets, (tap, 1)), rows, stencil.periods[1])
        x = _wrap(column + item(stencil.offsets, (tap, 2)), columns, stencil.periods[2])
        weight = item(stencil.weights, (row & 1, tap))
        if 0 <= x < columns and 0 <= y < rows and 0 <= z < planes and weight > 0:
            sources[count], weights[count] = (z * rows + y) * columns + x, weight
            count += 1
    return (plane * rows + row) * columns + column, count


@kernel
def smooth(
    start: int, stop: int, stencil: Stencil, taps: tuple[Array, Array], values: Array, out: Array
) -> None:
    """Compute ``out_j = sum_k h_jk values_k``. Both are padded to whole spans."""
    sources, weights = taps
    for turn in range(start, stop):
        target, count = find_taps(turn, stencil, sources, weights)
        for column in range(0, values.shape[1], SPAN):
            sums = splat(0.0, SPAN)
            for i in range(count):
                sums = fma(load(values, (item(sources, i), column), SPAN), item(weights, i), sums)
            store(out, (target, column), sums)


class Spread(NamedTuple):
    """Per cell, a weighted set of prototypes. Cell k belongs to unit ``k % n_units``."""

    weight: Array  #: after the last pass, H_j
    offset: Array  #: the set's mean minus the unit's own prototype
    variance: Array


@inline
def _mean_from(own: Vector, codebook: Array, offset: Array, source: int, feature: int) -> Vector:
    unit = source if source < len(codebook) else source - len(codebook)
    gap = load_part(codebook, (unit, feature), CHUNK) - own
    return gap + load(offset, (source, feature), CHUNK)


@kernel
def pool_prototypes(
    start: int,
    stop: int,
    stencil: Stencil,
    taps: tuple[Array, Array],
    codebook: Array,
    sets: Spread,
    out: Spread,
) -> None:
    """Merge the sets in each neighbourhood. Variance is within sets plus between their means."""
    sources, shares = taps
    for turn in range(start, stop):
        target, count = find_taps(turn, stencil, sources, shares)
        weight = 0.0
        for i in range(count):
            shares[i] *= sets.weight[sources[i]]
            weight += shares[i]
        out.weight[target] = weight
        for i in range(count):
            shares[i] = shares[i] / weight if weight > 0 else 0.0
        for feature in range(0, codebook.shape[1], CHUNK):
            own = load_part(codebook, (target % len(codebook), feature), CHUNK)
            offset = variance = splat(0.0, CHUNK)
            for i in range(count):
                mean = _mean_from(own, codebook, sets.offset, item(sources, i), feature)
                offset = fma(mean, item(shares, i), offset)
            for i in range(count):
                source = item(sources, i)
                gap = _mean_from(own, codebook, sets.offset, source, feature) - offset
                spread = fma(gap, gap, load(sets.variance, (source, feature), CHUNK))
                variance = fma(spread, item(shares, i), variance)
            store(out.offset, (target, feature), offset)
            store(out.variance, (target, feature), variance)
