"""Turn data that lie column by column, as a frame's do, into rows."""

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.simd import Vector
from fastsom.runtime.vector_loads import SQUARE, item, load, prefetch, store, transpose

# Rows are filled a stripe at a time, so that they stay in cache until all their columns are there.
_STRIPE = 32 * SQUARE


@inline
def turn_square(source: Array, lines: Array, first: int, start: int) -> Vector:
    """Return the columns of ``source[lines[first:][:SQUARE], start:][:, :SQUARE]``."""
    return transpose(
        (
            load(source, (item(lines, first), start), SQUARE),
            load(source, (item(lines, first + 1), start), SQUARE),
            load(source, (item(lines, first + 2), start), SQUARE),
            load(source, (item(lines, first + 3), start), SQUARE),
            load(source, (item(lines, first + 4), start), SQUARE),
            load(source, (item(lines, first + 5), start), SQUARE),
            load(source, (item(lines, first + 6), start), SQUARE),
            load(source, (item(lines, first + 7), start), SQUARE),
        )
    )


@kernel
def columns_to_rows(source: Array, columns: Array, out: Array) -> None:
    """Write ``source[columns].T`` to `out`, which has at least `SQUARE` rows and columns.

    The last square along each axis overlaps the one before.
    """
    n_rows, n_columns = out.shape
    for stripe in range(0, n_rows, _STRIPE):
        for first in range(0, n_columns, SQUARE):
            k = min(first, n_columns - SQUARE)
            for start in range(stripe, min(stripe + _STRIPE, n_rows), SQUARE):
                row = min(start, n_rows - SQUARE)
                rows = turn_square(source, columns, k, row)
                for i in range(SQUARE):
                    prefetch(source, (item(columns, k + i), row + _STRIPE))
                    store(out, (row + i, k), rows[i])
