"""Propose groupings of a graph, by its links and by k-means, and choose among them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.segments.graph import Graph
from fastsom.analysis.segments.kmeans import kmeans
from fastsom.runtime.arrays import Floats, Indices

#: From this contrast on, a grouping is taken to be the data's own.
GROUPS = 1.45
#: From this one on, few rows lie between its groups.
DISTINCT = 3.2
# From this one on, even its smallest group counts.
_CLEAR = 5.0
#: And no cloud gives this one by chance, however few its rows.
BEYOND_CHANCE = 7.0
# A leak of so many rows' links is chance, and so is as small an eigenvalue.
_CHANCE_ROWS = 0.03
# Nor does a smaller one count among many rows, where it shows a long group and not a gap.
_LEAST_LEAK = 4e-5
# Beyond so many groups, the steps that chance gives shrink no further.
_MANY = 20
# The numbers with the largest steps in the spectrum are tried. The winner is among so many.
_TRIED = 6
# A group of fewer nodes than this is a peak of the noise.
_NODES_PER_GROUP = 3
# Fewer rows than this are outliers, and no group.
_FEWEST_ROWS = 5
# Nobody can use more slices of one cloud.
_MOST_SLICES = 8
# Slices are of no use if one of them has more of the rows.
_LARGEST_SLICE = 0.9
# Compact groups are easier to describe, so others must leak so many times less.
_FOR_COMPACT = 1.5
# And they must leak less than this, or else be the data's own groups.
_THIN = 0.05
# k-means has so many starts, which is enough to end at the same slices each time.
_STARTS = 16
# Among eigenvectors the groups are so tight that fewer do.
_SPECTRAL_STARTS = 4


type Method = Callable[[Graph, int], Indices]


class Recipe(NamedTuple):
    """A way to group the nodes of any graph."""

    method: Method
    n_groups: int


class Grouping(NamedTuple):
    """A label for each node, the way to get it, and how good it is."""

    recipe: Recipe
    labels: Indices
    leak: float
    modularity: float
    silhouette: float
    step: float  #: how many times more one further cut would leak than these do

    @property
    def contrast(self) -> float:
        """The step on a scale that is the same for any number of groups."""
        return float(_contrasts(self.step, self.recipe.n_groups))

    @property
    def n_groups(self) -> int:
        """The number of groups, without any that were too small."""
        return int(self.labels.max()) + 1


def _contrasts(steps: ArrayLike, counts: ArrayLike) -> Floats:
    """Put steps on one scale. Those of one cloud shrink as it is cut into more groups.

    The root fits the steps of real tables, and the 2 leaves two groups with twice the logarithm.
    """
    return np.asarray(np.log(steps) * np.sqrt(2 * np.minimum(counts, _MANY)))


def by_links(graph: Graph, count: int) -> Indices:
    """Group the nodes by their directions among the first eigenvectors (spectral clustering)."""
    vectors = graph.spectrum[1][:, :count]
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = vectors / np.where(lengths > 0, lengths, 1)
    return kmeans(directions, graph.degrees, count, _SPECTRAL_STARTS)


def by_means(graph: Graph, count: int) -> Indices:
    """Group the nodes by k-means."""
    return kmeans(graph.means, graph.hits, count, _STARTS)


def _eigenvalues(graph: Graph) -> tuple[Floats, float]:
    """Return the eigenvalues, of which the k-th is at k, and the leak that is only chance."""
    chance = _LEAST_LEAK + _CHANCE_ROWS / graph.n_rows
    values = graph.spectrum[0]
    return np.concatenate([[0], values, values[-1:]]) + chance, chance


def _tried(graph: Graph, recipe: Recipe) -> Grouping:
    """Group the nodes, and measure the result."""
    method, count = recipe
    labels = method(graph, count)
    leak, modularity = graph.leak_and_modularity(labels)
    values, chance = _eigenvalues(graph)
    # The k-th eigenvalue is about the least that a k-th cut can leak. So the next one is what a
    # further cut would cost, and this one and the true leak are two measures of the present cuts.
    present = math.sqrt(values[count] * (leak + chance))
    step = values[count + 1] / present
    return Grouping(recipe, labels, leak, modularity, graph.silhouette(labels), step)


def _without_strays(graph: Graph, grouping: Grouping) -> Grouping:
    """Give the nodes of too small a group to the nearest node of another."""
    labels = grouping.labels
    fewest = min(_FEWEST_ROWS, graph.hits.sum() / (2 * grouping.n_groups))
    is_kept = np.bincount(labels, graph.hits)[labels] >= fewest
    if is_kept.all():
        return grouping
    labels = labels.copy()
    labels[~is_kept] = labels[is_kept][graph.distances[~is_kept][:, is_kept].argmin(axis=1)]
    return grouping._replace(labels=np.unique(labels, return_inverse=True)[1])


def proposals(graph: Graph) -> list[Recipe]:
    """List what is worth trying when the number of groups is unknown."""
    n_nodes = len(graph.hits)
    values = _eigenvalues(graph)[0]
    counts = np.arange(2, max(n_nodes // _NODES_PER_GROUP, min(n_nodes, _MOST_SLICES)) + 1)
    contrasts = _contrasts(values[counts + 1] / values[counts], counts)
    linked = counts[np.argsort(-contrasts, kind="stable")[:_TRIED]].tolist()
    sliced = counts[counts <= _MOST_SLICES].tolist()
    return [*(Recipe(by_links, k) for k in linked), *(Recipe(by_means, k) for k in sliced)]


def ranked(graph: Graph, recipes: list[Recipe]) -> list[Grouping]:
    """Try some recipes, and put the best first: any groups of the data's own, and then slices."""
    possible = [each for each in recipes if each.n_groups <= len(graph.hits)]
    tried = [_without_strays(graph, _tried(graph, each)) for each in possible]
    tried = [each for each in tried if each.n_groups > 1]
    groups = [each for each in tried if each.contrast >= GROUPS]
    groups.sort(key=_merit_of_groups, reverse=True)
    slices = [each for each in tried if each.contrast < GROUPS]
    slices.sort(key=partial(_merit_of_slices, graph), reverse=True)

    # A rare population adds nothing to the merit, so a finer grouping wins if it is clear as well.
    clear = [each for each in groups if each.contrast >= _CLEAR]
    finest = max(clear, key=lambda each: each.n_groups, default=None)
    if finest and finest.n_groups > groups[0].n_groups:
        groups = [finest, *(each for each in groups if each is not finest)]
    return groups + slices


def _merit_of_groups(grouping: Grouping) -> float:
    balance = math.sqrt(max(grouping.modularity, 0))
    compactness = 0.5 + grouping.silhouette  # a ring's is near 0, and it must keep a chance
    return math.log1p(grouping.step) * balance * compactness


def _merit_of_slices(graph: Graph, grouping: Grouping) -> tuple[bool, bool, float]:
    largest = np.bincount(grouping.labels, graph.hits).max() / graph.hits.sum()
    is_useful = bool(largest <= _LARGEST_SLICE)
    return grouping.recipe.method is by_means, is_useful, grouping.silhouette


def best_for(graph: Graph, count: int) -> Grouping:
    """Return the better grouping into a given number."""
    compact = _tried(graph, Recipe(by_means, count))
    linked = _tried(graph, Recipe(by_links, count))
    is_real = linked.leak < _THIN or linked.contrast >= GROUPS
    return linked if is_real and linked.leak * _FOR_COMPACT < compact.leak else compact
