"""Distances between prototypes, straight or along the grid."""

import numpy as np

from fastsom.kernels import paths
from fastsom.kernels.pairs import measure_edges
from fastsom.kernels.tile import CHUNK
from fastsom.model.map import Map, prototypes_of
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, Indices, frozen, padded


def edge_lengths(som: Map, threads: int, pairs: Indices | None = None) -> Floats:
    """Return the distance between the prototypes of some pairs, by default the grid's edges."""
    metric = prototypes_of(som).metric
    edges = som.grid.edges if pairs is None else frozen(pairs)
    out = np.empty(len(edges))
    factors = padded(metric.factors, (CHUNK,))
    arguments = edges, prototypes_of(som).codebook, metric.code, factors, out
    pool.run_ranges(measure_edges, len(out), 30 + som.n_features, threads, *arguments)
    return metric.finish(out)


def joining_edges(som: Map, pairs: Indices, threads: int) -> Indices:
    """Return the edge that joins each pair of units, or -1 if they are not neighbours."""
    out = np.empty(len(pairs), np.intp)
    pool.run_ranges(paths.find_edges, len(pairs), 20, threads, pairs, som.grid.neighbors, out)
    return out


def path_lengths(
    neighbors: paths.Neighbors, pairs: Indices, lengths: Floats, threads: int
) -> Floats:
    """Return the shortest path between each pair of units, from neighbour to neighbour."""
    n_units = len(neighbors.starts) - 1
    low = np.minimum(pairs[:, 0], pairs[:, 1])
    high = np.maximum(pairs[:, 0], pairs[:, 1])
    order = np.argsort(low.astype(np.min_scalar_type(n_units)), kind="stable")  # a radix sort
    ordered = np.column_stack([low[order], high[order]])
    found = np.empty(len(pairs))
    # Where each source's pairs begin. A search may cover the whole grid.
    starts = np.append(np.flatnonzero(np.diff(ordered[:, 0], prepend=-1)), len(pairs))

    def task(sources: slice) -> None:
        span = slice(starts[sources.start], starts[sources.stop])
        capacity = len(neighbors.units) + 1
        heap = np.empty(capacity), np.empty(capacity, np.intp)
        scratch = *heap, np.empty(n_units), np.full(n_units, -1)
        paths.shortest_paths(ordered[span], neighbors, lengths, scratch, found[span])

    pool.run(task, pool.split(len(starts) - 1, 60 * n_units, threads), threads)
    result = np.empty(len(pairs))
    result[order] = found
    return result


def link_counts(neighbors: paths.Neighbors, pairs: Indices, threads: int) -> Floats:
    """Return the fewest edges between each pair of units; inf if there is no path."""
    from scipy.sparse import csgraph, csr_array

    ones = np.ones(len(neighbors.units))
    n_units = len(neighbors.starts) - 1
    matrix = csr_array((ones, neighbors.units, neighbors.starts), shape=(n_units, n_units))
    # A search for a unit that it cannot reach would cover all that it can.
    components = csgraph.connected_components(matrix, directed=False)[1]
    joined = components[pairs[:, 0]] == components[pairs[:, 1]]
    counts = np.full(len(pairs), np.inf)
    counts[joined] = path_lengths(neighbors, pairs[joined], ones, threads)
    return counts
