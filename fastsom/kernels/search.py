"""The search for the nearest units, one tile of rows at a time.

`fastsom.kernels.screen` has the notation, and the bounds (*) that every step here relies on.
"""

import numpy as np

from fastsom.kernels.scan import (
    Race,
    enter,
    fill_tile,
    new_race,
    rescan_above,
    round_tile,
    scan,
)
from fastsom.kernels.screen import (
    EXCESS,
    LENGTH,
    LIMIT,
    MEMBER,
    PICKS,
    RESIDUAL,
    SLACK,
    UNDERFLOW,
    Frame,
    Groups,
    Panels,
    Scratch,
)
from fastsom.kernels.settle import settle
from fastsom.kernels.sort import counting_sort
from fastsom.kernels.tile import PANEL, WIDTH, tile_product
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.memory import item, load, store
from fastsom.runtime.simd import Vector, bit_count, bits, fma, maximum, minimum, splat, sqrt, where


@kernel
def sort_by_group(
    Z: Array, rank: int, groups: Groups, scratch: Scratch, homes: Array, ends: Array, order: Array
) -> None:
    """Find each row's *home*, the group with the nearest centre, and order the rows by it.

    The rows of a tile then lie close together, and rule out much the same groups.
    """
    for start in range(0, len(homes), WIDTH):
        for lane in range(WIDTH):
            scratch.integers[MEMBER, lane] = min(start + lane, len(homes) - 1)
        fill_tile(Z, rank, scratch)
        race = new_race()
        for first in range(0, len(groups.vectors), PANEL):
            products = tile_product(groups.vectors, first, scratch.tile, 0, rank)
            for i in range(PANEL):
                race = enter(race, products[i] + item(groups.center_bias, first + i), first + i)
        store(scratch.integers, (PICKS, 0), race[2])
        for lane in range(min(WIDTH, len(homes) - start)):
            homes[start + lane] = item(scratch.integers, (PICKS, lane))
    counting_sort(homes, 0, len(groups.vectors), ends, order)


@inline
def _prepare_tile(
    Z: Array, lengths: Array, frame: Frame, panels: Panels, scratch: Scratch
) -> tuple[Vector, Vector, Vector, Vector]:
    """Fill the tile and the rows' slack. Return ``|y|²``, ``|z|²``, ``|z|`` and the residual."""
    fill_tile(Z, panels.rank, scratch)
    for lane in range(WIDTH):
        scratch.floats[LENGTH, lane] = item(lengths, item(scratch.integers, (MEMBER, lane)))
    length = load(scratch.floats, (LENGTH, 0), WIDTH)
    inside = residual = splat(np.float32(0), WIDTH)
    for k in range(panels.rank):
        coordinate = load(scratch.tile, (k, 0), WIDTH)
        inside = fma(coordinate, coordinate, inside)
    if panels.depth > panels.rank:
        # `inside` is within 3 error |y|² of the exact projection's, so this is an upper bound.
        residual = sqrt(maximum(length - inside, 0) + length * (3 * panels.error) + UNDERFLOW)
        store(scratch.tile, (panels.rank, 0), residual)
    norm = sqrt(inside + UNDERFLOW)
    if len(panels.pairs):
        round_tile(norm, panels.rank, scratch)

    # The estimate is off by error |y| |c_j| at most. That is below error |y| reach, and below
    # error (|y|² + |c_j|²) / 2, whose second half is taken out of the bias. Distances in float64
    # are off by (d + 8) 2**-53 of themselves, and a unit that ties through that must survive too.
    rounding = minimum(sqrt(length) * frame.reach, length * 0.5) * panels.error
    in_float64 = length * ((frame.codebook.shape[1] + 8) * 2.0**-51)
    slack = rounding + in_float64 + norm * panels.pair_error + UNDERFLOW
    store(scratch.floats, (SLACK, 0), slack)
    return length, inside, norm, residual


@inline
def _pick(
    race: Race, k: int, residual: Vector, panels: Panels, scratch: Scratch, seen: int
) -> Vector:
    """Note the k most promising places, and return the limit that their upper bounds set."""
    limit = splat(np.float32(-np.inf), WIDTH)
    slack = load(scratch.floats, (SLACK, 0), WIDTH)
    for rank in range(k):
        if rank:
            race = rescan_above(race[0], scratch, seen)
        best, _, leader = race
        store(scratch.integers, (PICKS + rank, 0), where(best < np.inf, leader, -1))
        for lane in range(WIDTH):
            place = max(item(scratch.integers, (PICKS + rank, lane)), 0)
            scratch.floats[EXCESS, lane] = item(panels.excess, place)
            scratch.floats[RESIDUAL, lane] = item(panels.residuals, place)
        outside = residual * load(scratch.floats, (RESIDUAL, 0), WIDTH)
        margin = (slack + outside) * 2 + load(scratch.floats, (EXCESS, 0), WIDTH)
        limit = maximum(best + margin, limit)
    return limit


