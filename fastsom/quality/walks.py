"""Distances between prototypes, straight or along the grid."""

import numpy as np

from fastsom import model
from fastsom.kernels import paths
from fastsom.model import Map
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, Indices, frozen


def pair_distances(som: Map, pairs: Indices, threads: int) -> Floats:
    """Return the distance between the prototypes of each pair of units."""
    frame = model.planner(som, 1, threads).framed.frame
    out = np.empty(len(pairs))
    cost = 30 + som.n_features
    pool.run_ranges(paths.measure_pairs, len(pairs), cost, threads, frozen(pairs), frame, out)
    return out


def joining_edges(som: Map, pairs: Indices, threads: int) -> Indices:
    """Return the edge that joins each pair of units, or -1 if they are not neighbours."""
    out = np.empty(len(pairs), np.intp)
    pool.run_ranges(paths.find_edges, len(pairs), 20, threads, pairs, som.grid.neighbors, out)
    return out


def path_lengths(som: Map, pairs: Indices, edge_lengths: Floats, threads: int) -> Floats:
    """Return the shortest path between each pair of units, from neighbour to neighbour."""
    n_units, neighbors = som.grid.n_units, som.grid.neighbors
    low, high = np.minimum(pairs[:, 0], pairs[:, 1]), np.maximum(pairs[:, 0], pairs[:, 1])
    order = np.argsort(low.astype(np.min_scalar_type(n_units)), kind="stable")  # a radix sort
    ordered, found = np.column_stack([low[order], high[order]]), np.empty(len(pairs))
    # Where each source's pairs begin. A search may cover the whole grid.
    starts = np.append(np.flatnonzero(np.diff(ordered[:, 0], prepend=-1)), len(pairs))

    def task(sources: slice) -> None:
        span, capacity = (
            slice(starts[sources.start], starts[sources.stop]),
            len(neighbors.units) + 1,
        )
        heap = np.empty(capacity), np.empty(capacity, np.intp)
        scratch = *heap, np.empty(n_units), np.full(n_units, -1)
        paths.shortest_paths(ordered[span], neighbors, edge_lengths, scratch, found[span])

    pool.run(task, pool.split(len(starts) - 1, 60 * n_units, threads), threads)
    lengths = np.empty(len(pairs))
    lengths[order] = found
    return lengths
