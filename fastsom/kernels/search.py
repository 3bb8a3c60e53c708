"""The search for the nearest units, one tile of rows at a time.

`fastsom.kernels.screen` has the notation, and the bounds (*) that every step here relies on.
"""

import numpy as np

from fastsom.kernels.scan import (
    enter,
    fill_tile,
    lowest,
    new_race,
    overwrite,
    race_panels,
    race_within,
    round_tile,
    scan,
    score_panel,
)
from fastsom.kernels.screen import (
    BALLS,
    LIMIT,
    MEMBER,
    PICKS,
    SLACK,
    UNDERFLOW,
    Frame,
    Groups,
    Panels,
    Scratch,
    get_slot,
    set_slot,
)
from fastsom.kernels.settle import settle
from fastsom.kernels.sort import counting_sort
from fastsom.kernels.tile import PANEL, WIDTH
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import (
    Vector,
    bit_count,
    bits,
    convert,
    fma,
    lane_numbers,
    maximum,
    minimum,
    splat,
    sqrt,
)
from fastsom.runtime.vector_loads import gather, item, load, prefetch, put, store

_FLOATS_PER_LINE = 16


@inline
def _consecutive(start: int, stop: int) -> Vector:
    """Put the rows from `start` on in the lanes. Spare lanes repeat the last row."""
    first = splat(np.int32(start), WIDTH)
    return minimum(first + lane_numbers(first), stop - 1)


@kernel
def sort_by_group(
    Z: Array, rank: int, groups: Groups, scratch: Scratch, homes: Array, order: Array
) -> None:
    """Find each row's *home*, the group with the nearest centre, and order the rows by it.

    The rows of a tile then lie close together, and rule out much the same groups.
    """
    for start in range(0, len(order), WIDTH):
        set_slot(scratch.integers, MEMBER, _consecutive(start, len(order)))
        fill_tile(Z, rank, scratch)
        race = new_race()
        for first in range(0, len(groups.vectors), PANEL):
            scores = score_panel(groups.vectors, groups.center_bias, first, scratch.tile, rank)
            for i in range(PANEL):
                race = enter(race, scores[i], first + i)
        store(homes, start, race[2])
    counting_sort(homes[: len(order)], 0, len(groups.vectors), scratch.stamps, order)


@inline
def _prepare_tile(
    Z: Array, lengths: Array, frame: Frame, panels: Panels, scratch: Scratch
) -> tuple[Vector, Vector, Vector, Vector]:
    """Fill the tile and the rows' slack. Return ``|y|²``, ``|z|²``, ``|z|`` and the residual."""
    fill_tile(Z, panels.rank, scratch)
    length = convert(gather(lengths, get_slot(scratch.integers, MEMBER)), np.float32)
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
    set_slot(scratch.floats, SLACK, slack)
    return length, inside, norm, residual


@inline
def _pick(
    k: int, final: bool, residual: Vector, panels: Panels, scratch: Scratch, seen: int
) -> tuple[Vector, Vector]:
    """Find the k lowest scores. Return the limit that their upper bounds set, and the next score.

    Only a `final` call notes all k places and gives that next score. Any other leaves the scores
    as it found them, for more to be added.
    """
    limit = runner_up = splat(np.float32(-np.inf), WIDTH)
    for rank in range(k):
        best, runner_up, panel = race_panels(scratch, seen)
        margin = get_slot(scratch.floats, SLACK)
        if panels.depth > panels.rank:
            margin = fma(residual, gather(panels.residuals, panel), margin)
        limit = maximum(best + (margin * 2 + gather(panels.excess, panel)), limit)
        if final or rank < k - 1:
            _, next_in_panel, place = race_within(panel, scratch)
            runner_up = minimum(runner_up, next_in_panel)
            set_slot(scratch.integers, PICKS + rank, place)
            set_slot(scratch.floats, PICKS + rank, best)
            if rank < k - 1:
                overwrite(place, splat(np.float32(np.inf), WIDTH), next_in_panel, scratch)
    for rank in range(-1 if final else k - 2, -1, -1):
        score = get_slot(scratch.floats, PICKS + rank)
        overwrite(get_slot(scratch.integers, PICKS + rank), score, score, scratch)
    return limit, runner_up