@inline
def _aim_at_balls(
    limit: Vector,
    row: tuple[Vector, Vector, Vector, Vector],
    panels: Panels,
    groups: Groups,
    scratch: Scratch,
) -> Vector:
    """Put into the tile how far from z a unit may lie and still matter; return the balls' limit.

    Split y and c into the part in the basis (p, q) and the rest (of lengths a, b). Then
    ``|y|² + 2 S >= |p - q|² + (a - b)²``, so ``S <= limit`` needs ``|p - q|² <= u²`` with
    ``u² = 2 limit + |p|² + b (2 a - b)``. The last term is largest at ``b = min(a, max_residual)``.
    A ball (centre m, radius r) holds such a q only if ``|p - m| <= u + r``, which is

        (|m|² - r²) / 2 - (p, u) · (m, r)  <=  (u² - |p|²) / 2:

    a bias and a tile product again. Its rounding is below ``error (|p|² + u² + |m|² + r²)``; the
    first two terms are added here and the others are in the bias.
    """
    length, inside, _, residual = row
    b = minimum(residual, groups.max_residual)
    squared = limit * 2 + inside + b * (residual * 2 - b) + length * (4 * panels.error)
    u = (sqrt(maximum(squared, 0)) + sqrt(length) * panels.error) * (1 + panels.error)
    store(scratch.tile, (panels.depth, 0), u)
    return (u * u - inside) * 0.5 + (u * u + inside) * groups.error + UNDERFLOW


@kernel
def find_nearest(
    block: tuple[Array, Array, Array, bool],
    Z: Array,
    order: Array,
    homes: Array,
    frame: Frame,
    panels: Panels,
    groups: Groups,
    scratch: Scratch,
    nearest: tuple[Array, Array],
    measure_all: bool,
) -> tuple[int, int]:
    """Write the k nearest units of the embedded rows, and their squared distances, to `nearest`.

    `block` is the data, the data row and ``|y|²`` of each row of `Z`, and whether there are gaps.
    Unless `measure_all` is set, a row that the screen decides alone gets no distance. For the
    planner, returns how many places rows could not rule out by group, and how many they measured.
    """
    rows, lengths, k = block[1], block[2], nearest[0].shape[1]
    grouped = len(groups.vectors) > 0
    wanted = measured = 0
    for group in range(len(scratch.stamps)):
        scratch.stamps[group] = -1

    for start in range(0, len(rows), WIDTH):
        count = min(WIDTH, len(rows) - start)
        for lane in range(WIDTH):  # spare lanes repeat the last row
            position = start + min(lane, count - 1)
            scratch.integers[MEMBER, lane] = item(order, position) if grouped else position
        row = _prepare_tile(Z, lengths, frame, panels, scratch)
        _, _, norm, residual = row

        race, seen = new_race(), 0
        for lane in range(count if grouped else 1):
            group = item(homes, item(scratch.integers, (MEMBER, lane))) if grouped else 0
            if item(scratch.stamps, group) != start:
                scratch.stamps[group] = start
                places = item(groups.starts, group), item(groups.starts, group + 1)
                race, seen = scan(race, *places, panels, norm, scratch, seen)
        limit = _pick(race, k, residual, panels, scratch, seen)

        if grouped:
            ball_limit = _aim_at_balls(limit, row, panels, groups, scratch)
            n_near = 0
            for first in range(0, len(groups.vectors), PANEL):
                products = tile_product(groups.vectors, first, scratch.tile, 0, panels.depth + 1)
                for i in range(PANEL):
                    score = products[i] + item(groups.ball_bias, first + i)
                    near = WIDTH - bit_count(bits(score > ball_limit))
                    scratch.near[n_near, 0], scratch.near[n_near, 1] = first + i, near
                    n_near += near > 0
            for i in range(n_near):
                group = item(scratch.near, (i, 0))
                places = item(groups.starts, group), item(groups.starts, group + 1)
                wanted += item(scratch.near, (i, 1)) * (places[1] - places[0])
                if item(scratch.stamps, group) != start:
                    race, seen = scan(race, *places, panels, norm, scratch, seen)
            limit = _pick(race, k, residual, panels, scratch, seen)

        store(scratch.floats, (LIMIT, 0), limit)
        runner_up = race[1]
        open_lanes = (1 << count) - 1
        if not measure_all:
            for lane in range(count):
                data_row = item(rows, item(scratch.integers, (MEMBER, lane)))
                nearest[0][data_row, 0] = item(panels.units, item(scratch.integers, (PICKS, lane)))
            open_lanes &= bits(runner_up < limit)
        if open_lanes:
            measured += settle(open_lanes, runner_up, seen, block, frame, panels, scratch, nearest)
    return wanted, measured
