"""Choose the cheapest screen for a codebook and a table.

How much a screen rules out depends on both, so each promising one is tried on a few rows, and the
work that the kernels count goes into `fastsom.search.costs`. Nothing is tried unless the whole
attempt would cost a small part of the dense search. The choice never changes a result.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastsom.data.table import Table
from fastsom.kernels.tile import CHUNK, PANEL, WIDTH
from fastsom.runtime.arrays import Array, Floats, Indices, padded, spread_indices
from fastsom.runtime.pool import MAX_TASK_CYCLES
from fastsom.search import costs, screens
from fastsom.search.block import BlockSearch, InvalidValueError, Work
from fastsom.search.direct import AbsoluteSearch, DirectSearch
from fastsom.search.frame import frame_codebook
from fastsom.search.prototypes import Prototypes
from fastsom.search.screens import Layout, Screen
from fastsom.search.subspace import Subspace, leading_subspace

# Prototypes move little from epoch to epoch, so a choice serves so many later ones.
_USES = 3
# An epoch with this many times the rows repays a contest of its own.
_OUTGROWN = 3
# A choice that has come to cost this share more is made anew.
_STALE = 0.2
# Enough rows to count a screen's work, and few enough to cost nothing.
_PROBE_ROWS = 64
# The ranks of projections that are tried, each a multiple of what the kernels load at once.
_RANKS = (64, 48, 32, 24, 16, 8, 4)
#: The part of the dense search's time that may go into plans that might not pay.
_BUDGET = 0.07
#: Another screen must promise this share of the dense cost or less, since the model is rough.
_WORTH_SWITCHING = 0.9
# A block of so many embedded values stays in a core's cache.
_BLOCK_VALUES = 2**19
# Sorted rows should fill so many tiles per group, so that most tiles lie within one group.
_TILES_PER_GROUP = 16
# Beyond this size, the cache misses of a block cost more than its compact tiles save.
_MAX_BLOCK_VALUES = 2**21
# A block of the direct search takes about a millisecond, which keeps its distances in cache.
_DIRECT_BLOCK_CYCLES = 2e6


@dataclass(frozen=True)
class Plan:
    """The search for complete rows, and what it is expected to cost."""

    search: BlockSearch | DirectSearch
    cycles_per_row: float
    gap_search: BlockSearch | None = None

    @property
    def block_rows(self) -> int:
        """The most rows that should be searched at once."""
        if isinstance(self.search, DirectSearch):
            return max(int(_DIRECT_BLOCK_CYCLES / self.cycles_per_row), WIDTH)
        return _block_rows(self.search.width, len(self.search.screen.groups.vectors))

    def suits(self, n_rows: int) -> bool:
        """Tell whether so many rows make one short task."""
        return n_rows * self.cycles_per_row < MAX_TASK_CYCLES


class _Choice(NamedTuple):
    """What makes a screen, apart from the codebook."""

    layout: Layout
    basis: Floats | None
    int16: bool
    measuring: float  #: the cycles per row that it left to float64


@dataclass
class LastPlan:
    """What one epoch's contest leaves for the next few. Any groups and directions stay valid."""

    searches_ahead: int = 0
    choice: _Choice | None = None
    cycles_per_row: float = 0
    n_rows: int = 0
    uses_left: int = 0

    def serves(self, n_rows: int) -> bool:
        """Tell whether the choice is still fresh, and was made for about so many rows."""
        return self.uses_left > 0 and n_rows < _OUTGROWN * self.n_rows


def _probe_rows(table: Table) -> Array:
    return table.read(spread_indices(table.n_rows, _PROBE_ROWS))


