"""Train maps on a sample, and judge them on rows that were held out."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastsom.analysis.sample import Sample
from fastsom.analysis.tuning.result import StartKind, Trial
from fastsom.analysis.tuning.unfolding import Unfolding
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.quality.assessment import assess
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.training.batch import fit
from fastsom.training.pool import SMALL
from fastsom.training.problem import Problem

# One part in so many is held out at a time.
_PARTS = 4
# A small table has each part held out in turn, until so many rows have judged the maps.
_LEAST_JUDGED = 400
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


class _Split:
    """Rows to train on, and others to judge by. Copies of a row are all on one side."""

    def __init__(self, problem: Problem, sample: Sample, is_held: Array, seed: int) -> None:
        self._problem = problem
        self._sample = sample
        self._seed = seed
        self._kept = np.flatnonzero(~is_held)
        # A table of very few rows is judged on all of them.
        self.held = self._part(
            np.flatnonzero(is_held)[:_MOST_JUDGED] if is_held.any() else self._kept
        )
        self.unfolding = Unfolding(self._to_train(0), seed)

    def trained(self, grid: Grid, radius: float, start: StartKind) -> Map:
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

    def errors(self, som: Map) -> tuple[float, float, float]:
        """Return the three measures of a trial."""
        summary = assess(som, self.held, self._problem.threads).summary
        return summary.map_error, summary.quantization_error, summary.topographic_error

    def _to_train(self, n_units: int) -> Problem:
        count = max(_ROWS_PER_UNIT * n_units, _LEAST_TRAINED)
        return replace(self._problem, table=self._part(self._kept[:count]))

    def _part(self, rows: Indices) -> Table:
        copies = self._sample.copies[rows]
        return replace(
            self._sample.table.subset(rows), weights=None if (copies == 1).all() else copies
        )


class Trials:
    """The maps tried so far for a problem. Each advances `ticks`."""

    def __init__(self, problem: Problem, seed: int, ticks: Iterator[int]) -> None:
        self._threads = problem.threads
        self._ticks = ticks
        sample = Sample.of(problem.table, problem.threads)
        n_rows = sample.table.n_rows
        parts = np.random.default_rng(seed).permutation(n_rows) % _PARTS
        n_splits = min(math.ceil(_LEAST_JUDGED * _PARTS / n_rows), _PARTS)
        masks = [parts == part for part in range(n_splits)]
        if n_rows < 2 * _PARTS:
            masks = [np.zeros(n_rows, bool)]
        self._splits = [_Split(problem, sample, is_held, seed) for is_held in masks]
        self.unfolding = self._splits[0].unfolding
        self.all: list[Trial] = []
        self._maps: dict[Trial, Map] = {}

    def run(self, stage: str, grid: Grid, radius: float, start: StartKind) -> Trial:
        """Try one map, unless it has been tried."""
        for trial in self.all:
            if (trial.grid, trial.radius, trial.start) == (grid, radius, start):
                return trial
        maps = [split.trained(grid, radius, start) for split in self._splits]
        return self._judged(stage, start, maps)

    def judge(self, stage: str, som: Map) -> Trial:
        """Enter a map that is already trained."""
        return self._judged(stage, StartKind.PCA, [som] * len(self._splits))

    def _judged(self, stage: str, start: StartKind, maps: list[Map]) -> Trial:
        next(self._ticks, None)
        errors = np.mean(list(map(_Split.errors, self._splits, maps)), axis=0).tolist()
        trial = Trial(stage, maps[0].grid, maps[0].radius, start, *errors)
        self.all.append(trial)
        self._maps[trial] = maps[0]
        return trial

    def map_of(self, trial: Trial) -> Map:
        """Return a map that a trial trained."""
        return self._maps[trial]

    def agreement(self, trials: list[Trial]) -> float:
        """Correlate the grid distances that some maps put between pairs of held-out rows."""
        maps = list(map(self.map_of, trials))
        rows = prototypes_of(maps[0]).metric.rows(self._splits[0].held)
        winners = np.array([searcher_of(som, self._threads).winners(rows) for som in maps])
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
