"""Apply a neighbourhood function over a grid, as a few passes of a stencil."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.geometry.neighborhoods import reach, strength
from fastsom.kernels import smooth as kernels
from fastsom.kernels.smooth import Spread, Stencil
from fastsom.kernels.tile import CHUNK
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats, aligned, frozen, round_up

_NO_STEPS = frozen(np.empty((0, 0), np.uint16))


def stencils(grid: Grid, neighborhood: str, radius: float) -> list[Stencil]:
    """Return the passes that, one after the other, weigh unit k by h_jk for every unit j."""
    if grid.graph:
        lengths = np.append(np.arange(grid.n_units) ** 2, np.inf)
        weights = strength(neighborhood, lengths, radius)[None]
        no_offsets, box = np.empty((0, 3), np.intp), (1, 1, grid.n_units)
        return [Stencil(no_offsets, weights, box, box, grid.n_units, False, grid.graph.steps)]

    def h(*steps: Array) -> Floats:
        """Weigh moves from an even and from an odd row."""
        squared = grid.squared_length(steps, np.arange(2)[:, None])
        return strength(neighborhood, squared, radius) * np.ones((2, 1))

    along = [_steps(grid, axis, reach(neighborhood, radius)) for axis in range(len(grid.shape))]
    if neighborhood != "gaussian":
        moves = [steps.ravel() for steps in np.meshgrid(*along, indexing="ij")]
        return [_stencil(grid, moves, h(*moves))]
    if grid.lattice == "hex":
        return _hex_gaussian(grid, along[0], along[1], radius)
    # exp(-(x² + y²)) = exp(-x²) exp(-y²), so the Gaussian takes one short pass per axis.
    passes = []
    for axis, steps in enumerate(along):
        moves = [steps * (other == axis) for other in range(len(along))]
        passes.append(_stencil(grid, moves, h(*moves)))
    return passes


def _hex_gaussian(grid: Grid, down: Array, across: Array, radius: float) -> list[Stencil]:
    """Factor the Gaussian on a lattice where rows an odd number away are shifted sideways.

    The pass down the columns keeps those rows in a plane of their own. The pass across joins both
    planes, each with its own shift.
    """
    rows = np.arange(2)[:, None]
    plane, across = np.repeat([0, 1], len(across)), np.tile(across, 2)
    vertical = strength("gaussian", grid.squared_length([down], rows) + 0 * rows, radius)
    sideways = grid.squared_length([plane, across], rows) - grid.squared_length([plane], rows)
    return [
        _stencil(grid, [-(down & 1), down, 0 * down], vertical, target_planes=2),
        _stencil(grid, [plane, 0 * plane, across], strength("gaussian", sideways, radius), planes=2),
    ]


def _steps(grid: Grid, axis: int, distance: float) -> Array:
    """List the moves along an axis that can stay within `distance`. Each target comes once."""
    length = grid.shape[axis]
    most = int(min(distance * 1.2 + 1, length - 1))  # hex rows are closer than 1, and shifted
    steps = np.arange(-most, most + 1)
    return np.unique(steps % length) if grid.wraps[axis] else steps


def _stencil(
    grid: Grid, moves: Sequence[Array], weights: Floats, planes: int = 1, target_planes: int = 1
) -> Stencil:
    used = weights.any(axis=0)
    offsets = np.zeros((np.count_nonzero(used), 3), np.intp)
    offsets[:, -len(moves) :] = np.column_stack(moves)[used]
    shape: Any = (1, planes, *grid.shape)[-3:]
    wraps = (False, False, *grid.wraps)[-3:]
    periods: Any = tuple(length * wrap for length, wrap in zip(shape, wraps, strict=True))
    weights = np.ascontiguousarray(weights[:, used])
    by_column = not offsets[:, 2].any()
    return Stencil(
        offsets, weights, shape, periods, grid.n_units * target_planes, by_column, _NO_STEPS
    )


def _apply(
    kernel: Callable[..., None], stencil: Stencil, cost: float, threads: int, *arrays: object
) -> None:
    n_taps = stencil.weights.shape[1]

    def task(span: slice) -> None:
        taps = np.empty(n_taps, np.intp), np.empty(n_taps)
        kernel(span.start, span.stop, stencil, taps, *arrays)

    pool.run(task, pool.split(stencil.n_targets, n_taps * (3 + cost), threads), threads)


def neighborhood_sums(values: Floats, passes: Sequence[Stencil], threads: int) -> Floats:
    """Return ``sum_k h_jk values_k`` for each unit j. The width must be whole spans."""
    for stencil in passes:
        sums = aligned((stencil.n_targets, values.shape[1]), np.float64)
        _apply(kernels.smooth, stencil, values.shape[1] / 6, threads, values, sums)
        values = sums
    return values


def neighborhood_spread(codebook: Floats, passes: Sequence[Stencil], threads: int) -> Spread:
    """Return H_j, and the h-weighted mean and variance of the prototypes around each unit."""
    width = round_up(codebook.shape[1], CHUNK)
    zeros = np.zeros((len(codebook), width))
    sets = Spread(np.ones(len(codebook)), zeros, zeros)
    for stencil in passes:
        shape = stencil.n_targets, width
        merged = Spread(np.empty(shape[0]), aligned(shape, np.float64), aligned(shape, np.float64))
        _apply(kernels.pool_prototypes, stencil, width, threads, codebook, sets, merged)
        sets = merged
    return sets
