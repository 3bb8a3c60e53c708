"""The sample's rows in their nodes, from which a graph of all or some of them is drawn."""

import math
from dataclasses import replace

import numpy as np

from fastsom.analysis.sample import Sample
from fastsom.analysis.segments.graph import Graph, means_by
from fastsom.analysis.segments.neighbors import Neighbors
from fastsom.analysis.segments.points import points_of
from fastsom.analysis.segments.valleys import Valleys
from fastsom.data.rows import require_observed
from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, ranks_within
from fastsom.training.batch import train

#: A map of more units than this squared only slows the grouping down.
MOST_SIDE = 24
# A segment that was asked for needs a few units.
_UNITS_PER_SEGMENT = 4
# The search for neighbours grows with the square of the rows, so only so many are linked.
_LINKED_ROWS = 15_000
# Few rows are blurred and linked several times, so that no single draw of noise decides.
_MOST_DRAWS = 4


def least_side(n_segments: int | None) -> int:
    """Return the side of the smallest square map that has room for so many segments."""
    return math.ceil(math.sqrt(_UNITS_PER_SEGMENT * (n_segments or 1)))


class Nodes:
    """The units that have rows, or on a very large map patches of them.

    Attributes
    ----------
    points : Points
    copies, of_rows : ndarray
        What each row weighs, and its node.
    shares, means : ndarray
        Each node's share of the rows, and the mean of its points.
    """

    def __init__(self, som: Map, sample: Sample, n_segments: int | None, threads: int) -> None:
        self._som = som
        self._threads = threads
        self._table, self._units, self.copies = _with_winners(som, sample, threads)
        self.points = points_of(som, self._table, sample.order, self._units, threads)
        self.of_rows = self._pooled(max(MOST_SIDE, least_side(n_segments)))
        self.shares = np.bincount(self.of_rows, self.copies) / self.copies.sum()
        self.means = means_by(self.of_rows, self.points.values, self.copies)

    def _pooled(self, side: int) -> Indices:
        """Return each row's node. Too many units are pooled, by a smaller map of their means."""
        nodes = np.unique(self._units, return_inverse=True)[1]
        if nodes.max() < side**2:
            return nodes
        means = means_by(nodes, self.points.values, self.copies)
        coarse = train(means, (side, side), radius=0, n_jobs=self._threads)
        pools = coarse.bmus(means, n_jobs=self._threads)
        return np.unique(pools, return_inverse=True)[1][nodes]

    def means_among(self, rows: Indices) -> Floats:
        """Return the mean of each node's points among some rows, or else among all."""
        present, nodes = np.unique(self.of_rows[rows], return_inverse=True)
        means = self.means.copy()
        means[present] = means_by(nodes, self.points.values[rows], self.copies[rows])
        return means

    def graph(self, rows: Indices, rng: np.random.Generator) -> tuple[Graph, Indices]:
        """Link some rows. Also return the graph's node for each of ours: itself, or the nearest."""
        present, nodes = np.unique(self.of_rows[rows], return_inverse=True)
        kept, factors = _thinned(nodes, round(_LINKED_ROWS * len(rows) / len(self.of_rows)))
        rows = rows[kept]
        nodes = nodes[kept]
        copies = self.copies[rows] * factors
        n_draws = min(_LINKED_ROWS // len(rows) or 1, _MOST_DRAWS) if self.points.blur.any() else 1
        draws = [
            Neighbors.of(self.points.blurred(rows, rng), self._threads) for _ in range(n_draws)
        ]
        links = np.sum([each.links(copies, nodes) for each in draws], axis=0)
        # On a line, any gap that chance leaves would be a valley.
        is_line = self.means.shape[1] == 1
        valleys = None if is_line else Valleys.of(draws[0], nodes, factors)
        graph = Graph.of(links, valleys, self.points.values[rows], copies, nodes)
        places = self._nearest(self.means, graph.means)
        places[present] = np.arange(len(present))
        return graph, places

    def on_map(self) -> tuple[Indices, Floats]:
        """Return each unit's node, and the nodes' centroids, scaled to a variance of 1."""
        prototypes = prototypes_of(self._som)
        weighed = replace(self._table, weights=self.copies)
        stats = searcher_of(self._som, self._threads).stats_by_unit(weighed, self._units, True)
        used, firsts = np.unique(self._units, return_index=True)
        counts = stats.counts[used]
        means = np.where(counts > 0, stats.centroids[used], prototypes.codebook[used])
        totals = np.maximum(counts.sum(axis=0), np.finfo(float).tiny)
        variance = (stats.total_scatter / totals).sum()
        scales = np.sqrt(prototypes.weights / (variance or 1))

        centroids = means_by(self.of_rows[firsts], means, stats.hits[used]) * scales
        of_units = self._nearest(prototypes.codebook * scales, centroids)
        of_units[used] = self.of_rows[firsts]
        return of_units, centroids

    def _nearest(self, points: Floats, targets: Floats) -> Indices:
        return np.array(Map(targets, len(targets)).bmus(points, n_jobs=self._threads))


def _with_winners(som: Map, sample: Sample, threads: int) -> tuple[Table, Indices, Floats]:
    """Return the rows that have a winner, those winners, and for how many rows each stands."""
    table = prototypes_of(som).metric.rows(sample.table)
    units = searcher_of(som, threads).winners(table)
    usable = np.flatnonzero(units != NO_UNIT)
    require_observed(len(usable))
    copies = sample.copies[usable]
    copies /= min(copies.mean(), 1)  # weights may be shares
    return table if len(usable) == len(units) else table.subset(usable), units[usable], copies


def _thinned(nodes: Indices, budget: int) -> tuple[Indices, Floats]:
    """Keep equally many rows of each crowded node, so that a rare population loses none.

    Also return for how many rows each kept one stands.
    """
    sizes = np.bincount(nodes)
    caps = np.arange(1, sizes.max() + 1)
    totals = np.cumsum(len(sizes) - np.bincount(sizes).cumsum()[:-1])
    cap = caps[totals <= budget].max(initial=1)
    kept = np.flatnonzero(ranks_within(nodes) < cap)
    return kept, np.maximum(sizes / cap, 1)[nodes[kept]]
