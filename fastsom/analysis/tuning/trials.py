"""Train maps on a sample, and judge them on rows that were held out."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastsom.analysis.tuning.result import StartKind, Trial
from fastsom.analysis.tuning.unfolding import Unfolding
from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.quality.assessment import assess
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, spread_indices
from fastsom.training.batch import fit
from fastsom.training.pool import SMALL
from fastsom.training.problem import Problem

# The share of the sample that is held out to judge the maps.
_HELD_OUT = 0.25
# More rows than this would no longer change which map wins.
_MOST_JUDGED = 2000
# With so many rows for each unit, trials rank the maps as all rows would.
_ROWS_PER_UNIT = 12
# A small map still trains on so many rows, which its unfolding needs.
_LEAST_TRAINED = 2400
# Half of the usual epochs rank them as well.
_EPOCHS = 10
# An unfolded start is already in order, and a large radius would draw its layers together. So it
# starts at this share of its longest side.
_UNFOLDED_RADIUS = 1 / 16
# A line has all its units on one side, and so needs a smaller share.
_UNFOLDED_LINE_RADIUS = 1 / 64
# It needs a little room to settle, so that is at least this multiple of the final radius.
_LEAST_START = 1.2
# So many pairs of rows give a correlation to two digits.
_PAIRS = 2000


class Trials:
    """The maps tried so far for a problem. Each advances `ticks`."""

    def __init__(self, problem: Problem, most_units: int, seed: int, ticks: Iterator[int]) -> None:
        self._problem = problem
        self._seed = seed
        self._ticks = ticks

        count = max(_ROWS_PER_UNIT * most_units, _LEAST_TRAINED) + _MOST_JUDGED
        rows, repeats = np.unique(RowSampler(problem.table).draw(count), return_counts=True)
        self._sample = problem.table.subset(rows)
        self._repeats = None if problem.table.weights is None else repeats.astype(float)
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        n_held = min(int(_HELD_OUT * len(rows)), _MOST_JUDGED)
        # A table of three rows or fewer is judged on all of them.
        self._held = self._part(shuffled[:n_held] if n_held else shuffled)
        self._kept = np.sort(shuffled[n_held:])

        self.unfolding = Unfolding(self._to_train(0), seed)
        self.all: list[Trial] = []
        self._maps: dict[Trial, Map] = {}

    def run(self, stage: str, grid: Grid, radius: float, start: StartKind) -> Trial:
        """Try one map, unless it has been tried."""
        for trial in self.all:
            if (trial.grid, trial.radius, trial.start) == (grid, radius, start):
                return trial
        next(self._ticks, None)
        som = self._trained(grid, radius, start)
        summary = assess(som, self._held, self._problem.threads).summary
        errors = summary.map_error, summary.quantization_error, summary.topographic_error
        trial = Trial(stage, grid, radius, start, *errors)
        self.all.append(trial)
        self._maps[trial] = som
        return trial

    def map_of(self, trial: Trial) -> Map:
        """Return the map that a trial trained."""
        return self._maps[trial]

    def _trained(self, grid: Grid, radius: float, start: StartKind) -> Map:
        problem = self._to_train(grid.n_units)
        epochs = None if problem.table.n_rows > SMALL else _EPOCHS
        if start is StartKind.PCA:
            return fit(problem, grid, epochs, radius)
        if start is StartKind.RANDOM:
            # With the seed of the unfolding, it would start from the same rows as that.
            return fit(problem, grid, epochs, radius, init="sample", seed=self._seed + 1)
        share = _UNFOLDED_LINE_RADIUS if len(grid.shape) == 1 else _UNFOLDED_RADIUS
        first = max(share * max(grid.shape), _LEAST_START * radius)
        init = self.unfolding.start(grid, radius)
        return fit(problem, grid, epochs, radius, start_radius=first, init=init)

    def _to_train(self, n_units: int) -> Problem:
        count = max(_ROWS_PER_UNIT * n_units, _LEAST_TRAINED)
        rows = self._kept[spread_indices(len(self._kept), count)]
        return replace(self._problem, table=self._part(rows))

    def _part(self, rows: Indices) -> Table:
        rows = np.sort(rows)
        weights = None if self._repeats is None else self._repeats[rows]
        return replace(self._sample.subset(rows), weights=weights)

    def error(self, som: Map) -> float:
        """Return the map error on the whole sample."""
        table = replace(self._sample, weights=self._repeats)
        return assess(som, table, self._problem.threads).summary.map_error

    def agreement(self, trials: list[Trial]) -> float:
        """Correlate the grid distances that some maps put between pairs of held-out rows."""
        maps = list(map(self.map_of, trials))
        rows = prototypes_of(maps[0]).metric.rows(self._held)
        winners = np.array([searcher_of(som, self._problem.threads).winners(rows) for som in maps])
        winners = winners[:, winners[0] != NO_UNIT]
        pairs = np.random.default_rng(0).integers(winners.shape[1], size=(2, _PAIRS))
        scores = [
            _standardized(np.sqrt(som.grid.squared_distances(*own[pairs])))
            for som, own in zip(maps, winners, strict=True)
        ]
        return float(np.mean([np.mean(a * b) for a, b in itertools.combinations(scores, 2)]))


def _standardized(distances: Floats) -> Floats:
    """Return z-scores. Maps that put all rows in one place get ones, and so agree fully."""
    if not distances.std():
        return np.ones(len(distances))
    return np.asarray((distances - distances.mean()) / distances.std())
