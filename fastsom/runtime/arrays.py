"""Array types, and buffers shaped for vector loads."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]

#: The winner of a row that has none.
NO_UNIT = -1

_CACHE_LINE = 64
_WORTH_ALIGNING = 1 << 11  # bytes


def round_up(count: int, step: int) -> int:
    """Return the first multiple of `step` that is not below `count`."""
    return count + -count % step


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Allocate an empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _WORTH_ALIGNING:
        return np.empty(shape, dtype)
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.ctypes.data % _CACHE_LINE)


def padded(values: Array, steps: tuple[int, ...], dtype: DTypeLike | None = None) -> Array:
    """Copy `values`, with zeros added until each axis is a multiple of its step."""
    result = aligned(tuple(map(round_up, values.shape, steps)), dtype or values.dtype)
    if result.shape != values.shape:
        result.fill(0)
    result[tuple(map(slice, values.shape))] = values
    return result


def restored(values: Array) -> Array:
    """Return an unpickled array as the kernels expect it, whatever buffer it arrived in."""
    return frozen(np.require(values, requirements=["C", "A"]))


def frozen(values: Array) -> Array:
    """Return a read-only view."""
    view = values.view()
    view.setflags(write=False)
    return view


def bits_of(values: Array) -> Array:
    """Return the bits of the values in float64, with one zero and one NaN."""
    floats = np.add(values, 0.0, dtype=np.float64)
    floats[np.isnan(floats)] = np.nan
    return floats.view(np.uint64)


def even_fractions(numbers: Indices) -> Floats:
    """Give each whole number a fraction from 0 to 1. The golden ratio spreads them evenly."""
    multiples = numbers * 0.6180339887498949
    return np.asarray(multiples - np.floor(multiples))


def summed(values: Floats, groups: Indices) -> Floats:
    """Add up the items of each group, along the first axis."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    sums = members @ values.reshape(len(values), -1)
    return np.asarray(sums.reshape(len(sums), *values.shape[1:]))


def first_of_each(items: Indices, groups: Indices) -> Indices:
    """Keep each group's first item, in the order given. `groups` has the group of every item."""
    return items[np.sort(np.unique(groups[items], return_index=True)[1])]


def ranks_within(groups: Indices) -> Indices:
    """Return for each item how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ordered = groups[order]
    ranks[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return ranks


def spread_indices(total: int, count: int, turn: int = 0) -> Indices:
    """Pick up to `count` of `total` indices in order: evenly, yet in step with no period.

    Each `turn` picks others.
    """
    if total <= count:
        return np.arange(total)
    steps = np.arange(count)
    jitter = even_fractions(steps * steps + turn)
    starts = np.arange(count + 1) * total // count
    return np.asarray(starts[:-1] + (jitter * np.diff(starts)).astype(np.intp))


def among(ordered: Indices, first: int, count: int) -> Indices:
    """Return the numbers that lie among `count` from `first` on, counted from there."""
    start, stop = np.searchsorted(ordered, [first, first + count])
    return ordered[start:stop] - first
