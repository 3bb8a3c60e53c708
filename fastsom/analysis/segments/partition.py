"""From points to a label for each unit, with the evidence for that number of groups and others."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.segments.merging import Border, Group, border, labels_of, merged
from fastsom.analysis.segments.points import Points
from fastsom.model.map import Map
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.training.batch import train

#: The units that have points are the *atoms*. More than so many are first gathered into as many.
_MAX_ATOMS = 400
# Fewer points than this are no group.
_FEWEST_POINTS = 5
# Nor is a smaller share of many, which the tail of any cloud would give.
_SMALLEST_SHARE = 0.0003
# Of two borders, the one between larger groups counts for more.
_SIZE_POWER = 0.4
# Borders have settled after so many rounds.
_REFINEMENTS = 4
# The evidence is given for so many numbers of segments to either side.
_RIVALS = 2
# Halving a group converges well before so many steps.
_KMEANS_STEPS = 30
# Without any valley, a lopsided cloud is still two groups. Fewer points cannot show that.
_LOPSIDED_POINTS = 100
# A lopsided cloud has this skew, beyond chance.
_SKEW = 0.15
# The skew must lie along a main direction, with so many times the mean feature's variance.
_MAIN = 2.5


class Evidence(NamedTuple):
    """What speaks for one number of segments.

    Attributes
    ----------
    n_segments : int
    z, depth : float
        Of the weakest border: how sure its valley is, and the density there as a share of the lower
        peak's. A valley counts from a z of 2.3 on, if its depth is 0.5 or less.
    explained_variance : float
        Of the segments' means.
    """

    n_segments: int
    z: float
    depth: float
    explained_variance: float


class Partition(NamedTuple):
    """`merges` has a row (segment, segment, loss) for each step toward one segment."""

    unit_labels: Indices
    evidence: tuple[Evidence, ...]
    merges: Floats


def partition(points: Points, prototypes: Array, n_groups: int | None) -> Partition:
    """Group the units, whose `prototypes` are given as points, largest group first."""
    units, atoms, unit_atoms = _atoms(points, n_groups or 1)
    if n_groups and n_groups > len(atoms):
        raise ValueError(f"only {len(atoms)} units have rows, too few for {n_groups} segments")
    count = len(points.units)
    smallest = max(min(_FEWEST_POINTS, count // 3), round(_SMALLEST_SHARE * count), 2)
    smallest = 1 if n_groups and count <= 4 * _FEWEST_POINTS else smallest
    natural = merged(atoms, smallest)
    natural = _refined(natural, atoms, smallest)
    levels = {len(natural): natural}
    halve = cache(partial(_halves, atoms))  # most groups stay as they are from split to split

    def split(groups: list[Group]) -> list[Group] | None:
        is_due = len(groups) < (n_groups or 0)
        finer = _split(groups, atoms, [halve(group, smallest) for group in groups])
        if finer is None and is_due:
            return _split(groups, atoms, [halve(group, 1) for group in groups])
        return finer

    finer = split(natural)
    if n_groups is None:
        n_groups = 2 if len(natural) == 1 and finer and _is_lopsided(*finer) else len(natural)
    while finer and len(finer) <= n_groups + _RIVALS:
        levels[len(finer)] = finer
        finer = split(finer)
    borders = _Borders()
    for count in range(len(natural), max(n_groups - _RIVALS, 1), -1):
        levels[count - 1] = borders.coarser(levels[count])

    shares = np.bincount(unit_atoms, points.shares[units])
    groups = sorted(levels[n_groups], key=lambda g: (-shares[g.atoms].sum().round(9), min(g.atoms)))
    labels = labels_of(groups, len(atoms))
    nearest = Map(np.array([atom.mean for atom in atoms]), len(atoms)).bmus(prototypes)
    unit_labels = labels[nearest]
    unit_labels[units] = labels[unit_atoms]
    rivals = [levels[count] for count in sorted(levels) if abs(count - n_groups) <= _RIVALS]
    return Partition(unit_labels, tuple(map(borders.evidence, rivals)), borders.tree(groups))


def _atoms(points: Points, at_least: int) -> tuple[Indices, list[Group], Indices]:
    """Return the units that have points, the atoms, and the atom of each of those units."""
    units, places, counts = np.unique(points.units, return_inverse=True, return_counts=True)
    unit_atoms = np.arange(len(units))
    if len(units) > max(_MAX_ATOMS, 4 * at_least):
        means = (
            np.add.reduceat(points.values[places.argsort(kind="stable")], counts.cumsum() - counts)
            / counts[:, None]
        )
        side = int(np.sqrt(max(_MAX_ATOMS, 4 * at_least)))
        unit_atoms = np.unique(train(means, (side, side), 10, 0).bmus(means), return_inverse=True)[
            1
        ]
    owners = unit_atoms[places]
    parts = np.split(
        points.values[owners.argsort(kind="stable")], np.bincount(owners).cumsum()[:-1]
    )
    return units, [Group.of([atom], part) for atom, part in enumerate(parts)], unit_atoms


def _gathered(atoms: list[Group], members: Array) -> Group:
    return Group.of(members.tolist(), np.concatenate([atoms[atom].points for atom in members]))


def _near_pairs(groups: list[Group]) -> list[tuple[int, int]]:
    means = np.array([group.mean for group in groups])
    near = np.argsort(((means[:, None] - means) ** 2).sum(axis=2), axis=1, kind="stable")[:, :4]
    return sorted(
        {(min(i, j), max(i, j)) for i, some in enumerate(near.tolist()) for j in some if i != j}
    )


def _refined(groups: list[Group], atoms: list[Group], smallest: int) -> list[Group]:
    """Move the atoms that lie beyond the valley between two groups, then merge what has none."""
    means = np.array([atom.mean for atom in atoms])
    for _ in range(_REFINEMENTS):
        before = list(groups)
        for i, j in _near_pairs(groups):
            found = border(groups[i], groups[j])
            members = np.array(groups[i].atoms + groups[j].atoms)
            is_second = np.einsum("af,f->a", means[members], found.line) > found.middle
            has_moved = (is_second != (np.arange(len(members)) >= len(groups[i].atoms))).any()
            if has_moved and 0 < is_second.sum() < len(members):
                groups[i], groups[j] = (
                    _gathered(atoms, members[side]) for side in (~is_second, is_second)
                )
        if groups == before:
            break
        groups = merged(groups, smallest)
    return groups


def _split(
    groups: list[Group], atoms: list[Group], halves: list[tuple[float, Array]]
) -> list[Group] | None:
    """Halve the group that gains most from it."""
    best = max(range(len(groups)), key=lambda i: halves[i][0])
    if halves[best][0] < 0:
        return None
    members = np.array(groups[best].atoms)
    is_second = halves[best][1]
    parts = [_gathered(atoms, members[side]) for side in (~is_second, is_second)]
    return [*groups[:best], *groups[best + 1 :], *parts]


def _halves(atoms: list[Group], group: Group, smallest: int) -> tuple[float, Array]:
    """Return the gain of halving a group by k-means on its atoms, and each atom's side."""
    means = np.array([atoms[atom].mean for atom in group.atoms]) - group.mean
    sizes = np.array([len(atoms[atom]) for atom in group.atoms], float)
    line = np.linalg.eigh(group.scatter)[1][:, -1]
    sides = np.zeros(len(sizes), bool)
    gain = -1.0
    if len(sizes) == 1:
        return gain, sides
    for _ in range(_KMEANS_STEPS):
        along = np.einsum("af,f->a", means, line)
        order = along.argsort(kind="stable")
        counts = sizes[order].cumsum()[:-1]
        sums = ((along - np.average(along, weights=sizes)) * sizes)[order].cumsum()[:-1]
        rest = sizes.sum() - counts
        gains = np.where(
            np.minimum(counts, rest) >= smallest, sums**2 * sizes.sum() / (counts * rest), -1
        )
        new = np.isin(np.arange(len(sizes)), order[gains.argmax() + 1 :])
        if (gains.max() <= gain * (1 + 1e-9) and gain >= 0) or gains.max() < 0:
            break
        gain = float(gains.max())
        sides = new
        line = np.average(means[new], 0, sizes[new]) - np.average(means[~new], 0, sizes[~new])
        line /= np.linalg.norm(line) or 1
    return gain, sides


