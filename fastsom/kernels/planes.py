"""Fit a plane, in grid coordinates, to the prototypes around each unit."""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.smooth import Stencil, find_taps
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import fma, maximum, splat
from fastsom.runtime.vector_loads import item, load, store

MAX_AXES = 3


class Planes(NamedTuple):
    """Per unit and feature. The unit's own prototype takes no part in its plane."""

    expected: Array  #: the plane's value at the unit
    stretch: Array  #: the neighbours' variance that the plane explains
    bend: Array  #: the variance that it leaves


@inline
def _orthonormal_axes(axes: Array, shares: Array, count: int) -> None:
    """Centre the rows of `axes` and make them orthonormal under the `shares` of the taps.

    Column `count` is the unit itself, which has no share. An axis that adds nothing becomes zero.
    """
    for a in range(MAX_AXES):
        for b in range(-1, a):  # -1 stands for the constant
            overlap = 0.0
            for i in range(count):
                overlap += shares[i] * axes[a, i] * (axes[b, i] if b >= 0 else 1.0)
            for i in range(count + 1):
                axes[a, i] -= overlap * (axes[b, i] if b >= 0 else 1.0)
        length = 0.0
        for i in range(count):
            length += shares[i] * axes[a, i] * axes[a, i]
        factor = 1 / np.sqrt(length) if length > 1e-9 else 0.0
        for i in range(count + 1):
            axes[a, i] *= factor


@kernel
def fit_planes(
    start: int,
    stop: int,
    stencil: Stencil,
    taps: tuple[Array, Array],
    grid: tuple[Array, Array],
    points: Array,
    out: Planes,
    axes: Array,
) -> None:
    """Fit by least squares, weighted by the stencil. `grid` has the positions and their periods."""
    sources, shares = taps
    positions, periods = grid
    for turn in range(start, stop):
        unit, n_taps = find_taps(turn, stencil, sources, shares)
        count, weight = 0, 0.0
        for i in range(n_taps):
            if sources[i] != unit:
                sources[count], shares[count] = sources[i], shares[i]
                weight += shares[i]
                count += 1
        for i in range(count):
            shares[i] /= weight
        for a in range(MAX_AXES):
            axes[a, count] = 0
            for i in range(count):
                move = item(positions, (item(sources, i), a)) - item(positions, (unit, a))
                axes[a, i] = move - periods[a] * np.rint(move / periods[a]) if periods[a] else move
        _orthonormal_axes(axes, shares, count)

        for f in range(0, points.shape[1], CHUNK):
            origin = load(points, (sources[0] if count else unit, f), CHUNK)
            mean = squares = u = v = w = splat(0.0, CHUNK)
            for i in range(count):
                point = load(points, (item(sources, i), f), CHUNK) - origin
                weighted = point * item(shares, i)
                mean += weighted
                squares = fma(weighted, point, squares)
                u = fma(weighted, item(axes, (0, i)), u)
                v = fma(weighted, item(axes, (1, i)), v)
                w = fma(weighted, item(axes, (2, i)), w)
            rise = u * axes[0, count] + v * axes[1, count] + w * axes[2, count]
            stretch = u * u + v * v + w * w
            store(out.expected, (unit, f), origin + mean + rise)
            store(out.stretch, (unit, f), stretch)
            store(out.bend, (unit, f), maximum(squares - mean * mean - stretch, 0.0))
