"""Group a graph by its links, by its valleys and by k-means, and choose among the results."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.segments.graph import Graph, means_by
from fastsom.analysis.segments.kmeans import kmeans
from fastsom.analysis.segments.ward import cheapest_joins, labels_after
from fastsom.runtime.arrays import Floats, Indices

# From this contrast on, a grouping is taken to be the data's own.
_GROUPS = 1.45
# From this one on, few rows lie between its groups.
_DISTINCT = 3.2
# From this one on, even its smallest group counts.
_CLEAR = 5.0
# Unless it is below this share of the highest: then it is that grouping, and one bad cut more.
_OF_HIGHEST = 0.3
# And no cloud gives this one by chance, however few its rows.
_BEYOND_CHANCE = 7.0
# A leak of so many rows' links is chance, and so is as small an eigenvalue.
_CHANCE_ROWS = 0.03
# Nor does a smaller one count among many rows, where it shows a long group and not a gap.
_LEAST_LEAK = 4e-5
# Beyond so many groups, the steps that chance gives shrink no further.
_MANY = 20
# The numbers with the largest steps in the spectrum are tried. The winner is among so many.
_TRIED = 6
# Fewer rows than this are outliers, and no group.
_FEWEST_ROWS = 5
# More groups than this are of use only if they are distinct.
_MOST_TOUCHING = 20
# Nobody can use more slices of one cloud.
_MOST_SLICES = 8
# A valley of this depth shows groups by itself.
_DEEP = 0.35
# One of this depth bears out a number that was given.
_DEEP_IF_TOLD = 0.2
# With less than this share of the highest modularity, valleys only cut dense specks off the rest.
_EVEN = 0.7
# Compact groups are easier to describe, so others must leak so many times less.
_FOR_COMPACT = 1.5
# And they must leak less than this, or else be the data's own groups.
_THIN = 0.05
# k-means has so many starts, which is enough to end at the same slices each time.
_STARTS = 16
# Among eigenvectors the groups are so tight that fewer do.
_SPECTRAL_STARTS = 4


type Kind = Literal["distinct", "overlapping", "slices", "cloud", "unknown"]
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
    def kind(self) -> Kind:
        """What its borders say of the groups."""
        if self.contrast >= _DISTINCT:
            return "distinct"
        return "overlapping" if self.contrast >= _GROUPS or self.follows_valleys else "slices"

    @property
    def follows_valleys(self) -> bool:
        """Whether the density falls along all its borders."""
        return self.recipe.method is by_valleys

    @property
    def may_be_chance(self) -> bool:
        """Whether one cloud could give as clean borders."""
        return self.contrast < _BEYOND_CHANCE and not self.follows_valleys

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


def by_valleys(graph: Graph, count: int) -> Indices:
    """Group the nodes as the deepest valleys of the density part them."""
    return graph.valleys.labels(count) if graph.valleys else np.zeros(len(graph.hits), np.intp)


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


def _between_valleys(graph: Graph, count: int | None = None) -> list[Grouping]:
    """Return the grouping by valleys, if they are deep enough and part the rows evenly."""
    if graph.valleys is None:
        return []
    count = count or graph.valleys.count(_DEEP)
    if not 1 < count <= graph.valleys.count(_DEEP_IF_TOLD):
        return []
    found = _tried(graph, Recipe(by_valleys, count))
    is_even = found.modularity >= _EVEN * (1 - 1 / count)
    return [found] if is_even and found.n_groups == count else []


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


def _few_enough(graph: Graph, grouping: Grouping) -> Grouping:
    """Merge too many groups that merely touch, by Ward's criterion."""
    labels = grouping.labels
    n_surplus = grouping.n_groups - _MOST_TOUCHING
    if n_surplus <= 0 or grouping.kind == "distinct":
        return grouping
    means = means_by(labels, graph.means, graph.hits)
    joins = cheapest_joins(means, np.bincount(labels, graph.hits))
    pairs = np.array([join[1:] for join in joins[:n_surplus]])
    return grouping._replace(labels=labels_after(pairs, grouping.n_groups)[labels])


def proposals(graph: Graph) -> list[Recipe]:
    """List what is worth trying when the number of groups is unknown."""
    n_nodes = len(graph.hits)
    values = _eigenvalues(graph)[0]
    counts = np.arange(2, n_nodes + 1)
    contrasts = _contrasts(values[counts + 1] / values[counts], counts)
    linked = counts[np.argsort(-contrasts, kind="stable")[:_TRIED]].tolist()
    sliced = counts[counts <= _MOST_SLICES].tolist()
    return [*(Recipe(by_links, k) for k in linked), *(Recipe(by_means, k) for k in sliced)]


def ranked(graph: Graph, recipes: list[Recipe]) -> list[Grouping]:
    """Try some recipes, and put the best first: any groups of the data's own, and then slices.

    The links miss long groups and those in noise. So valleys win over all but distinct groups.
    """
    n_nodes = len(graph.hits)
    possible = [each for each in recipes if each.n_groups <= n_nodes and each.method != by_valleys]
    tried = [_without_strays(graph, _tried(graph, each)) for each in possible]
    tried = [each for each in tried if each.n_groups > 1]
    groups = [each for each in tried if each.kind != "slices"]
    groups.sort(key=_merit_of_groups, reverse=True)
    slices = [each for each in tried if each.kind == "slices"]
    slices.sort(key=lambda each: (each.recipe.method is by_means, each.silhouette), reverse=True)

    # A rare population adds nothing to the merit, so a finer grouping wins if it is clear as well.
    highest = max((each.contrast for each in groups), default=0)
    clear = [each for each in groups if each.contrast >= max(_CLEAR, _OF_HIGHEST * highest)]
    finest = max(clear, key=lambda each: each.n_groups, default=None)
    if finest and finest.n_groups > groups[0].n_groups:
        groups = [finest, *(each for each in groups if each is not finest)]
    if not groups or groups[0].kind != "distinct":
        groups = _between_valleys(graph) + groups
    return [_few_enough(graph, each) for each in groups + slices]


def _merit_of_groups(grouping: Grouping) -> float:
    balance = math.sqrt(max(grouping.modularity, 0))
    compactness = 0.5 + grouping.silhouette  # a ring's is near 0, and it must keep a chance
    return math.log1p(grouping.step) * balance * compactness


def best_for(graph: Graph, count: int) -> list[Grouping]:
    """Return the best grouping into a given number, unless that is one."""
    count = min(count, len(graph.hits))
    if count == 1:
        return []
    compact = _tried(graph, Recipe(by_means, count))
    linked = _tried(graph, Recipe(by_links, count))
    is_real = linked.leak < _THIN or linked.kind != "slices"
    best = linked if is_real and linked.leak * _FOR_COMPACT < compact.leak else compact
    if best.kind == "distinct":
        return [best]
    return _between_valleys(graph, count) or [best]
