"""Merge groups of units until a valley lies between any two.

Pairs are tried in the order of Ward's criterion, so groups grow evenly and a test has the rows that
it needs. The test looks along the line that best tells the two apart, as the ISO-SPLIT method does.
A small dense group thus stays apart from a large one, and a long one stays whole.
"""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.valleys import deepest_valley
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.search.subspace import multiply

# A dip that keeps more than this share of the lower peak's density is no valley.
_SHALLOWEST = 0.7
# Below this z-score, chance explains a valley.
_SURE = 2.3
# A valley that parts two segments keeps at most this share.
_DEEP = 0.5
# Groups that lie fewer of their own sds apart overlap too much to be segments.
_APART = 2.5
# The line allows for the groups' covariance, the more so beyond this many rows per dimension.
_ROWS_PER_DIMENSION = 4
# A group's peak is looked for within so many of its sds.
_PEAK_SDS = 1.8
# A line that is fitted to few rows parts them by chance, which is allowed for with this factor.
_CHANCE = 6.0


class Border(NamedTuple):
    """The evidence that two groups are two."""

    z: float
    depth: float  #: the valley's density over the lower peak's
    distance: float  #: between the groups' medians, in their own sds
    line: Array  #: along which it was found
    middle: float  #: where on that line

    def parts(self) -> bool:
        """Tell whether it parts two groups."""
        return self.z >= _SURE and self.depth <= _DEEP and self.distance >= _APART


class Group:
    """Some atoms with their points, and the points' moments."""

    def __init__(self, atoms: list[int], points: Array, mean: Floats, scatter: Floats) -> None:
        self.atoms = atoms
        self.points = points
        self.mean = mean
        self.scatter = scatter

    @classmethod
    def of(cls, atoms: list[int], points: Array) -> "Group":
        """Measure some points."""
        mean = points.mean(axis=0, dtype=np.float64)
        centered = points - mean
        return cls(atoms, points, mean, multiply(centered.T, centered, 1))

    def __len__(self) -> int:
        return len(self.points)

    def __add__(self, other: "Group") -> "Group":
        gap = other.mean - self.mean
        share = len(other) / (len(self) + len(other))
        scatter = self.scatter + other.scatter + np.outer(gap, gap * (share * len(self)))
        points = np.concatenate([self.points, other.points])
        return Group(self.atoms + other.atoms, points, self.mean + share * gap, scatter)


def line_between(first: Group, second: Group) -> Array:
    """Return Fisher's discriminant, drawn toward the line of the means if the rows are few."""
    count = len(first) + len(second)
    width = len(first.mean)
    scatter, gap = first.scatter + second.scatter, second.mean - first.mean
    if count < 2 * width:
        return gap.astype(np.float32)
    scatter.flat[:: width + 1] += (scatter.trace() / width + 1e-20) * (
        _ROWS_PER_DIMENSION * width / count + 0.02
    )
    line = np.linalg.solve(scatter, gap)
    return (line / (np.abs(line).max() or 1)).astype(np.float32)


def border(first: Group, second: Group) -> Border:
    """Look for a valley between two groups."""
    line = line_between(first, second)
    sides = [np.sort(np.einsum("rf,f->r", each.points, line)) for each in (first, second)]
    low, high = (float(side[len(side) // 2]) for side in sides)
    if not high > low:
        return Border(0, 1, 0, line, (low + high) / 2)
    spreads = [float(side[(len(side) * 5) // 6] - side[len(side) // 6]) / 2 for side in sides]
    # The spread of a few points is too small by chance, so it leans on the other group's.
    floor = 0.01 * (high - low)
    sds = [
        max((own * len(side) + max(spreads) * 5) / (len(side) + 5), floor)
        for own, side in zip(spreads, sides, strict=True)
    ]
    ordered = np.sort(np.concatenate(sides), kind="stable")
    z, depth, middle = deepest_valley(
        ordered, (low, high), (_PEAK_SDS * sds[0], _PEAK_SDS * sds[1]), _SHALLOWEST
    )
    # A line fitted to few points in many dimensions parts them by about this much, by chance.
    by_chance = _CHANCE * len(line) * (1 / len(first) + 1 / len(second))
    squared = (high - low) ** 2 / ((sds[0] ** 2 + sds[1] ** 2) / 2) - by_chance
    return Border(z, depth, float(np.sqrt(max(squared, 0))), line, middle)


def merged(groups: list[Group], smallest: int) -> list[Group]:
    """Merge until every border holds. A group of fewer points than `smallest` always merges."""
    alive: list[Group | None] = [Group(list(g.atoms), g.points, g.mean, g.scatter) for g in groups]
    means = np.array([g.mean for g in groups])
    sizes = np.array([len(g) for g in groups], float)

    def costs_from(i: int) -> Floats:
        gaps = means - means[i]
        costs = np.einsum("gf,gf->g", gaps, gaps) * (sizes * sizes[i] / (sizes + sizes[i]))
        costs[sizes == 0] = np.inf
        costs[i] = np.inf
        return np.asarray(costs)

    costs = np.array([costs_from(i) for i in range(len(groups))])
    while np.isfinite(costs.flat[cheapest := int(costs.argmin())]):
        i, j = divmod(cheapest, len(groups))
        first, second = alive[i], alive[j]
        assert first
        assert second
        is_tiny = len(first) + len(second) < 2 * smallest
        if not is_tiny and (
            _is_screened(i, j, means, sizes, smallest) or border(first, second).parts()
        ):
            costs[i, j] = costs[j, i] = np.inf
            continue
        alive[i] = first + second
        alive[j] = None
        means[i], sizes[i], sizes[j] = alive[i].mean, sizes[i] + sizes[j], 0  # type: ignore[union-attr]
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = costs_from(i)
    return _without_strays([group for group in alive if group], smallest)


def _is_screened(i: int, j: int, means: Floats, sizes: Floats, smallest: int) -> bool:
    """Tell whether another group lies between two, which are then no neighbours."""
    is_between = np.einsum("gf,gf->g", means - means[i], means - means[j]) < 0
    return bool((is_between & (sizes >= min(smallest, sizes[i], sizes[j]))).any())


def _without_strays(groups: list[Group], smallest: int) -> list[Group]:
    """Hand the atoms of tiny groups to the nearest other, which stays as it was in all else."""
    kept = [group for group in groups if len(group) >= smallest] or [max(groups, key=len)]
    for group in groups:
        if all(group is not other for other in kept):
            min(
                kept, key=lambda other: float(((other.mean - group.mean) ** 2).sum())
            ).atoms += group.atoms
    return kept


def labels_of(groups: list[Group], n_atoms: int) -> Indices:
    """Return each atom's group."""
    labels = np.empty(n_atoms, np.intp)
    for label, group in enumerate(groups):
        labels[group.atoms] = label
    return labels
