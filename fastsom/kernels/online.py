"""Online steps (Eq. 1), one at a time.

The codebook is held in *strips*: (strips, features, `STRIP` units), so that each lane is a unit.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.metric import COSINE, EUCLIDEAN, add_difference
from fastsom.kernels.pull import Ruler, write_pull
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import Vector, bits, fma, lane_numbers, least, minimum, splat, sqrt, where
from fastsom.runtime.vector_loads import item, load, store

STRIP = 16


class Steps(NamedTuple):
    """Consecutive steps."""

    rows: Array  #: float64
    radii: Array
    rates: Array


@inline
def lowest_lane(best: Vector, strip: Vector) -> tuple[int, float]:
    """Return the unit with the lowest score, given each lane's best and the strip that has it."""
    score = least(best)
    units = fma(strip, STRIP, lane_numbers(strip))
    return int(least(where(best > score, np.inf, units))), score


@inline
def _sweep_strip(
    strip: Array,
    pull: Vector,
    moving: bool,
    rows: tuple[Array, Array],
    metric: int,
    factors: Array,
    sums: Vector,
) -> Vector:
    """Move a strip toward the first of the `rows`, and add its distances from the second."""
    for f in range(len(strip)):
        prototypes = load(strip, (f, 0), STRIP)
        target, value = item(rows[0], f), item(rows[1], f)
        if moving and target == target:
            prototypes = fma(pull, target - prototypes, prototypes)
            store(strip, (f, 0), prototypes)
        if value == value:
            sums = add_difference(metric, sums, value - prototypes, item(factors, f))
    return sums


@inline
def _turn_strip(strip: Array, pull: Vector, target: Array, weights: Array) -> None:
    """Move a strip and scale it back to length 1. A prototype that would become zero stays."""
    lengths = splat(0.0, STRIP)
    for is_final in range(2):
        scale, is_sound = 1.0 / sqrt(lengths), lengths > 0
        for f in range(len(strip)):
            old = load(strip, (f, 0), STRIP)
            new = fma(pull, target[f] - old, old) if target[f] == target[f] else old
            if is_final:
                store(strip, (f, 0), where(is_sound, new * scale, old))
            else:
                lengths = fma(new * weights[f], new, lengths)


@kernel
def run_steps(
    steps: Steps,
    metric: int,
    factors: Array,
    ruler: Ruler,
    strips: Array,
    padding: Array,
    pull: Array,
) -> None:
    """Take the steps. One sweep over the codebook ends a step and finds the next winner.

    `padding` is 0 for each unit and inf for the lanes beyond them.
    """
    n_steps, pending = len(steps.rows), False
    for t in range(n_steps + 1):
        rows = steps.rows[max(t - 1, 0)], steps.rows[min(t, n_steps - 1)]
        best, leader = splat(np.inf, STRIP), splat(0.0, STRIP)
        for s in range(len(strips)):
            g, sums = load(pull, s * STRIP, STRIP), load(padding, s * STRIP, STRIP)
            moving = pending and bits(g > 0) != 0
            if moving and metric == COSINE:
                _turn_strip(strips[s], g, rows[0], factors)
                moving = False
            if moving and metric == EUCLIDEAN:  # the usual case gets a loop of its own
                sums = _sweep_strip(strips[s], g, True, rows, EUCLIDEAN, factors, sums)
            else:
                sums = _sweep_strip(strips[s], g, moving, rows, metric, factors, sums)
            best, leader = minimum(sums, best), where(sums < best, float(s), leader)
        pending = False
        for f in range(len(factors) if t < n_steps else 0):
            if rows[1][f] == rows[1][f] and factors[f] > 0:
                pending, winner = True, lowest_lane(best, leader)[0]
                write_pull(winner, steps.radii[t], steps.rates[t], ruler, pull)
                break
