"""Ward's method, on a map's prototypes or on any weighted points."""

import heapq
from collections.abc import Iterator

import numpy as np

from fastsom.kernels.tile import CHUNK
from fastsom.kernels.ward import merge_costs
from fastsom.model.map import Map, prototypes_of
from fastsom.runtime.arrays import Floats, Indices, padded

# An empty unit weighs this share of the lightest other. It joins a cluster, but hardly moves it.
_EMPTY = 1e-9


class _Clusters:
    """Weighted centroids. A merged cluster lives on at the index of one of its two parts."""

    def __init__(self, points: Floats, weights: Floats) -> None:
        self.points = padded(points, (1, CHUNK))
        self.weights = weights.copy()

    def costs(self, cluster: int, others: Indices) -> Floats:
        """Return by how much each merge would raise the sum of squares (Ward's criterion)."""
        costs = np.empty(len(others))
        merge_costs(self.points, self.weights, cluster, others, costs)
        return costs

    def merge(self, kept: int, gone: int) -> None:
        self.weights[kept] += self.weights[gone]
        share = self.weights[gone] / self.weights[kept]
        self.points[kept] += share * (self.points[gone] - self.points[kept])


def ward(som: Map, n_clusters: int, hits: Floats | None, *, connected: bool) -> Indices:
    """Return a cluster number for each unit, each weighing as much as its `hits`."""
    prototypes = prototypes_of(som)
    n_units = som.grid.n_units
    n_merges = n_units - n_clusters
    weights = np.ones(n_units) if hits is None else np.maximum(hits / hits[hits > 0].min(), _EMPTY)
    points = prototypes.codebook * np.sqrt(prototypes.weights)
    if connected:
        merges = list(_neighbor_merges(som, _Clusters(points, weights)))
    else:
        merges = [join[1:] for join in cheapest_joins(points, weights)]
    if len(merges) < n_merges:
        raise ValueError(f"the graph has {n_units - len(merges)} parts, more than n_clusters")
    return labels_after(np.array(merges[:n_merges], np.intp), n_units)


def labels_after(joins: Indices, n_points: int) -> Indices:
    """Return each point's cluster once some pairs of points are joined."""
    from scipy.sparse import coo_array, csgraph

    first, second = joins.astype(np.int32).reshape(-1, 2).T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(n_points, n_points))
    return csgraph.connected_components(links, directed=False)[1].astype(np.intp)


def cheapest_joins(points: Floats, weights: Floats) -> list[tuple[float, int, int]]:
    """List all merges with their costs, the cheapest first, by chains of nearest neighbours."""
    clusters = _Clusters(points, weights)
    alive = np.arange(len(clusters.weights))
    chain = [0]
    merges = []
    while len(alive) > 1:
        others = alive[alive != chain[-1]]
        costs = clusters.costs(chain[-1], others)
        if len(chain) > 1 and costs[others.searchsorted(chain[-2])] <= costs.min():
            gone = chain.pop()
            kept = chain.pop()
            merges.append((costs.min(), kept, gone))
            clusters.merge(kept, gone)
            alive, chain = others, chain or [kept]
        else:
            chain.append(int(others[costs.argmin()]))
    return sorted(merges)


def _neighbor_merges(som: Map, clusters: _Clusters) -> Iterator[tuple[int, int]]:
    """Yield the cheapest merge between neighbours, until none is left."""
    starts, units, _ = som.grid.neighbors
    neighbors = [set(some.tolist()) for some in np.split(units, starts[1:-1])]
    last_change = [0] * len(neighbors)
    offers: list[tuple[float, int, int, int]] = []

    def offer(cluster: int, time: int) -> None:
        """Note a cluster's cheapest merge."""
        if neighbors[cluster]:
            others = np.fromiter(neighbors[cluster], np.intp, len(neighbors[cluster]))
            costs = clusters.costs(cluster, others)
            lowest = float(costs.min())
            heapq.heappush(offers, (lowest, cluster, int(others[costs == lowest].min()), time))

    for unit in range(len(neighbors)):
        offer(unit, 0)
    now = 0
    while offers:
        _, kept, gone, time = heapq.heappop(offers)
        if time < last_change[kept]:
            continue
        if time < last_change[gone]:
            offer(kept, now)
            continue
        if len(neighbors[kept]) < len(neighbors[gone]):
            kept, gone = gone, kept
        yield kept, gone
        now += 1
        last_change[kept] = last_change[gone] = now
        clusters.merge(kept, gone)
        for other in neighbors[gone]:
            neighbors[other].discard(gone)
            neighbors[other].add(kept)
        neighbors[kept] |= neighbors[gone]
        neighbors[kept] -= {kept, gone}
        offer(kept, now)