@inline
def _visit(group: int, tile: int, groups: Groups, scratch: Scratch, seen: int) -> int:
    """Add a group's panels to the `seen` that the tile visits, unless they are among them."""
    if item(scratch.stamps, group) != tile:
        put(scratch.stamps, group, tile)
        for panel in range(item(groups.starts, group), item(groups.starts, group + 1)):
            put(scratch.visited, seen, panel)
            seen += 1
    return seen


@inline
def _visit_near(
    ball_limit: Vector, tile: int, depth: int, groups: Groups, scratch: Scratch, seen: int
) -> tuple[int, int]:
    """Visit the groups that some row cannot rule out. Also count the places wanted, row by row."""
    wanted = 0
    for first in range(0, len(groups.vectors), PANEL):
        scores = score_panel(groups.vectors, groups.ball_bias, first, scratch.tile, depth + 1)
        if bit_count(bits(lowest(scores) > ball_limit)) == WIDTH:
            continue
        for i in range(PANEL):
            set_slot(scratch.floats, BALLS + i, scores[i])
        for i in range(PANEL):
            n_rows = WIDTH - bit_count(bits(get_slot(scratch.floats, BALLS + i) > ball_limit))
            if n_rows:
                n_panels = item(groups.starts, first + i + 1) - item(groups.starts, first + i)
                wanted += n_rows * n_panels * PANEL
                seen = _visit(first + i, tile, groups, scratch, seen)
    return seen, wanted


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

    seen = 0 if grouped else _visit(0, 0, groups, scratch, 0)
    for start in range(0, len(rows), WIDTH):
        members = _consecutive(start, len(rows))
        if grouped:
            members = gather(order, members)
            for position in range(start + WIDTH, min(start + 2 * WIDTH, len(rows))):
                upcoming = item(order, position)
                prefetch(lengths, upcoming)
                prefetch(rows, upcoming)
                for column in range(0, panels.rank, _FLOATS_PER_LINE):
                    prefetch(Z, (upcoming, column))
        set_slot(scratch.integers, MEMBER, members)
        row = _prepare_tile(Z, lengths, frame, panels, scratch)
        _, _, norm, residual = row

        # With groups, the rows' homes come first and set the limit that the others must meet.
        if grouped:
            seen = 0
            first_home, last_home = item(homes, members[0]), item(homes, members[WIDTH - 1])
            for lane in range(1 if first_home == last_home else WIDTH):
                seen = _visit(item(homes, members[lane]), start, groups, scratch, seen)
        scanned, final = 0, not grouped
        while True:
            scan(scanned, seen, panels, norm, scratch)
            limit, runner_up = _pick(k, final, residual, panels, scratch, seen)
            if final:
                break
            scanned, final = seen, True
            ball_limit = _aim_at_balls(limit, row, panels, groups, scratch)
            seen, n_places = _visit_near(ball_limit, start, panels.depth, groups, scratch, seen)
            wanted += n_places

        set_slot(scratch.floats, LIMIT, limit)
        open_lanes = (1 << min(WIDTH, len(rows) - start)) - 1
        if not measure_all:
            for lane in range(WIDTH):
                data_row = item(rows, item(scratch.integers, MEMBER * WIDTH + lane))
                place = item(scratch.integers, PICKS * WIDTH + lane)
                put(nearest[0], (data_row, 0), item(panels.units, place))
            open_lanes &= bits(runner_up < limit)
        if open_lanes:
            measured += settle(open_lanes, runner_up, seen, block, frame, panels, scratch, nearest)
    return wanted, measured
