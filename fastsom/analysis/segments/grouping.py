"""Group a map's units by a sample of its rows, and again by resamples to see what holds."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.sample import Sample
from fastsom.analysis.segments import choice
from fastsom.analysis.segments.choice import Grouping, Kind
from fastsom.analysis.segments.cloud import is_plain_cloud
from fastsom.analysis.segments.graph import Graph
from fastsom.analysis.segments.nodes import Nodes
from fastsom.analysis.segments.points import LOOKED_AT
from fastsom.analysis.segments.tree import Tree, joins_around
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats, Indices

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
        on they part groups of the data's own, and from 3.2 on distinct ones. Groups between valleys
        of the density may have less.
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


class _Decision(NamedTuple):
    """What was chosen on all rows, and the way to choose again on a resample."""

    kind: Kind
    rivals: list[Grouping]  #: the best first
    choose: Callable[[Graph], list[Grouping]] | None = None  #: None, for one segment


def group(som: Map, sample: Sample, count: int | None, threads: int) -> Found:
    """Find `count` segments, or as many as the rows show."""
    nodes = Nodes(som, sample, count, threads)
    n_nodes = len(nodes.shares)
    if count and count > n_nodes:
        raise TooFewUnitsError(f"only {n_nodes} units have rows, too few for {count} segments")
    rng = np.random.default_rng(0)
    graph, _ = nodes.graph(np.arange(len(nodes.of_rows)), rng)
    decision = _untold(graph, nodes) if count is None else _told(graph, nodes, count)
    labels = decision.rivals[0].labels if decision.choose else np.zeros(n_nodes, np.intp)

    reruns = [_rerun(nodes, decision, rng) for _ in range(_RERUNS)]
    of_units, centroids = nodes.on_map()
    tree = Tree(
        nodes=of_units,
        shares=nodes.shares,
        centroids=centroids,
        joins=joins_around(labels, nodes.means, nodes.shares),
        count=int(labels.max()) + 1,
        reruns=np.array([joins for _, joins in reruns]),
    )
    overlaps = [_overlaps(tree.labels, again, nodes.shares) for again, _ in reruns]
    return Found(tree, np.mean(overlaps, axis=0), decision.kind, _evidence(decision.rivals, tree))


def _untold(graph: Graph, nodes: Nodes) -> _Decision:
    """Choose the number of segments too."""
    ranked = choice.ranked(graph, choice.proposals(graph))
    rivals = ranked[:_RIVALS]
    if not rivals:
        return _Decision("unknown", rivals)
    if _is_cloud(rivals[0], nodes):
        return _Decision("cloud", rivals)
    slices = [each for each in ranked[_RIVALS:] if each.kind == "slices"]
    recipes = [each.recipe for each in rivals + slices[:1]]
    return _Decision(rivals[0].kind, rivals, partial(choice.ranked, recipes=recipes))


def _told(graph: Graph, nodes: Nodes, count: int) -> _Decision:
    """Take a given number. Its segments are slices only if the data have no groups at all."""
    choose = partial(choice.best_for, count=count)
    rivals = choose(graph)
    # If each node is a segment, there is no further cut to compare these with.
    own = rivals[0].kind if 1 < count < len(graph.hits) else "slices"
    if own == "slices":
        own = "slices" if _untold(graph, nodes).kind in ("cloud", "slices") else "unknown"
    elif _is_cloud(rivals[0], nodes):
        own = "slices"
    return _Decision(own, rivals, choose if rivals else None)


def _is_cloud(best: Grouping, nodes: Nodes) -> bool:
    first = slice(LOOKED_AT)
    points = nodes.points
    return best.may_be_chance and is_plain_cloud(
        points.values[first], points.is_filled[first], nodes.copies[first]
    )


def _rerun(nodes: Nodes, decision: _Decision, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Choose again on a resample, and return the labels and their tree."""
    n_rows = len(nodes.of_rows)
    drawn = rng.permutation(n_rows)[: math.ceil(_RESAMPLED * n_rows)]
    labels = np.zeros(len(nodes.shares), np.intp)
    if decision.choose:
        graph, places = nodes.graph(drawn, rng)
        if rivals := decision.choose(graph):
            labels = rivals[0].labels[places]
    return labels, joins_around(labels, nodes.means_among(drawn), nodes.shares)


def _evidence(rivals: list[Grouping], tree: Tree) -> tuple[Evidence, ...]:
    best_of_each = {each.n_groups: each for each in reversed(rivals)}
    return tuple(
        Evidence(count, each.contrast, each.silhouette, tree.explained(each.labels))
        for count, each in sorted(best_of_each.items())
    )


def _overlaps(labels: Indices, others: Indices, shares: Floats) -> Floats:
    """Return each group's overlap (Jaccard) with the closest of the other groups."""
    both = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(both, (labels, others), shares)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.asarray(np.minimum((both / either).max(axis=1), 1))
