"""The steps of planning a search that loop over the codebook."""

import numpy as np

from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import fma, splat, total
from fastsom.runtime.vector_loads import load, load_part, store

# Groups only have to be roughly compact, so a few rounds of k-means do.
_REFINEMENTS = 2


@inline
def _dot(left: Array, i: int, right: Array, j: int) -> float:
    sums = splat(0.0, CHUNK)
    for k in range(0, left.shape[1], CHUNK):
        sums = fma(load(left, (i, k), CHUNK), load(right, (j, k), CHUNK), sums)
    return total(sums)  # type: ignore[no-any-return]


@inline
def _add(target: Array, i: int, factor: float, source: Array, j: int) -> None:
    for k in range(0, target.shape[1], CHUNK):
        store(target, (i, k), fma(load(source, (j, k), CHUNK), factor, load(target, (i, k), CHUNK)))


@inline
def _scale(target: Array, i: int, factor: float) -> None:
    for k in range(0, target.shape[1], CHUNK):
        store(target, (i, k), load(target, (i, k), CHUNK) * factor)


@kernel
def center_prototypes(
    start: int, stop: int, codebook: Array, center: Array, scales: Array, out: Array, lengths: Array
) -> None:
    """Write ``(codebook - center) * scales``, padded to whole chunks, and its squared lengths."""
    for unit in range(start, stop):
        for k in range(0, codebook.shape[1], CHUNK):
            centered = load_part(codebook, (unit, k), CHUNK) - load(center, k, CHUNK)
            store(out, (unit, k), centered * load(scales, k, CHUNK))
        lengths[unit] = _dot(out, unit, out, unit)


@kernel
def orthonormalize(rows: Array) -> None:
    """Run Gram-Schmidt over the rows. One that adds no new direction becomes zero."""
    for i in range(len(rows)):
        original = length = _dot(rows, i, rows, i)
        # A pass that keeps half of the squared length has left the row orthogonal to rounding.
        while length > 0:
            for j in range(i):
                _add(rows, i, -_dot(rows, i, rows, j), rows, j)
            before, length = length, _dot(rows, i, rows, i)
            if length < 1e-26 * original + 1e-200:
                length = 0.0
            if length > before / 2:
                break
        _scale(rows, i, 1 / np.sqrt(length) if length > 0 else 0.0)


@inline
def _bisect(points: Array, order: Array, start: int, stop: int, means: Array) -> int:
    """Split ``order[start:stop]`` in two by a few steps of 2-means. Return where they meet."""
    overall, left, normal = 0, 1, 2
    _scale(means, overall, 0.0)
    for i in range(start, stop):
        _add(means, overall, 1 / (stop - start), points, order[i])
    farthest, distance = start, -np.inf
    for i in range(start, stop):
        unit = order[i]
        this = _dot(points, unit, points, unit) - 2 * _dot(points, unit, means, overall)
        if this > distance:
            farthest, distance = i, this
    _scale(means, left, 0.0)
    _add(means, left, 1.0, points, order[farthest])

    middle, share = start, 0.5
    for _ in range(1 + _REFINEMENTS):
        # Both means lie on the line from the overall mean to the left one. Cut halfway between.
        _scale(means, normal, 0.0)
        _add(means, normal, 1.0, means, left)
        _add(means, normal, -1.0, means, overall)
        shift = (1 - share / (1 - share)) / 2
        cut = _dot(means, normal, means, overall) + shift * _dot(means, normal, means, normal)
        middle = start
        for i in range(start, stop):
            unit = order[i]
            order[i], order[middle] = order[middle], unit
            middle += _dot(points, unit, means, normal) > cut
        if not start < middle < stop:
            return (start + stop) // 2
        share = (middle - start) / (stop - start)
        _scale(means, left, 0.0)
        for i in range(start, middle):
            _add(means, left, 1 / (middle - start), points, order[i])
    return middle


@kernel
def group_points(points: Array, max_size: int, order: Array, ends: Array, means: Array) -> None:
    """Reorder `order` into compact groups. The one that starts at i ends at ``ends[i]``.

    Groups that are close in that order are mostly close in space.
    """
    ends[0] = len(order)
    start = 0
    while start < len(order):
        stop = ends[start]
        if stop - start <= max_size:
            start = stop
        else:
            middle = _bisect(points, order, start, stop, means)
            ends[start], ends[middle] = middle, stop