def _block_rows(width: int, n_groups: int) -> int:
    """Return few enough rows to stay in cache, or else enough to sort into compact tiles."""
    sorted_rows = min(n_groups * WIDTH * _TILES_PER_GROUP, _MAX_BLOCK_VALUES // width)
    return max(_BLOCK_VALUES // (width + 8), sorted_rows, WIDTH)


class Planner:
    """Plans searches for the k nearest of some prototypes, and keeps what plans can share."""

    def __init__(self, prototypes: Prototypes, k: int, threads: int) -> None:
        self.prototypes = prototypes
        self.k = k
        self.n_features = prototypes.codebook.shape[1]
        if prototypes.can_be_screened:
            self.framed = frame_codebook(prototypes, threads)

    @cached_property
    def units(self) -> Indices:
        """The units that can be among the k nearest."""
        return self.framed.contenders(self.k)

    @cached_property
    def layout(self) -> Layout:
        """Their places, without groups."""
        return Layout.in_order(self.units)

    @cached_property
    def dense_cost(self) -> float:
        """The cycles per row of the dense plan."""
        return costs.embed(self.n_features) + costs.scan(len(self.units), self.n_features)

    @cached_property
    def direct(self) -> Plan:
        """The plan for a metric that is no sum of squares, or a codebook with holes."""
        cycles = costs.direct(len(self.prototypes.codebook), self.n_features)
        if self.prototypes.holes is None:
            return Plan(AbsoluteSearch(self.prototypes), cycles / 3)
        return Plan(DirectSearch(self.prototypes), cycles)

    @cached_property
    def dense(self) -> Plan:
        """The plan that scores every unit from every feature in float32."""
        screen = screens.full_screen(self.framed, self.layout)
        return Plan(BlockSearch(screen, self.k), self.dense_cost)

    @cached_property
    def gap_search(self) -> BlockSearch:
        """The dense search for rows with missing values."""
        return BlockSearch(screens.gap_screen(self.framed, self.layout), self.k)

    def plan(self, table: Table, threads: int, last: LastPlan | None = None) -> Plan:
        """Return the plan that promises to be fastest on this table."""
        if not self.prototypes.can_be_screened:
            return self.direct
        last = last or LastPlan()
        if last.serves(table.n_rows) and len(self.units) == len(self.prototypes.codebook):
            plan = self._as_before(last, table, threads)
            if plan is not None:
                return plan
        searches = 1 + min(last.searches_ahead, _USES)
        budget = _BUDGET * table.n_rows * searches * self.dense_cost / threads
        if budget < costs.probe(len(self.units), self.n_features, _PROBE_ROWS):
            return self.dense
        contest = _Contest(self, table, threads, budget)
        plan = contest.winner()
        is_reusable = plan.gap_search is None and len(self.units) == len(self.prototypes.codebook)
        last.choice = contest.choice
        last.cycles_per_row = plan.cycles_per_row
        last.n_rows = table.n_rows
        last.uses_left = _USES if is_reusable else 0
        return plan

    def _as_before(self, last: LastPlan, table: Table, threads: int) -> Plan | None:
        """Return the last choice, unless it now leaves too much to measure."""
        last.uses_left -= 1
        if last.choice is None:
            return self.dense
        layout, basis, int16, measuring = last.choice
        if basis is None:
            screen = screens.full_screen(self.framed, layout, int16=int16)
        else:
            subspace = Subspace.along(self.framed, basis, threads)
            screen = screens.projected_screen(self.framed, layout, subspace, basis.shape[1])
        search = BlockSearch(screen, self.k)
        sample = _probe_rows(table)
        work = search(sample, np.empty((len(sample), self.k), np.intp), None)
        rise = costs.measure(work.measured / len(sample), self.n_features) - measuring
        return Plan(search, last.cycles_per_row) if rise < _STALE * last.cycles_per_row else None


class _Contest:
    """The screens tried so far for one table, and the best of them."""

    def __init__(self, planner: Planner, table: Table, threads: int, budget: float) -> None:
        self.planner = planner
        self.threads = threads
        self.budget = budget
        self.n_units = len(planner.units)
        self.n_features = planner.n_features
        self.thread_rows = table.n_rows / threads
        self.sample: Array = _probe_rows(table)
        self.best: Screen | None = None
        self.choice: _Choice | None = None
        self.best_cost = planner.dense_cost * _WORTH_SWITCHING

    def winner(self) -> Plan:
        gap_share = np.isnan(self.sample).any(axis=1).mean()
        self.budget *= 1 - gap_share
        floor = costs.embed(self.n_features)
        int16_cost = floor + costs.scan(self.n_units, self.n_features, int16=True)
        # int16 pays most surely, so its probe is set aside first. It gains least, so it runs last.
        try_int16 = self.n_features <= screens.MAX_INT16_DEPTH and int16_cost < self.best_cost
        try_int16 = try_int16 and self._afford_probe(self.n_features)
        subspace = self._subspace()
        layout = self._groups(subspace)
        if subspace is not None:
            self._try_ranks(subspace, layout or self.planner.layout)
        if layout is not None:
            least = floor + self._grouped_cost(layout, self.n_features, wanted=0)
            if least < self.best_cost and self._afford_probe(self.n_features):
                self._consider(screens.full_screen(self.planner.framed, layout), floor, layout)
        if try_int16 and int16_cost < self.best_cost:
            screen = screens.full_screen(self.planner.framed, self.planner.layout, int16=True)
            self._consider(screen, floor)

        if self.best is None:
            search, cost = self.planner.dense.search, self.planner.dense_cost
        else:
            search = BlockSearch(self.best, self.planner.k)
            cost = self.best_cost
        if not gap_share:
            return Plan(search, cost)
        return Plan(search, cost + 2 * gap_share * self.planner.dense_cost, self._gap_search())

    def _afford(self, cycles: float, reserve: float = 0) -> bool:
        """Spend from the budget, if that leaves a `reserve` for the steps that must follow."""
        if cycles + reserve > self.budget:
            return False
        self.budget -= cycles
        return True

    def _afford_probe(self, depth: int) -> bool:
        return self._afford(costs.probe(self.n_units, depth, _PROBE_ROWS))

    def _subspace(self) -> Subspace | None:
        if self.n_features > screens.MAX_PROJECTED_FEATURES:
            return None
        for rank in _RANKS:
            if rank > min(self.n_features // 2, self.n_units // 4):
                continue
            least = costs.embed(self.n_features, rank) + costs.scan(self.n_units, rank + 1)
            cycles = costs.subspace(self.n_units, self.n_features, rank)
            if least < self.best_cost and self._afford(cycles, reserve=cycles):
                return leading_subspace(self.planner.framed, rank, self.threads)
        return None

    def _groups(self, subspace: Subspace | None) -> Layout | None:
        size = PANEL * max(round(math.sqrt(self.n_units) / 8), 2)
        points = self.planner.framed.points
        if subspace is not None:
            points = padded(subspace.coordinates, (1, CHUNK))
        cycles = costs.grouping(self.n_units, points.shape[1])
        if self.n_units < 4 * size or not self._afford(cycles, reserve=cycles):
            return None
        return Layout.in_groups(self.planner.units, points, size)

    def _try_ranks(self, subspace: Subspace, layout: Layout) -> None:
        """Lower the rank until the distances left to measure cost more than it saves."""
        previous = math.inf
        for rank in _RANKS:
            if rank > subspace.basis.shape[1]:
                continue
            if not self._afford_probe(rank):
                return
            screen = screens.projected_screen(self.planner.framed, layout, subspace, rank)
            floor = costs.embed(self.n_features, rank)
            cost, measuring = self._consider(screen, floor, layout, subspace.basis[:, :rank])
            if cost > previous * 1.1 or measuring > min(cost / 2, self.best_cost):
                return
            previous = min(cost, previous)

    def _grouped_cost(self, layout: Layout, depth: int, wanted: float) -> float:
        n_places = len(layout.units)
        n_groups = len(layout.starts) - 1
        block_rows = min(self.thread_rows / 4, _block_rows(depth, n_groups))
        return costs.grouped_scan(n_places, n_groups, depth, wanted, block_rows)

    def _probe(self, screen: Screen) -> Work:
        units = np.empty((len(self.sample), self.planner.k), np.intp)
        return BlockSearch(screen, self.planner.k)(self.sample, units, None)

    def _consider(
        self,
        screen: Screen,
        floor: float,
        layout: Layout | None = None,
        basis: Floats | None = None,
    ) -> tuple[float, float]:
        """Try a screen, with and without its groups. Return its cost, and that of measuring."""
        work = self._probe(screen)
        if not work.n_rows:
            return math.inf, math.inf
        panels = screen.panels
        # The k distances that every screen needs for k > 1 are left out, as from the dense cost.
        extra = work.measured / work.n_rows - (self.planner.k if self.planner.k > 1 else 0)
        measuring = costs.measure(extra, self.n_features)
        scanning = costs.scan(len(panels.units), panels.depth, int16=panels.pairs.size > 0)
        if layout is not None and layout.is_grouped:
            grouped = self._grouped_cost(layout, panels.depth, work.wanted / work.n_rows)
            if grouped < scanning:
                scanning = grouped
            else:
                screen = screen.without_groups()
                layout = None
        cost = floor + scanning + measuring
        self.budget -= measuring * work.n_rows
        if cost < self.best_cost:
            # The budget shrinks with the search, and a part of what was just saved may be risked.
            saved = (self.best_cost - cost) * self.thread_rows
            self.budget = min(self.budget + saved / 8, cost * self.thread_rows / 5)
            self.best = screen
            self.best_cost = cost
            self.choice = _Choice(
                layout or self.planner.layout, basis, panels.pairs.size > 0, measuring
            )
        return cost, measuring

    def _gap_search(self) -> BlockSearch | None:
        """Return the int16 search for rows with gaps, if that is cheaper."""
        depth = 2 * self.n_features
        saving = costs.scan(self.n_units, depth) - costs.scan(self.n_units, depth, int16=True)
        if saving <= 0 or depth > screens.MAX_INT16_DEPTH:
            return None
        screen = screens.gap_screen(self.planner.framed, self.planner.layout, int16=True)
        try:
            work = self._probe(screen)
        except InvalidValueError:  # the pass itself will say where
            return None
        extra = work.measured / max(work.n_rows, 1) - (self.planner.k if self.planner.k > 1 else 0)
        cheaper = costs.measure(extra, self.n_features) < saving / 2
        return BlockSearch(screen, self.planner.k) if cheaper else None
