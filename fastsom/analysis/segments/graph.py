"""The graph that near rows draw between units, and the measures of a grouping of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsom.analysis.segments.kmeans import squared_distances
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats, Indices

# More neighbours would reach out of a rare population.
_NEIGHBORS = 20
# In few dimensions, so many for each surround a row. More would jump between thin shapes,
# and fewer would tear them.
_PER_DIMENSION = 8
# A small table gets the root of its rows and so many more, or a handful would be a group by chance.
_FEWEST = 3
# A link that is not returned weighs this. Sparse rows then hang on, but tie no groups together.
_ONE_SIDED = 0.05


def sums_by(labels: Indices, values: Floats) -> Floats:
    """Add up the rows of each label."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return np.asarray(members @ values)


def means_by(labels: Indices, values: Floats, weights: Floats) -> Floats:
    """Average the rows of each label, all of which occur."""
    return sums_by(labels, values * weights[:, None]) / np.bincount(labels, weights)[:, None]


def links_between(points: Floats, copies: Floats, nodes: Indices, threads: int) -> Floats:
    """Link each row to itself and its nearest, and sum the links between the rows' nodes."""
    n_rows = len(points)
    n_nodes = nodes.max() + 1
    by_width = _PER_DIMENSION * max(points.shape[1], 2)
    by_rows = min(math.isqrt(n_rows) + _FEWEST, n_rows - 1)
    count = 1 + min(_NEIGHBORS, by_width, by_rows)
    near = np.asarray(Map(points, n_rows).nearest(points, count, n_jobs=threads)[0])
    is_mutual = (near[near] == np.arange(n_rows)[:, None, None]).any(axis=2)
    strengths = np.where(is_mutual, 1, _ONE_SIDED) * np.minimum(copies[:, None], copies[near])
    pairs = nodes[:, None] * n_nodes + nodes[near]
    links = np.bincount(pairs.ravel(), strengths.ravel(), n_nodes**2).reshape(n_nodes, n_nodes)
    return np.asarray(links + links.T)


@dataclass(frozen=True)
class Graph:
    """A node is a unit that has rows, or on a very large map a patch of such units."""

    links: Floats
    hits: Floats  #: what each node's rows weigh
    means: Floats
    variances: Floats  #: the mean squared distance of its rows from that
    n_rows: int

    @staticmethod
    def of(links: Floats, points: Floats, copies: Floats, nodes: Indices) -> "Graph":
        """Describe the nodes by their rows."""
        hits = np.bincount(nodes, copies).astype(np.float64)
        means = means_by(nodes, points, copies)
        squares = np.square(points - means[nodes]).sum(axis=1)
        variances = np.bincount(nodes, copies * squares) / hits
        return Graph(links, hits, means, variances, len(points))

    @cached_property
    def degrees(self) -> Floats:
        """The sum of each node's links."""
        return np.asarray(self.links.sum(axis=1))

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The ascending eigenvalues of the normalized Laplacian, and its eigenvectors.

        No grouping into k leaks much less than the k-th value, and the first k vectors show it.
        """
        roots = np.sqrt(self.degrees)
        values, vectors = np.linalg.eigh(np.eye(len(roots)) - self.links / np.outer(roots, roots))
        return np.maximum(values, 0), vectors

    @cached_property
    def distances(self) -> Floats:
        """The root mean square distance between the rows of two nodes."""
        return np.sqrt(squared_distances(self.means) + self.variances[:, None] + self.variances)

    def leak_and_modularity(self, labels: Indices) -> tuple[float, float]:
        """Return the mean share of a group's links that leave it, and Newman's modularity."""
        between = sums_by(labels, sums_by(labels, self.links).T) / self.degrees.sum()
        inside = between.diagonal()
        totals = between.sum(axis=1)
        return float(np.mean(1 - inside / totals)), float(np.sum(inside - totals**2))

    def silhouette(self, labels: Indices) -> float:
        """Return how much nearer a row is to its own group than to the next, from -1 to 1."""
        to_groups = means_by(labels, self.distances, self.hits)
        nodes = np.arange(len(labels))
        to_own = to_groups[labels, nodes]
        to_groups[labels, nodes] = np.inf
        to_next = to_groups.min(axis=0)
        return float(np.average((to_next - to_own) / np.maximum(to_own, to_next), 0, self.hits))
