"""Move rows into the screen's frame: the first step of a search, and its check of the values."""

import numpy as np

from fastsom.kernels.screen import MAX_LENGTH, Frame
from fastsom.kernels.tile import CHUNK, PANEL, multiply_panel
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.simd import Vector, absolute, bits, convert, fma, maximum, splat, total, where
from fastsom.runtime.vector_loads import load, load_part, prefetch, put, store

# Rows are asked for so far ahead that they have arrived by the time they are read.
_PREFETCHED_VALUES = 512


@inline
def read_chunk(X: Array, row: int, feature: int) -> Vector:
    """Read a chunk of a row as float64, with zeros past its end."""
    return convert(load_part(X, (row, feature), CHUNK), np.float64)


@inline
def _in_frame(x: Vector, feature: int, frame: Frame) -> Vector:
    return (x - load(frame.center, feature, CHUNK)) * load(frame.scales, feature, CHUNK)


@kernel
def embed_complete(
    X: Array, frame: Frame, basis: Array, staging: Array, Z: Array, lengths: Array, rows: Array
) -> int:
    """Write y, or its projection if there is a `basis`, to `Z` and ``|y|²`` to `lengths`.

    Returns the number of rows written, and lists them at the front of `rows`. The back lists the
    others, in reverse: those with a missing, infinite or huge value.
    """
    projecting = len(basis) > 0
    target = staging if projecting else Z
    ahead = 1 + _PREFETCHED_VALUES // X.shape[1]
    count = staged = 0
    for row in range(len(X)):
        slot = staged if projecting else count
        squares = splat(0.0, CHUNK)
        for feature in range(0, X.shape[1], CHUNK):
            prefetch(X, (row + ahead, feature))
            y = _in_frame(read_chunk(X, row, feature), feature, frame)
            squares = fma(y, y, squares)
            store(target, (slot, feature), convert(y, np.float32))
        length = total(squares)
        if length < MAX_LENGTH:
            put(lengths, count, length)
            put(rows, count, row)
            count += 1
            staged += projecting
        else:
            rows[len(X) - 1 - (row - count)] = row
        if staged == PANEL or (staged and row == len(X) - 1):
            multiply_panel(staging, 0, basis, Z, count - staged)
            staged = 0
    return count


@kernel
def embed_with_gaps(
    X: Array, frame: Frame, gap_mark: float, Z: Array, lengths: Array, rows: Array
) -> int:
    """Write y with 0 for its gaps, and then `gap_mark` for each gap, for the listed rows.

    Rows with nothing observed are dropped from the list, and its new length is returned. If a value
    is infinite or too large, the result is -1.
    """
    n_features = X.shape[1]
    count = 0
    for row in rows:
        squares = observed = largest = splat(0.0, CHUNK)
        for feature in range(0, n_features, CHUNK):
            x = read_chunk(X, row, feature)
            largest = maximum(absolute(x), largest)
            observed += where(x == x, load(frame.scales, feature, CHUNK), 0.0)
            y = where(x == x, _in_frame(x, feature, frame), 0.0)
            squares = fma(y, y, squares)
            store(Z, (count, feature), convert(y, np.float32))
        if bits(largest > MAX_MAGNITUDE):
            return -1
        for feature in range(0, n_features, CHUNK):
            x = read_chunk(X, row, feature)
            marks = where(x == x, 0.0, splat(gap_mark, CHUNK))
            store(Z, (count, n_features + feature), convert(marks, np.float32))
        lengths[count] = total(squares)
        if not lengths[count] < MAX_LENGTH:  # its slack becomes infinite, so no unit is ruled out
            lengths[count] = np.inf
            for column in range(Z.shape[1]):
                Z[count, column] = 0
        if bits(observed > 0.0):
            rows[count] = row
            count += 1
    return count
