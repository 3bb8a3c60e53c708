"""Decide in float64 among the units that a screen could not rule out."""

import numpy as np

from fastsom.kernels.screen import LIMIT, MEMBER, PICKS, SLACK, Frame, Panels, Scratch, get_slot
from fastsom.kernels.tile import CHUNK, PANEL, WIDTH
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.simd import Vector, bits, convert, lowest_bit, splat, total, where
from fastsom.runtime.vector_loads import item, load, put

_LAST_UNIT = np.iinfo(np.intp).max
# Only a longer row repays a second chain of additions.
_SHORT_ROW = 128


@inline
def _squares(X: Array, row: int, unit: int, feature: int, frame: Frame, plain: bool) -> Vector:
    x = convert(load(X, (row, feature), CHUNK), np.float64)
    difference = x - load(frame.codebook, (unit, feature), CHUNK)
    squares = difference * difference
    return squares if plain else where(x == x, squares * load(frame.weights, feature, CHUNK), 0.0)


@inline
def _sum_chunks(X: Array, row: int, unit: int, frame: Frame, plain: bool) -> Vector:
    n_features = X.shape[1]
    sums = more_sums = splat(0.0, CHUNK)
    feature = 0
    while n_features > _SHORT_ROW and feature + 2 * CHUNK <= n_features:
        sums += _squares(X, row, unit, feature, frame, plain)
        more_sums += _squares(X, row, unit, feature + CHUNK, frame, plain)
        feature += 2 * CHUNK
    while feature + CHUNK <= n_features:
        sums += _squares(X, row, unit, feature, frame, plain)
        feature += CHUNK
    return sums + more_sums


@inline
def squared_distance(X: Array, row: int, unit: int, frame: Frame, gaps: bool) -> float:
    """Return the weighted squared distance over the observed features. This defines the winner.

    Up to 128 features the terms are added in NumPy's order, so even ties that rounding makes or
    breaks come out as in ``(w * (x - m) ** 2).sum()``. Longer rows keep two sums going, for speed.
    """
    n_features, distance = X.shape[1], 0.0
    if n_features >= CHUNK and (gaps or frame.is_weighted):
        distance = total(_sum_chunks(X, row, unit, frame, False))
    elif n_features >= CHUNK:
        distance = total(_sum_chunks(X, row, unit, frame, True))
    for feature in range(n_features & -CHUNK, n_features):
        difference = item(X, (row, feature)) - item(frame.codebook, (unit, feature))
        if difference == difference:
            distance += difference * difference * item(frame.weights, feature)
    return distance


@inline
def insert(unit: int, distance: float, row: int, units: Array, distances: Array) -> None:
    """Put a unit into a row's sorted list if it belongs there. Ties go to the lower index."""
    k = rank = units.shape[1]
    while rank > 0:
        rival, rival_distance = item(units, (row, rank - 1)), item(distances, (row, rank - 1))
        if distance > rival_distance or (distance == rival_distance and unit > rival):
            break
        if rank < k:
            put(units, (row, rank), rival)
            put(distances, (row, rank), rival_distance)
        rank -= 1
    if rank < k:
        put(units, (row, rank), unit)
        put(distances, (row, rank), distance)


@inline
def _measure(
    lane: int,
    place: int,
    block: tuple[Array, Array, Array, bool],
    frame: Frame,
    panels: Panels,
    scratch: Scratch,
    nearest: tuple[Array, Array],
) -> None:
    """Measure one unit for one row, take it out of the running, and lower the row's limit."""
    X, rows, lengths, gaps = block
    units, distances = nearest
    member = item(scratch.integers, MEMBER * WIDTH + lane)
    row, unit = item(rows, member), item(panels.units, place)
    insert(unit, squared_distance(X, row, unit, frame, gaps), row, units, distances)
    put(scratch.scores, place * WIDTH + lane, np.inf)
    last = item(distances, (row, units.shape[1] - 1))
    score = (last * frame.zoom * frame.zoom - item(lengths, member)) / 2
    # A better unit has S_j <= score, so L_j <= score + slack. The last term rounds up to float32.
    limit = score + item(scratch.floats, SLACK * WIDTH + lane) + abs(score) * 2.0**-22
    if limit < item(scratch.floats, LIMIT * WIDTH + lane):
        put(scratch.floats, LIMIT * WIDTH + lane, limit)


@inline
def settle(
    lanes: int,
    runner_up: Vector,
    seen: int,
    block: tuple[Array, Array, Array, bool],
    frame: Frame,
    panels: Panels,
    scratch: Scratch,
    nearest: tuple[Array, Array],
) -> int:
    """Find the nearest units for the rows whose bit is set in `lanes`; count the measurements.

    The picks are measured first. That lowers the limits, so that few other scores stay below them.
    """
    units, distances = nearest
    k = units.shape[1]
    measured = 0
    pending = lanes
    while pending:
        lane = lowest_bit(pending)
        pending &= pending - 1
        row = item(block[1], item(scratch.integers, MEMBER * WIDTH + lane))
        for rank in range(k):
            put(units, (row, rank), _LAST_UNIT)
            put(distances, (row, rank), np.inf)
        for rank in range(k):
            place = item(scratch.integers, (PICKS + rank) * WIDTH + lane)
            _measure(lane, place, block, frame, panels, scratch, nearest)
        measured += k

    limit = get_slot(scratch.floats, LIMIT)
    lanes &= bits(runner_up < limit)
    for turn in range(seen if lanes else 0):
        panel = item(scratch.visited, turn)
        if not lanes & bits(get_slot(scratch.lows, panel) < limit):
            continue
        for place in range(panel * PANEL, (panel + 1) * PANEL):
            pending = lanes & bits(get_slot(scratch.scores, place) < limit)
            while pending:
                _measure(lowest_bit(pending), place, block, frame, panels, scratch, nearest)
                measured += 1
                pending &= pending - 1
        limit = get_slot(scratch.floats, LIMIT)
    return measured
