"""The graph that near rows draw between units, and the measures of a grouping of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsom.analysis.segments.kmeans import squared_distances
from fastsom.analysis.segments.valleys import Valleys
from fastsom.runtime.arrays import Floats, Indices, summed


def means_by(labels: Indices, values: Floats, weights: Floats) -> Floats:
    """Average the rows of each label, all of which occur."""
    return summed(values * weights[:, None], labels) / np.bincount(labels, weights)[:, None]


@dataclass(frozen=True)
class Graph:
    """A node is a unit that has rows, or on a very large map a patch of such units."""

    links: Floats
    valleys: Valleys | None
    hits: Floats  #: what each node's rows weigh
    means: Floats
    variances: Floats  #: the mean squared distance of its rows from that
    n_rows: int

    @staticmethod
    def of(
        links: Floats, valleys: Valleys | None, points: Floats, copies: Floats, nodes: Indices
    ) -> "Graph":
        """Describe the nodes by their rows."""
        hits = np.bincount(nodes, copies).astype(np.float64)
        means = means_by(nodes, points, copies)
        squares = np.square(points - means[nodes]).sum(axis=1)
        variances = np.bincount(nodes, copies * squares) / hits
        return Graph(links, valleys, hits, means, variances, len(points))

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
        between = summed(summed(self.links, labels).T, labels) / self.degrees.sum()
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
