"""Group a map's units by a sample of its rows, and again by resamples to see what holds."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from fastsom.analysis.segments import choice
from fastsom.analysis.segments.cloud import is_plain_cloud
from fastsom.analysis.segments.graph import Graph, links_between, means_by
from fastsom.analysis.segments.points import LOOKED_AT, Points, points_of
from fastsom.analysis.segments.sample import Sample
from fastsom.analysis.segments.tree import Tree, joins_around
from fastsom.data.rows import require_observed
from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, ranks_within
from fastsom.training.batch import train

type Kind = Literal["distinct", "overlapping", "slices", "cloud", "unknown"]

#: A map of more units than this squared only slows the grouping down.
MOST_SIDE = 24
#: A segment that was asked for needs a few units.
UNITS_PER_SEGMENT = 4
# The search for neighbours grows with the square of the rows, so only so many are linked.
_LINKED_ROWS = 15_000
# Few rows are blurred and linked several times, so that no single draw of noise decides.
_MOST_DRAWS = 4
# So many resamples tell a segment that comes back from one that does not.
_RERUNS = 3
# Each has this share of the rows. The map stays the same, so it takes fewer to unsettle a border.
_RESAMPLED = 0.7
# Each chooses again among so many of the best groupings, and the best slices beside them.
_RIVALS = 5


class TooFewUnitsError(ValueError):
    """More segments were asked for than there are units with rows."""


class Evidence(NamedTuple):
    """What speaks for one number of segments.

    Attributes
    ----------
    n_segments : int
    contrast : float
        How much cleaner these borders are than any further one could be, on a log scale. From 1.45
        on they part groups of the data's own, and from 3.2 on distinct ones.
    silhouette, explained_variance : float
    """

    n_segments: int
    contrast: float
    silhouette: float
    explained_variance: float


class Valley(NamedTuple):
    """The evidence in files of format version 2: the weakest valley between the segments."""

    n_segments: int
    z: float
    depth: float
    explained_variance: float


class Found(NamedTuple):
    """The segments as a level of their tree, and what is known of them."""

    tree: Tree
    stability: Floats
    kind: Kind
    evidence: tuple[Evidence | Valley, ...]


class _Rows:
    """The sample as points, each in its node."""

    def __init__(self, points: Points, copies: Floats, nodes: Indices, threads: int) -> None:
        self.points = points
        self.copies = copies
        self.nodes = nodes
        self.threads = threads
        self.shares = np.bincount(nodes, copies) / copies.sum()
        self.means = means_by(nodes, points.values, copies)

    def graph(self, rows: Indices, rng: np.random.Generator) -> tuple[Graph, Indices]:
        """Link some rows. Also return the graph's node for each of ours: itself, or the nearest."""
        present, nodes = np.unique(self.nodes[rows], return_inverse=True)
        kept, factors = _thinned(nodes, round(_LINKED_ROWS * len(rows) / len(self.nodes)))
        rows = rows[kept]
        nodes = nodes[kept]
        copies = self.copies[rows] * factors[nodes]
        n_draws = min(_LINKED_ROWS // len(rows) or 1, _MOST_DRAWS) if self.points.blur.any() else 1
        draws = (self.points.blurred(rows, rng) for _ in range(n_draws))
        links = np.sum([links_between(draw, copies, nodes, self.threads) for draw in draws], axis=0)
        graph = Graph.of(links, self.points.values[rows], copies, nodes)
        return graph, _nearest(self.means, graph.means, present, self.threads)


def _thinned(nodes: Indices, budget: int) -> tuple[Indices, Floats]:
    """Keep equally many rows of each crowded node, so that a rare population loses none.

    Also return for how many rows each kept one stands, by its node.
    """
    sizes = np.bincount(nodes)
    caps = np.arange(1, sizes.max() + 1)
    totals = np.cumsum(len(sizes) - np.bincount(sizes).cumsum()[:-1])
    cap = caps[totals <= budget].max(initial=1)
    return np.flatnonzero(ranks_within(nodes) < cap), np.maximum(sizes / cap, 1)


def group(som: Map, sample: Sample, count: int | None, threads: int) -> Found:
    """Find `count` segments, or as many as the rows show."""
    table, units, copies = _with_winners(som, sample, threads)
    points = points_of(som, table, sample.order, units, threads)
    nodes = _nodes(points.values, copies, units, count or 1, threads)
    rows = _Rows(points, copies, nodes, threads)
    rng = np.random.default_rng(0)
    graph, places = rows.graph(np.arange(len(units)), rng)
    n_nodes = len(graph.hits)
    if count and count > n_nodes:
        raise TooFewUnitsError(f"only {n_nodes} units have rows, too few for {count} segments")

    rivals = choice.ranked(graph, choice.proposals(graph))
    kind = _kind(rivals[0], rows) if rivals else "unknown"
    if count is not None:
        rivals = _choose(graph, count, [])
        kind = _kind_when_told(rivals, kind, n_nodes)
    elif kind == "cloud" or not rivals:
        count = 1  # for the resamples too
    labels = np.zeros_like(places) if count == 1 else rivals[0].labels[places]

    slices = [each for each in rivals[_RIVALS:] if each.contrast < choice.GROUPS]
    recipes = [each.recipe for each in rivals[:_RIVALS] + slices[:1]]
    reruns = [_rerun(rows, count, recipes, rng) for _ in range(_RERUNS)]
    unit_nodes, centroids = _centroids(som, table, units, rows)
    tree = Tree(
        nodes=unit_nodes,
        shares=rows.shares,
        centroids=centroids,
        joins=joins_around(labels, rows.means, rows.shares),
        count=int(labels.max()) + 1,
        reruns=np.array([joins for _, joins in reruns]),
    )
    stability = np.mean([_overlaps(tree.labels, again, rows.shares) for again, _ in reruns], axis=0)
    best_of_each = {each.n_groups: each for each in reversed(rivals[:_RIVALS])}
    evidence = tuple(
        Evidence(n, each.contrast, each.silhouette, tree.explained(each.labels[places]))
        for n, each in sorted(best_of_each.items())
    )
    return Found(tree, stability, kind, evidence)


def _with_winners(som: Map, sample: Sample, threads: int) -> tuple[Table, Indices, Floats]:
    """Return the rows that have a winner, those winners, and for how many rows each stands."""
    table = prototypes_of(som).metric.rows(sample.table)
    units = searcher_of(som, threads).winners(table)
    usable = np.flatnonzero(units != NO_UNIT)
    require_observed(len(usable))
    copies = sample.copies[usable]
    copies /= min(copies.mean(), 1)  # weights may be shares
    return table if len(usable) == len(units) else table.subset(usable), units[usable], copies


def _choose(graph: Graph, count: int | None, recipes: list[choice.Recipe]) -> list[choice.Grouping]:
    """Return the groupings into several segments, the best first."""
    if count is None:
        return choice.ranked(graph, recipes)
    count = min(count, len(graph.hits))
    return [choice.best_for(graph, count)] if count > 1 else []


def _kind(best: choice.Grouping, rows: _Rows) -> Kind:
    first = slice(LOOKED_AT)
    points = rows.points
    if best.contrast < choice.BEYOND_CHANCE and is_plain_cloud(
        points.values[first], points.is_filled[first], rows.copies[first]
    ):
        return "cloud"
    return _by_contrast(best.contrast)


def _kind_when_told(rivals: list[choice.Grouping], untold: Kind, n_nodes: int) -> Kind:
    """Judge a given number. Its segments are slices only if the data have no groups at all."""
    if untold == "cloud":
        return "slices"
    own = _by_contrast(rivals[0].contrast) if rivals else "slices"
    is_judged = (
        not rivals or rivals[0].n_groups < n_nodes
    )  # else there is no further cut to compare
    return own if is_judged and (own != "slices" or untold == "slices") else "unknown"


def _by_contrast(contrast: float) -> Kind:
    if contrast >= choice.DISTINCT:
        return "distinct"
    return "overlapping" if contrast >= choice.GROUPS else "slices"


def _rerun(
    rows: _Rows, count: int | None, recipes: list[choice.Recipe], rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Choose again on a resample, and return the labels and their tree."""
    n_rows = len(rows.nodes)
    drawn = rng.permutation(n_rows)[: math.ceil(_RESAMPLED * n_rows)]
    graph, places = rows.graph(drawn, rng)
    rivals = _choose(graph, count, recipes)
    labels = rivals[0].labels[places] if rivals else np.zeros_like(places)
    means = rows.means.copy()
    means[np.unique(rows.nodes[drawn])] = graph.means
    return labels, joins_around(labels, means, rows.shares)


def _overlaps(labels: Indices, others: Indices, shares: Floats) -> Floats:
    """Return each group's overlap (Jaccard) with the closest of the other groups."""
    both = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(both, (labels, others), shares)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.asarray(np.minimum((both / either).max(axis=1), 1))


def _nodes(points: Floats, copies: Floats, units: Indices, count: int, threads: int) -> Indices:
    """Return each row's node. Too many units are pooled, by a smaller map of their means."""
    nodes = np.unique(units, return_inverse=True)[1]
    side = max(MOST_SIDE, math.ceil(math.sqrt(UNITS_PER_SEGMENT * count)))
    if nodes.max() < side**2:
        return nodes
    means = means_by(nodes, points, copies)
    pools = train(means, (side, side), radius=0, n_jobs=threads).bmus(means, n_jobs=threads)
    return np.unique(pools, return_inverse=True)[1][nodes]


def _nearest(points: Floats, targets: Floats, known: Indices, threads: int) -> Indices:
    """Return each point's nearest target. The `known` points have theirs, in order."""
    nearest = np.array(Map(targets, len(targets)).bmus(points, n_jobs=threads))
    nearest[known] = np.arange(len(known))
    return nearest


def _centroids(som: Map, table: Table, units: Indices, rows: _Rows) -> tuple[Indices, Array]:
    """Return each unit's node, and the nodes' centroids in the features' own space."""
    prototypes = prototypes_of(som)
    weighed = replace(table, weights=rows.copies)
    stats = searcher_of(som, rows.threads).stats_by_unit(weighed, units, True)
    used, firsts = np.unique(units, return_index=True)
    nodes = rows.nodes[firsts]
    counts = stats.counts[used]
    means = np.where(counts > 0, stats.centroids[used], prototypes.codebook[used])
    totals = np.maximum(counts.sum(axis=0), np.finfo(float).tiny)
    between = counts * np.square(means - (counts * means).sum(axis=0) / totals)
    variance = prototypes.weights @ ((stats.scatter[used] + between).sum(axis=0) / totals)
    factors = np.sqrt(prototypes.weights / (variance or 1))

    centroids = means_by(nodes, means, stats.hits[used]) * factors
    nearest = Map(centroids, len(centroids)).bmus(
        prototypes.codebook * factors, n_jobs=rows.threads
    )
    unit_nodes = np.array(nearest)
    unit_nodes[used] = nodes
    return unit_nodes, centroids
