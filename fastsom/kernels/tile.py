"""The register tile: the one inner loop behind every matrix product in the search.

It multiplies `PANEL` rows of one matrix, read one number at a time, by two registers' worth of
columns of another. The six sums take twelve registers, which leaves enough for the operands on a
CPU with sixteen and hides the latency of the multiplier on all of them.
"""

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import LANES, Vector, multiply_add, splat
from fastsom.runtime.vector_loads import item, load, register_pair, store

PANEL = 6
#: The columns of a tile, in float32 or int32.
WIDTH = 2 * LANES
#: The features that one step along a row covers. It is the same on every CPU, and so are the sums.
CHUNK = 8


@inline
def tile_product(left: Array, row: int, right: Array, column: int, depth: int) -> Vector:
    """Return ``left[row:row + PANEL, :depth] @ right[:depth, column:]``, two registers wide."""
    a = b = c = d = e = f = splat(right.dtype.type(0), register_pair(right))
    for k in range(depth):
        lanes = load(right, (k, column), register_pair(right))
        a = multiply_add(lanes, item(left, (row, k)), a)
        b = multiply_add(lanes, item(left, (row + 1, k)), b)
        c = multiply_add(lanes, item(left, (row + 2, k)), c)
        d = multiply_add(lanes, item(left, (row + 3, k)), d)
        e = multiply_add(lanes, item(left, (row + 4, k)), e)
        f = multiply_add(lanes, item(left, (row + 5, k)), f)
    return a, b, c, d, e, f


@inline
def multiply_panel(left: Array, row: int, right: Array, out: Array, out_row: int) -> None:
    """Write ``left[row:row + PANEL] @ right`` to the rows of `out` from `out_row` on."""
    for column in range(0, right.shape[1], register_pair(right)):
        a, b, c, d, e, f = tile_product(left, row, right, column, len(right))
        store(out, (out_row, column), a)
        store(out, (out_row + 1, column), b)
        store(out, (out_row + 2, column), c)
        store(out, (out_row + 3, column), d)
        store(out, (out_row + 4, column), e)
        store(out, (out_row + 5, column), f)


@kernel
def multiply_panels(start: int, stop: int, left: Array, right: Array, out: Array) -> None:
    """Compute a range of the panels of ``left @ right``."""
    for row in range(start * PANEL, stop * PANEL, PANEL):
        multiply_panel(left, row, right, out, row)
