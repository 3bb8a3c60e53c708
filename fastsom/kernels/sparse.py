"""Search and accumulation over compressed sparse rows, in time that follows the stored entries."""

from typing import NamedTuple

from fastsom.kernels.voronoi import ANCHOR, OFFSET, SCATTER, WEIGHT
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import kernel
from fastsom.runtime.simd import fma
from fastsom.runtime.vector_loads import item, load, prefetch, store

#: The units that are scored at once. Their part of the codebook is to stay in cache.
STRIP = 32


class Rows(NamedTuple):
    """Row i has ``values[starts[i]:starts[i + 1]]`` in those `columns`."""

    starts: Array
    columns: Array
    values: Array


@kernel
def add_products(start: int, stop: int, rows: Rows, strips: Array, out: Array) -> None:
    """Add ``rows[start:stop] @ matrix`` to `out`. The matrix is (strips, features, `STRIP`)."""
    last = rows.starts[stop] - 1
    for s in range(len(strips)):
        strip = strips[s]
        for row in range(start, stop):
            sums = load(out, (row - start, s * STRIP), STRIP)
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                upcoming = item(rows.columns, min(entry + 12, last))
                for line in range(0, STRIP, 8):
                    prefetch(strip, (upcoming, line))
                lanes = load(strip, (item(rows.columns, entry), 0), STRIP)
                sums = fma(lanes, item(rows.values, entry), sums)
            store(out, (row - start, s * STRIP), sums)


@kernel
def accumulate_units(
    start: int,
    stop: int,
    rows: Rows,
    members: tuple[Array, Array],
    weights: Array,
    n_features: int,
    hits: Array,
    moments: Array,
    stored: Array,
) -> None:
    """Write the moments of a range of units. Unit j has the rows ``order[ends[j]:ends[j + 1]]``.

    The first round finds each centroid, and the second the scatter about it. The zeros that are not
    stored enter both as one lump per feature. `stored` is scratch, one per feature.
    """
    order, ends = members
    for unit in range(start, stop):
        own, total = moments[unit], 0.0
        own[:] = 0
        stored[:] = 0
        for i in range(ends[unit], ends[unit + 1]):
            row = order[i]
            total += weights[row]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                f, x = rows.columns[entry], rows.values[entry]
                stored[f] += weights[row]
                if x == x:
                    own[ANCHOR, f] = x if own[WEIGHT, f] == 0 else own[ANCHOR, f]
                    own[WEIGHT, f] += weights[row]
                    own[OFFSET, f] += weights[row] * (x - own[ANCHOR, f])
        hits[unit] = total
        for f in range(n_features):
            zeros = total - stored[f]  # exactly 0 if every row stores it: the sums are the same
            own[WEIGHT, f] += zeros
            if own[WEIGHT, f] > 0:
                own[OFFSET, f] = (own[OFFSET, f] - zeros * own[ANCHOR, f]) / own[WEIGHT, f]
                own[SCATTER, f] = zeros * (own[ANCHOR, f] + own[OFFSET, f]) ** 2
        for i in range(ends[unit], ends[unit + 1]):
            row = order[i]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                f, x = rows.columns[entry], rows.values[entry]
                if x == x:
                    own[SCATTER, f] += weights[row] * ((x - own[ANCHOR, f]) - own[OFFSET, f]) ** 2
