"""Estimate the scores of a tile of rows. Each lane holds one row, so no step crosses lanes."""

import numpy as np

from fastsom.kernels.columns import turn_square
from fastsom.kernels.screen import INT16_LENGTH, MEMBER, Panels, Scratch, get_slot, set_slot
from fastsom.kernels.tile import PANEL, WIDTH, tile_product
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.simd import (
    Vector,
    convert,
    fma,
    lane_numbers,
    maximum,
    minimum,
    pack_pairs,
    splat,
    where,
)
from fastsom.runtime.vector_loads import SQUARE, gather, item, load, put, store

#: Per lane: the lowest score so far, the second lowest, and the entrant that has the lowest.
type Race = tuple[Vector, Vector, Vector]


@inline
def new_race() -> Race:
    """Start a race that no unit has entered."""
    infinity = splat(np.float32(np.inf), WIDTH)
    return infinity, infinity, splat(np.int32(0), WIDTH)


@inline
def enter(race: Race, score: Vector, entrant: int) -> Race:
    """Let one score compete."""
    best, second, leader = race
    return (
        minimum(score, best),
        minimum(second, maximum(best, score)),
        where(score < best, entrant, leader),
    )


@inline
def fill_tile(Z: Array, rank: int, scratch: Scratch) -> None:
    """Transpose the first `rank` columns of the tile's member rows into the tile."""
    members = scratch.integers[MEMBER * WIDTH :]
    for lane in range(0, WIDTH, SQUARE):
        for k in range(0, rank, SQUARE):
            columns = turn_square(Z, members, lane, k)
            for i in range(SQUARE):
                store(scratch.tile, (k + i, lane), columns[i])


@inline
def round_tile(norm: Vector, rank: int, scratch: Scratch) -> None:
    """Scale each row of the tile from length `norm` to `INT16_LENGTH`, and round it to int16."""
    factor = INT16_LENGTH / norm
    store(scratch.tile, (rank, 0), splat(np.float32(0), WIDTH))  # completes an odd rank's last pair
    for k in range(0, rank, 2):
        first, second = load(scratch.tile, (k, 0), WIDTH), load(scratch.tile, (k + 1, 0), WIDTH)
        store(scratch.pairs, (k >> 1, 0), pack_pairs(first * factor, second * factor))


@inline
def lowest(six: Vector) -> Vector:
    """Return the lane-wise minimum of a panel's vectors."""
    a, b, c, d, e, f = six
    return minimum(minimum(minimum(a, b), minimum(c, d)), minimum(e, f))


@inline
def add_bias(products: Vector, step: Vector, bias: Array, first: int) -> Vector:
    """Turn a panel's products into scores."""
    a, b, c, d, e, f = products
    return (
        fma(convert(a, np.float32), step, item(bias, first)),
        fma(convert(b, np.float32), step, item(bias, first + 1)),
        fma(convert(c, np.float32), step, item(bias, first + 2)),
        fma(convert(d, np.float32), step, item(bias, first + 3)),
        fma(convert(e, np.float32), step, item(bias, first + 4)),
        fma(convert(f, np.float32), step, item(bias, first + 5)),
    )


@inline
def score_panel(vectors: Array, bias: Array, first: int, tile: Array, depth: int) -> Vector:
    """Return the float32 scores of the panel that starts at `first`."""
    products = tile_product(vectors, first, tile, 0, depth)
    return add_bias(products, splat(np.float32(1), WIDTH), bias, first)


@inline
def scan(seen: int, stop: int, panels: Panels, norm: Vector, scratch: Scratch) -> None:
    """Score the panels ``visited[seen:stop]``."""
    step = norm * (panels.pair_step / INT16_LENGTH)
    for turn in range(seen, stop):
        panel = item(scratch.visited, turn)
        first = panel * PANEL
        if len(panels.pairs):
            products = tile_product(panels.pairs, first, scratch.pairs, 0, panels.pairs.shape[1])
            scores = add_bias(products, step, panels.bias, first)
        else:
            scores = score_panel(panels.vectors, panels.bias, first, scratch.tile, panels.depth)
        for i in range(PANEL):
            set_slot(scratch.scores, first + i, scores[i])
        set_slot(scratch.lows, panel, lowest(scores))


@inline
def race_panels(scratch: Scratch, seen: int) -> Race:
    """Let the visited panels compete, each with its lowest score."""
    best, second, _ = new_race()
    race = best, second, splat(np.int32(item(scratch.visited, 0)), WIDTH)
    for turn in range(seen):
        panel = item(scratch.visited, turn)
        race = enter(race, get_slot(scratch.lows, panel), panel)
    return race


@inline
def race_within(panel: Vector, scratch: Scratch) -> Race:
    """Let the places compete within a panel, which may differ from lane to lane."""
    race = new_race()
    positions = panel * (PANEL * WIDTH) + lane_numbers(panel)
    for i in range(PANEL):
        race = enter(race, gather(scratch.scores[i * WIDTH :], positions), i)
    return race[0], race[1], panel * PANEL + race[2]


@inline
def overwrite(place: Vector, score: Vector, low: Vector, scratch: Scratch) -> None:
    """Change one score in each lane, and the low of its panel."""
    for lane in range(WIDTH):
        put(scratch.scores, place[lane] * WIDTH + lane, score[lane])
        put(scratch.lows, place[lane] // PANEL * WIDTH + lane, low[lane])
