"""Apply a neighbourhood function over a grid, as a few passes of a stencil."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.geometry.neighborhoods import strength
from fastsom.kernels import smooth as kernels
from fastsom.kernels.smooth import Spread, Stencil
from fastsom.kernels.tile import CHUNK
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, aligned, frozen, round_up

NO_STEPS = frozen(np.empty((0, 0), np.uint16))
# Beyond so many radii, a Gaussian underflows to 0.
_GAUSSIAN_REACH = 38.6
# Where a neighborhood reaches over so many units, the FFT is faster than a stencil.
_LONG_REACH = 200
# The FFT's rounding is relative to the largest sum, and would spoil one below this share of it.
_EVEN = 1e-3
_PARITIES = np.array([[0], [1]])  # of the row from which a move starts


def stencils(grid: Grid, neighborhood: str, radius: float) -> list[Stencil]:
    """Return the passes that, one after the other, weigh unit k by h_jk for every unit j."""
    if grid.graph:
        lengths = np.append(np.arange(grid.n_units) ** 2, np.inf)
        weights = strength(neighborhood, lengths[None], radius)
        no_offsets = np.empty((0, 3), np.intp)
        box = (1, 1, grid.n_units)
        return [Stencil(no_offsets, weights, box, box, grid.n_units, False, grid.graph.steps)]
    if neighborhood == "gaussian":
        patterns = _gaussian_patterns(grid)
    else:
        along = [_steps(grid, axis, radius) for axis in range(len(grid.shape))]
        moves = [steps.ravel() for steps in np.meshgrid(*along, indexing="ij")]
        patterns = [_pattern(grid, moves, grid.squared_length(moves, _PARITIES))]
    passes = []
    for pattern in patterns:
        weights = strength(neighborhood, pattern.weights, radius)
        used = np.add(*weights) > 0
        passes.append(
            pattern._replace(offsets=pattern.offsets[used], weights=weights.compress(used, 1))
        )
    return passes


@functools.lru_cache(maxsize=4)
def _gaussian_patterns(grid: Grid) -> list[Stencil]:
    """Factor the Gaussian into one pass per axis, since ``exp(-x² - y²) = exp(-x²) exp(-y²)``.

    On a hex lattice, rows an odd number away are shifted sideways. The pass down the columns keeps
    them in a plane of their own, and the pass across joins both planes, each with its own shift.
    """
    along = [_steps(grid, axis, math.inf) for axis in range(len(grid.shape))]
    if grid.lattice == "rect":
        lines = [[steps * (steps is other) for other in along] for steps in along]
        return [_pattern(grid, moves, grid.squared_length(moves, 0)) for moves in lines]
    down = along[0]
    across = np.tile(along[1], 2)
    plane = np.repeat([0, 1], len(along[1]))
    sideways = grid.squared_length([plane, across], _PARITIES) - grid.squared_length([plane], 0)
    first = _pattern(grid, [-(down & 1), down, 0 * down], grid.squared_length([down], 0))
    second = _pattern(grid, [plane, 0 * plane, across], sideways)
    return [
        first._replace(n_targets=2 * grid.n_units),
        second._replace(shape=(2, *first.shape[1:])),
    ]


def _steps(grid: Grid, axis: int, distance: float) -> Array:
    """List the moves along an axis that can stay within `distance`. Each target comes once."""
    length = grid.shape[axis]
    most = int(min(distance * 1.2 + 1, length - 1))  # hex rows are closer than 1, and shifted
    steps = np.arange(-most, most + 1)
    return np.unique(steps % length) if grid.wraps[axis] else steps


def _pattern(grid: Grid, moves: Sequence[Array], squared_lengths: Floats) -> Stencil:
    """Return a stencil that holds the squared length of each move in place of its weight."""
    offsets = np.zeros((len(moves[0]), 3), np.intp)
    offsets[:, -len(moves) :] = np.column_stack(moves)
    shape: Any = (1, 1, *grid.shape)[-3:]
    wraps = (False, False, *grid.wraps)[-3:]
    periods: Any = tuple(length * wrap for length, wrap in zip(shape, wraps, strict=True))
    lengths = np.broadcast_to(squared_lengths, (2, len(offsets))).copy()
    by_column = not offsets[:, 2].any()
    return Stencil(offsets, lengths, shape, periods, grid.n_units, by_column, NO_STEPS)


def run_stencil(
    kernel: Callable[..., None], stencil: Stencil, cost: float, threads: int, *arrays: object
) -> None:
    """Call a kernel that costs `cost` cycles per tap for all targets, with room for its taps."""
    n_taps = stencil.weights.shape[1]

    def task(span: slice) -> None:
        taps = np.empty(n_taps, np.intp), np.empty(n_taps)
        kernel(span.start, span.stop, stencil, taps, *arrays)

    pool.run(task, pool.split(stencil.n_targets, n_taps * (3 + cost), threads), threads)


def neighborhood_sums(values: Floats, passes: Sequence[Stencil], threads: int) -> Floats:
    """Return ``sum_k h_jk values_k`` for each unit j. The width must be whole spans."""
    for stencil in passes:
        sums = aligned((stencil.n_targets, values.shape[1]), np.float64)
        run_stencil(kernels.smooth, stencil, values.shape[1] / 6, threads, values, sums)
        values = sums
    return values


def along_line(
    values: Floats, weights: slice, grid: Grid, neighborhood: str, radius: float
) -> Floats | None:
    """Return the sums on a long chain or ring through the FFT, in a time that no radius changes.

    Its rounding is relative to the largest sum, so the result is None unless each of the `weights`
    columns reaches all units about evenly.
    """
    count = grid.n_units
    reach = min(radius * (_GAUSSIAN_REACH if neighborhood == "gaussian" else 1), count / 2)
    if grid.graph or grid.lattice == "hex" or count != max(grid.shape) or reach < _LONG_REACH:
        return None
    from scipy import fft

    length = count if grid.wraps[grid.shape.index(count)] else fft.next_fast_len(2 * count, True)
    steps = np.minimum(np.arange(length), length - np.arange(length)).astype(np.float64)
    spectrum = fft.rfft(strength(neighborhood, steps[None] ** 2, radius)[0]).real
    columns = np.ascontiguousarray(values[:, : weights.stop].T)
    sums = np.zeros(values.shape)
    sums[:, : weights.stop] = fft.irfft(fft.rfft(columns, length) * spectrum, length)[:, :count].T
    return (
        sums
        if (sums[:, weights].min(axis=0) >= _EVEN * sums[:, weights].max(axis=0)).all()
        else None
    )


def neighborhood_spread(codebook: Floats, passes: Sequence[Stencil], threads: int) -> Spread:
    """Return H_j, and the h-weighted mean and variance of the prototypes around each unit."""
    width = round_up(codebook.shape[1], CHUNK)
    zeros = np.zeros((len(codebook), width))
    sets = Spread(np.ones(len(codebook)), zeros, zeros)
    for stencil in passes:
        shape = stencil.n_targets, width
        merged = Spread(np.empty(shape[0]), aligned(shape, np.float64), aligned(shape, np.float64))
        run_stencil(kernels.pool_prototypes, stencil, width, threads, codebook, sets, merged)
        sets = merged
    return sets
