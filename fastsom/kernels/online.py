"""Online steps (Eq. 1), one at a time.

The codebook is held in *strips*: (strips, features, `STRIP` units), so that each lane is a unit.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.pull import Ruler, write_pull
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.memory import item, load, store
from fastsom.runtime.simd import Vector, bits, fma, lane_numbers, least, minimum, splat, where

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
    strip: Array, pull: Vector, moving: bool, last: Array, row: Array, weights: Array, sums: Vector
) -> Vector:
    """Move a strip toward the `last` row, and add its squared distances from the next `row`."""
    for f in range(len(strip)):
        prototypes = load(strip, (f, 0), STRIP)
        target, value = item(last, f), item(row, f)
        if moving and target == target:
            prototypes = fma(pull, target - prototypes, prototypes)
            store(strip, (f, 0), prototypes)
        if value == value:
            difference = value - prototypes
            sums = fma(difference * item(weights, f), difference, sums)
    return sums


@kernel
def run_steps(
    steps: Steps, weights: Array, ruler: Ruler, strips: Array, padding: Array, pull: Array
) -> None:
    """Take the steps. One sweep over the codebook ends a step and finds the next winner.

    `padding` is 0 for each unit and inf for the lanes beyond them.
    """
    n_steps, pending = len(steps.rows), False
    for t in range(n_steps + 1):
        last, row = steps.rows[max(t - 1, 0)], steps.rows[min(t, n_steps - 1)]
        best, leader = splat(np.inf, STRIP), splat(0.0, STRIP)
        for s in range(len(strips)):
            factors, sums = load(pull, s * STRIP, STRIP), load(padding, s * STRIP, STRIP)
            if pending and bits(factors > 0):
                sums = _sweep_strip(strips[s], factors, True, last, row, weights, sums)
            else:
                sums = _sweep_strip(strips[s], factors, False, last, row, weights, sums)
            best, leader = minimum(sums, best), where(sums < best, float(s), leader)
        pending = False
        for f in range(len(row) if t < n_steps else 0):
            if row[f] == row[f] and weights[f] > 0:
                pending = True
                write_pull(
                    lowest_lane(best, leader)[0], steps.radii[t], steps.rates[t], ruler, pull
                )
                break
