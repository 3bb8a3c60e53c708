"""The tree in which the segments are one level, and the ways to move in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastsom.analysis.segments.graph import means_by
from fastsom.analysis.segments.ward import cheapest_joins, labels_after
from fastsom.runtime.arrays import Array, Floats, Indices

# Shares that differ after so many digits are equal, and keep their order.
_DIGITS = 9


def joins_around(labels: Indices, means: Floats, hits: Floats) -> Indices:
    """Join the nodes by Ward's criterion: within each group first, and then the groups."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    within = [
        (cost, nodes[one], nodes[other])
        for nodes in groups
        for cost, one, other in cheapest_joins(means[nodes], hits[nodes])
    ]
    centers = np.array([np.average(means[nodes], 0, hits[nodes]) for nodes in groups])
    sizes = np.array([hits[nodes].sum() for nodes in groups])
    between = [
        (groups[one][0], groups[other][0]) for _, one, other in cheapest_joins(centers, sizes)
    ]
    return np.array([join[1:] for join in sorted(within)] + between, np.intp).reshape(-1, 2)


@dataclass(frozen=True)
class Tree:
    """A list of joins, each of which names a node on either side, and a place in that list."""

    nodes: Indices  #: of each unit
    shares: Floats  #: of the rows, for each node
    centroids: Floats  #: of each node, scaled so that the rows have a variance of 1
    joins: Indices
    count: int  #: of segments, which is one more than the joins that are not made
    reruns: Indices  #: for each resample of the rows, its own joins

    @cached_property
    def labels(self) -> Indices:
        """Each node's segment, from 0 for the largest."""
        labels = labels_after(self.joins[: self._n_made], len(self.shares))
        order = np.argsort(-np.bincount(labels, self.shares).round(_DIGITS), kind="stable")
        return np.argsort(order)[labels]

    @property
    def _n_made(self) -> int:
        return len(self.shares) - self.count

    def explained(self, labels: Indices) -> float:
        """Return the share of the rows' variance that lies between some groups of nodes."""
        sizes = np.bincount(labels, self.shares)
        means = means_by(labels, self.centroids, self.shares)
        return float(np.square(means - np.average(means, 0, sizes)).sum(axis=1) @ sizes)

    def merges(self) -> Floats:
        """List the joins to come, with the variance lost so far. The lower number lives on."""
        labels = self.labels.copy()
        sizes = np.bincount(labels, self.shares)
        means = means_by(labels, self.centroids, self.shares)
        merges = []
        lost = 0.0
        for join in self.joins[self._n_made :]:
            kept, gone = np.sort(labels[join])
            gap = means[gone] - means[kept]
            part = sizes[gone] / (sizes[kept] + sizes[gone])
            lost += gap @ gap * sizes[kept] * part
            merges.append((kept, gone, lost))
            means[kept] += part * gap
            sizes[kept] += sizes[gone]
            labels[labels == gone] = kept
        return np.array(merges, float).reshape(-1, 3)

    def split(self, segment: int) -> "Tree":
        """Undo the last join within a segment."""
        own = np.flatnonzero(self.labels[self.joins[: self._n_made, 0]] == segment)
        if not len(own):
            raise ValueError(f"segment {segment} has no finer parts on this map")
        others = np.delete(self.joins, own[-1], axis=0)
        joins = np.insert(others, self._n_made - 1, self.joins[own[-1]], axis=0)
        return replace(self, joins=joins, count=self.count + 1)

    def merged(self, segments: Sequence[int]) -> "Tree":
        """Join some segments now, and drop the later joins that this makes idle."""
        first, *others = (int(np.argmax(self.labels == segment)) for segment in segments)
        labels = self.labels.copy()
        joins = self.joins[: self._n_made].tolist()
        for one, other in [*([first, node] for node in others), *self.joins[self._n_made :]]:
            if labels[one] != labels[other]:
                labels[labels == labels[other]] = labels[one]
                joins.append([one, other])
        return replace(self, joins=np.array(joins, np.intp), count=self.count - len(others))

    def stability(self, is_member: Array) -> float:
        """Return a group's overlap (Jaccard) with the closest branch of a resample's tree."""
        overlaps = [self._best_overlap(is_member, joins) for joins in self.reruns]
        return float(np.mean(overlaps)) if overlaps else np.nan

    def _best_overlap(self, is_member: Array, joins: Indices) -> float:
        from scipy.cluster.hierarchy import DisjointSet

        inside = (self.shares * is_member).tolist()
        outside = (self.shares * ~is_member).tolist()
        total = sum(inside)
        best = max(inside) / total
        branches = DisjointSet(range(len(inside)))
        for one, other in joins.tolist():
            first, second = branches[one], branches[other]
            branches.merge(one, other)
            joined = branches[one]
            inside[joined] = inside[first] + inside[second]
            outside[joined] = outside[first] + outside[second]
            best = max(best, inside[joined] / (total + outside[joined]))
        return float(min(best, 1))
