"""Walk along a grid's edges: which join two units, and shortest paths over them."""

from typing import NamedTuple

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.vector_loads import item


class Neighbors(NamedTuple):
    """The neighbours of unit j are ``units[starts[j]:starts[j + 1]]``, along those `edges`."""

    starts: Array
    units: Array
    edges: Array


@kernel
def find_edges(start: int, stop: int, pairs: Array, neighbors: Neighbors, out: Array) -> None:
    """Write the edge that joins each pair of units, or -1. A pair may be (-1, -1)."""
    for i in range(start, stop):
        unit, edge = max(pairs[i, 0], 0), -1
        for link in range(item(neighbors.starts, unit), item(neighbors.starts, unit + 1)):
            found = item(neighbors.units, link) == pairs[i, 1]
            edge = max(edge, found * (item(neighbors.edges, link) + 1) - 1)
        out[i] = edge


@inline
def _push(keys: Array, units: Array, size: int, key: float, unit: int) -> None:
    """Add to a binary heap of `size` entries."""
    while size > 0 and item(keys, (size - 1) >> 1) > key:
        parent = (size - 1) >> 1
        keys[size], units[size] = item(keys, parent), item(units, parent)
        size = parent
    keys[size], units[size] = key, unit


@inline
def _pop(keys: Array, units: Array, size: int) -> None:
    """Drop the smallest entry of a binary heap, leaving `size`."""
    key, unit, hole = item(keys, size), item(units, size), 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += item(keys, child + 1) < item(keys, child)
        if item(keys, child) >= key:
            break
        keys[hole], units[hole] = item(keys, child), item(units, child)
        hole = child
    keys[hole], units[hole] = key, unit


@kernel
def shortest_paths(
    pairs: Array,
    neighbors: Neighbors,
    lengths: Array,
    scratch: tuple[Array, Array, Array, Array],
    out: Array,
) -> None:
    """Write the length of the shortest path between each pair, by Dijkstra's algorithm.

    Pairs with the same first unit should be adjacent: they share one search, which goes only as far
    as they need. `reached` comes filled with -1, and `best` holds for the units marked in it.
    """
    keys, heap, best, reached = scratch
    search = size = 0
    for i in range(len(pairs)):
        source, target = pairs[i, 0], pairs[i, 1]
        if i == 0 or source != pairs[i - 1, 0]:
            search, size = i, 1
            keys[0], heap[0], best[source], reached[source] = 0.0, source, 0.0, search
        while size and not (item(reached, target) == search and item(best, target) <= keys[0]):
            distance, unit = keys[0], heap[0]
            size -= 1
            _pop(keys, heap, size)
            if distance > item(best, unit):
                continue
            for link in range(item(neighbors.starts, unit), item(neighbors.starts, unit + 1)):
                other = item(neighbors.units, link)
                through = distance + item(lengths, item(neighbors.edges, link))
                if item(reached, other) != search or through < item(best, other):
                    best[other], reached[other] = through, search
                    _push(keys, heap, size, through, other)
                    size += 1
        out[i] = best[target] if reached[target] == search else np.inf
