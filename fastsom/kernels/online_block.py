"""Online steps (Eq. 1) a block at a time, which turns nearly all the work into matrix products.

A step moves m to ``m + g (x_s - m)``, so it moves the product with any later row x_t to

    x_t · m  +  g (x_t · x_s - x_t · m),

and ``|m|²`` likewise. The products with the codebook at the block's start and the rows' own Gram
matrix therefore give every winner in the block, without touching the codebook. That is then
updated once, by a product of rank `len(rows)`. Rows and prototypes are taken about a centre, and
dot products include the feature weights.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.online import STRIP, Steps, lowest_lane
from fastsom.kernels.pull import Ruler, write_pull
from fastsom.kernels.tile import PANEL, multiply_panel
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import bit_count, bits, fma, maximum, minimum, splat, where
from fastsom.runtime.vector_loads import item, load, store


class Block(NamedTuple):
    """What is known of a block's steps. The first two arrays are (strips, steps, `STRIP`)."""

    products: Array  #: x_t · m_j
    pulls: Array  #: g
    lengths: Array  #: ``|m_j|²``, and inf in the lanes beyond the units
    center: Array
    weights: Array


@inline
def _apply(strip: Array, pulls: Array, columns: Array, center: Array, scratch: Array) -> None:
    """Move a strip by the pulls of the steps whose rows are the `columns`."""
    # Of a step's pull, what the later steps leave is the share of its row in the new prototype.
    left, moved = splat(1.0, STRIP), splat(0.0, STRIP)
    for s in range(len(pulls) - 1, -1, -1):
        pull = load(pulls, (s, 0), STRIP)
        store(pulls, (s, 0), pull * left)
        moved = fma(pull, left, moved)
        left *= 1 - pull
    for first in range(0, len(strip) if bits(moved > 0) else 0, PANEL):
        multiply_panel(columns, first, pulls, scratch, 0)
        for f in range(first, min(first + PANEL, len(strip))):
            prototypes = load(strip, (f, 0), STRIP)
            change = fma(item(center, f) - prototypes, moved, load(scratch, (f - first, 0), STRIP))
            store(strip, (f, 0), prototypes + change)


@kernel
def advance_strips(
    start: int,
    stop: int,
    strips: Array,
    padding: Array,
    block: Block,
    done: tuple[Array, int],
    upcoming: Array,
    scratch: Array,
) -> None:
    """Apply the steps `done` (their rows as columns, and their count). Score the next rows."""
    columns, n_done = done
    for s in range(start, stop):
        strip = strips[s]
        if n_done:
            _apply(strip, block.pulls[s, :n_done], columns, block.center, scratch)
        lengths = load(padding, s * STRIP, STRIP)
        for f in range(len(strip) if len(upcoming) else 0):
            centered = load(strip, (f, 0), STRIP) - item(block.center, f)
            store(scratch, (f, 0), centered)
            lengths = fma(centered * item(block.weights, f), centered, lengths)
        store(block.lengths, s * STRIP, lengths)
        for first in range(0, len(upcoming), PANEL):
            multiply_panel(upcoming, first, scratch[: len(strip)], block.products[s], first)


@kernel
def decide_steps(steps: Steps, gram: Array, ruler: Ruler, block: Block, pull: Array) -> int:
    """Find the winner and the pulls of each step. Return how many steps could be decided.

    All vectors stay within the longest at the block's start, so a score is off by a rounding error
    of that length squared for each feature, and a few for each step. The first step whose two best
    scores are closer than twice that is left to the direct method.
    """
    n_steps, n_features = steps.rows.shape
    longest = 0.0
    for length in block.lengths:
        longest = max(longest, length if length < np.inf else 0.0)
    for t in range(n_steps):
        longest = max(longest, gram[t, t])
    margin = longest * (n_features + 8 * n_steps) * 2.0**-49 + 1e-290

    for t in range(n_steps):
        best = second = splat(np.inf, STRIP)
        leader = splat(0.0, STRIP)
        for s in range(len(block.products)):
            length = load(block.lengths, s * STRIP, STRIP)
            if t:
                g = load(pull, s * STRIP, STRIP)
                store(block.pulls, (s, t - 1, 0), g)
                between = load(block.products, (s, t - 1, 0), STRIP) * (1 - g) * 2
                length = length * ((1 - g) * (1 - g)) + g * (between + g * gram[t - 1, t - 1])
                store(block.lengths, s * STRIP, length)
            product = load(block.products, (s, t, 0), STRIP)
            for earlier in range(t):
                g = load(block.pulls, (s, earlier, 0), STRIP)
                product = fma(g, item(gram, (t, earlier)) - product, product)
            store(block.products, (s, t, 0), product)
            score = length * 0.5 - product
            leader = where(score < best, float(s), leader)
            best, second = minimum(score, best), minimum(second, maximum(best, score))
        winner, lowest = lowest_lane(best, leader)
        if bit_count(bits(best < lowest + margin)) != 1 or bits(second < lowest + margin):
            return t
        write_pull(winner, steps.radii[t], steps.rates[t], ruler, pull)
    for s in range(len(block.products)):
        store(block.pulls, (s, n_steps - 1, 0), load(pull, s * STRIP, STRIP))
    return n_steps  # type: ignore[no-any-return]
