"""Part the nodes where the rows' density falls into a valley.

A row's *room* is its squared distance to its neighbours, which in a plane is the inverse of the
density. Think of the dense places as peaks under water that sinks: each is an island until a *pass*
to another one comes up. The valley between them is as deep as the lower one stands above that.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsom.analysis.segments.neighbors import Neighbors
from fastsom.analysis.segments.ward import labels_after
from fastsom.runtime.arrays import Floats, Indices

# The mean over more neighbours would blur a narrow valley, and that over fewer is mostly noise.
_NEIGHBORS = 10
# Chance moves the mean height of an island by up to this, over the root of its number of rows.
_CHANCE = 1.5


class Valleys(NamedTuple):
    """The passes that connect the nodes, the shallowest first."""

    passes: Indices  #: a pair of nodes for each
    depths: Floats  #: the mean height of the lower island, as far as that is no chance
    n_nodes: int

    @staticmethod
    def of(neighbors: Neighbors, nodes: Indices, factors: Floats) -> "Valleys":
        """Let the water sink. Each row stands for as many as its factor says."""
        from scipy.cluster.hierarchy import DisjointSet

        n_nodes = int(nodes.max()) + 1
        squares = neighbors.distances**2 / factors[:, None]
        rooms = 2 * squares[:, : 1 + _NEIGHBORS].mean(axis=1)  # as far as the last of them reaches
        islands = DisjointSet(range(n_nodes))
        rooms_of = np.split(rooms[np.argsort(nodes)], np.bincount(nodes).cumsum())
        levels, passes = _passes(neighbors.rows, nodes, rooms, squares)
        depths = np.empty(len(levels))
        for number, (one, other) in enumerate(passes.tolist()):
            both = rooms_of[islands[one]], rooms_of[islands[other]]
            depths[number] = min(_height(each, levels[number]) for each in both)
            islands.merge(one, other)
            rooms_of[islands[one]] = np.concatenate(both)
        order = np.argsort(depths, kind="stable")
        return Valleys(passes[order], depths[order], n_nodes)

    def count(self, depth: float) -> int:
        """Return how many groups lie between valleys of more than some depth."""
        return self.n_nodes - int(np.count_nonzero(self.depths <= depth))

    def labels(self, count: int) -> Indices:
        """Part the nodes at the deepest valleys. Islands that never meet may give more groups."""
        return labels_after(self.passes[: self.n_nodes - count], self.n_nodes)


def _passes(
    near: Indices, nodes: Indices, rooms: Floats, squares: Floats
) -> tuple[Floats, Indices]:
    """Return the levels at which nodes first connect, in order, and the pairs of those nodes."""
    from scipy.sparse import csgraph, csr_array

    n_nodes = nodes.max() + 1
    of_links = np.maximum(np.maximum(rooms[:, None], rooms[near]), squares)
    levels = np.full(n_nodes**2, np.inf)
    np.minimum.at(levels, (nodes[:, None] * n_nodes + nodes[near]).ravel(), of_links.ravel())
    levels[np.isinf(levels)] = 0  # which to SciPy is no link
    tree = csgraph.minimum_spanning_tree(csr_array(levels.reshape(n_nodes, n_nodes))).tocoo()
    order = np.argsort(tree.data, kind="stable")
    return tree.data[order], np.column_stack(tree.coords)[order].astype(np.intp)


def _height(rooms: Floats, level: float) -> float:
    """Return the mean share of their density that an island's rows have above a level."""
    heights = 1 - rooms[rooms < level] / level
    return float(heights.mean()) - _CHANCE / math.sqrt(len(heights)) if len(heights) else -math.inf
