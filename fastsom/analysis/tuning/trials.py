"""Train maps on a sample, and judge them on rows that were held out."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fastsom.analysis.tuning.result import Trial
from fastsom.analysis.tuning.unfolding import Unfolding
from fastsom.data.sampling import RowSampler
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.quality.assessment import assess
from fastsom.runtime.arrays import NO_UNIT, Indices, spread_indices
from fastsom.training.batch import fit
from fastsom.training.pool import SMALL
from fastsom.training.problem import Problem

_HELD_OUT, _EPOCHS, _ROWS_PER_UNIT, _FEWEST_ROWS, _MOST_JUDGED = 0.25, 10, 12, 2400, 2000
# An unfolded start is already in order, and a large radius would draw its layers together.
_UNFOLDED_RADIUS = 1 / 16
_PAIRS = 2000


class Trials:
    """The maps tried so far. `options` go to `train`."""

    def __init__(
        self,
        problem: Problem,
        most_units: int,
        seed: int,
        ticks: Iterator[int],
    ) -> None:
        self._seed = seed
        self._ticks = ticks
        count = max(_ROWS_PER_UNIT * most_units, _FEWEST_ROWS) + _MOST_JUDGED
        rows, repeats = np.unique(RowSampler(problem.table).draw(count), return_counts=True)
        self._problem = problem
        self._sample = problem.table.subset(rows)
        self._repeats = None if problem.table.weights is None else repeats.astype(float)
        order = np.random.default_rng(seed).permutation(len(rows))
        n_held = min(int(_HELD_OUT * len(rows)), _MOST_JUDGED)
        self._held = self._part(order[: n_held or None]).table
        self._kept = np.sort(order[n_held:])
        self.unfolding = Unfolding(self._training(0), seed)
        self.all: list[Trial] = []
        self.maps: dict[tuple[Any, ...], Map] = {}

    def _part(self, rows: Indices) -> Problem:
        rows = np.sort(rows)
        weights = None if self._repeats is None else self._repeats[rows]
        return replace(self._problem, table=replace(self._sample.subset(rows), weights=weights))

    def _training(self, n_units: int) -> Problem:
        count = max(_ROWS_PER_UNIT * n_units, _FEWEST_ROWS)
        return self._part(self._kept[spread_indices(len(self._kept), count)])

    def trained(
        self, problem: Problem, grid: Grid, radius: float, start: str, epochs: int | None
    ) -> Map:
        """Train a map from "pca", "geodesic", or "random" with a number."""
        options: dict[str, Any] = {"seed": self._seed + int(start.partition(" ")[2] or 0)}
        if start == "geodesic":
            first = max(
                _UNFOLDED_RADIUS * max(grid.shape) / (4 if len(grid.shape) == 1 else 1),
                1.2 * radius,
            )
            options |= {"init": self.unfolding.start(grid, radius), "start_radius": first}
        elif start != "pca":
            options["init"] = "sample"
        return fit(problem, grid, epochs, radius, **options)

    def run(self, stage: str, grid: Grid, radius: float, start: str) -> Trial:
        """Try one map, unless it has been tried."""
        for trial in self.all:
            if trial[1:4] == (grid, radius, start):
                return trial
        next(self._ticks, None)
        rows = self._training(grid.n_units)
        som = self.trained(
            rows, grid, radius, start, None if rows.table.n_rows > SMALL else _EPOCHS
        )
        self.maps[grid, radius, start] = som
        found = assess(som, self._held, self._problem.threads).summary
        errors = found.map_error, found.quantization_error, found.topographic_error
        self.all.append(Trial(stage, grid, radius, start, *errors))
        return self.all[-1]

    def error(self, som: Map) -> float:
        """Return the map error on the whole sample."""
        table = replace(self._sample, weights=self._repeats)
        return assess(som, table, self._problem.threads).summary.map_error

    def agreement(self, trials: list[Trial]) -> float:
        """Correlate the grid distances that some maps put between pairs of held-out rows."""
        maps, threads = [self.maps[trial[1:4]] for trial in trials], self._problem.threads
        winners = np.array(
            [
                searcher_of(som, threads).winners(prototypes_of(som).metric.rows(self._held))
                for som in maps
            ]
        )
        winners = winners[:, winners[0] != NO_UNIT]
        pairs = np.random.default_rng(0).integers(winners.shape[1], size=(2, _PAIRS))
        apart = [
            np.sqrt(som.grid.squared_distances(*own[pairs]))
            for som, own in zip(maps, winners, strict=True)
        ]
        scores = [(each - each.mean()) / each.std() if each.std() else each + 1 for each in apart]
        return float(np.mean([np.mean(a * b) for a, b in itertools.combinations(scores, 2)]))
