"""Estimate the scores of a tile of rows. Each lane holds one row, so no step crosses lanes."""

from typing import TypeAlias

import numpy as np

from fastsom.kernels.screen import INT16_LENGTH, MEMBER, Panels, Scratch
from fastsom.kernels.tile import PANEL, WIDTH, tile_product
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.memory import SQUARE, item, load, store, transpose
from fastsom.runtime.simd import (
    Vector,
    convert,
    fma,
    maximum,
    minimum,
    pack_pairs,
    splat,
    where,
)

#: Per lane: the lowest score so far, the second lowest, and the place of the lowest.
Race: TypeAlias = tuple[Vector, Vector, Vector]


@inline
def new_race() -> Race:
    """Start a race that no unit has entered."""
    infinity = splat(np.float32(np.inf), WIDTH)
    return infinity, infinity, splat(np.int32(0), WIDTH)


@inline
def enter(race: Race, score: Vector, place: int) -> Race:
    """Let one place compete."""
    best, second, leader = race
    return (
        minimum(score, best),
        minimum(second, maximum(best, score)),
        where(score < best, place, leader),
    )


@inline
def fill_tile(Z: Array, rank: int, scratch: Scratch) -> None:
    """Transpose the first `rank` columns of the tile's member rows into the tile."""
    members = scratch.integers
    for lane in range(0, WIDTH, SQUARE):
        for k in range(0, rank, SQUARE):
            columns = transpose(
                (
                    load(Z, (item(members, (MEMBER, lane)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 1)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 2)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 3)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 4)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 5)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 6)), k), SQUARE),
                    load(Z, (item(members, (MEMBER, lane + 7)), k), SQUARE),
                )
            )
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
def enter_panel(
    race: Race, products: Vector, step: Vector, bias: Array, first: int, scores: Array
) -> Race:
    """Turn a panel's products into scores, keep them, and let them compete."""
    for i in range(PANEL):
        score = fma(convert(products[i], np.float32), step, item(bias, first + i))
        store(scores, (first + i, 0), score)
        race = enter(race, score, first + i)
    return race


@inline
def scan(
    race: Race, start: int, stop: int, panels: Panels, norm: Vector, scratch: Scratch, seen: int
) -> tuple[Race, int]:
    """Score a run of places, and add their panels to the `seen` that have been visited."""
    one = splat(np.float32(1), WIDTH)
    step = norm * (panels.pair_step / INT16_LENGTH)
    for first in range(start, stop, PANEL):
        if len(panels.pairs):
            rounded = tile_product(panels.pairs, first, scratch.pairs, 0, panels.pairs.shape[1])
            race = enter_panel(race, rounded, step, panels.bias, first, scratch.scores)
        else:
            products = tile_product(panels.vectors, first, scratch.tile, 0, panels.depth)
            race = enter_panel(race, products, one, panels.bias, first, scratch.scores)
        scratch.visited[seen] = first
        seen += 1
    return race, seen


@inline
def rescan_above(floor: Vector, scratch: Scratch, seen: int) -> Race:
    """Run the race again among the kept scores that are above `floor`."""
    race = new_race()
    for panel in range(seen):
        first = item(scratch.visited, panel)
        for i in range(PANEL):
            score = load(scratch.scores, (first + i, 0), WIDTH)
            race = enter(race, where(score > floor, score, np.inf), first + i)
    return race