def _is_lopsided(first: Group, second: Group) -> bool:
    """Tell whether one cloud is a dense group with a loose one beside it, in several features."""
    both, gap = first + second, second.mean - first.mean
    along = np.einsum("rf,f->r", both.points - both.mean, gap)
    low, middle, high = np.quantile(along, [0.1, 0.5, 0.9])
    skew = abs(high + low - 2 * middle) / (high - low or 1)
    is_main = along.var() > _MAIN * (gap @ gap) * both.scatter.trace() / len(
        both
    ) / np.count_nonzero(both.scatter.diagonal())
    return bool(len(both) >= _LOPSIDED_POINTS and is_main and skew > _SKEW + len(both) ** -0.5)


class _Borders:
    """The borders between groups, each measured once."""

    def __init__(self) -> None:
        self._known: dict[tuple[Group, Group], Border] = {}

    def _weakest(self, groups: list[Group]) -> tuple[Border, int, int]:
        pairs = _near_pairs(groups)
        for i, j in pairs:
            if (groups[i], groups[j]) not in self._known:
                self._known[groups[i], groups[j]] = border(groups[i], groups[j])
        found = [(self._known[groups[i], groups[j]], i, j) for i, j in pairs]

        def strength(each: tuple[Border, int, int]) -> tuple[bool, float]:
            sizes = len(groups[each[1]]), len(groups[each[2]])
            return each[0].parts(), each[0].distance * (
                sizes[0] * sizes[1] / sum(sizes)
            ) ** _SIZE_POWER

        return min(found, key=strength)

    def coarser(self, groups: list[Group]) -> list[Group]:
        """Merge the two groups that lie closest, for their spread."""
        _, i, j = self._weakest(groups)
        return [*groups[:i], groups[i] + groups[j], *groups[i + 1 : j], *groups[j + 1 :]]

    def evidence(self, groups: list[Group]) -> Evidence:
        """Sum up one partition."""
        if len(groups) == 1:
            return Evidence(1, np.nan, np.nan, 0.0)
        means = np.array([g.mean for g in groups])
        sizes = np.array([len(g) for g in groups])
        between = float(((means - np.average(means, 0, sizes)) ** 2).sum(axis=1) @ sizes)
        within = sum(float(g.scatter.trace()) for g in groups)
        weakest = self._weakest(groups)[0]
        return Evidence(len(groups), weakest.z, weakest.depth, between / ((between + within) or 1))

    def tree(self, groups: list[Group]) -> Floats:
        """List the merges down to one group. A merged group goes by its lower number."""
        numbers = list(range(len(groups)))
        merges = []
        explained = self.evidence(groups).explained_variance
        while len(groups) > 1:
            _, i, j = self._weakest(groups)
            groups = self.coarser(groups)
            lost = explained - self.evidence(groups).explained_variance
            merges.append((numbers[i], numbers.pop(j), lost))
        return np.array(merges, float).reshape(-1, 3)
