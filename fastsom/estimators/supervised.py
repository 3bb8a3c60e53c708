"""Predict from a map: each unit answers with the targets of the samples in its neighbourhood."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from fastsom.analysis import units
from fastsom.data import checks
from fastsom.data.cells import NO_LEVEL, classes
from fastsom.data.intake import streamed
from fastsom.data.labels import by_position
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Data, Source
from fastsom.estimators.base import MapEstimator
from fastsom.estimators.joint import shaped_by
from fastsom.geometry.neighborhoods import default_radius
from fastsom.geometry.smoothing import neighborhood_sums, stencils
from fastsom.kernels.smooth import SPAN
from fastsom.model.map import searcher_of, table_for
from fastsom.model.results import VOTERS, votes
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, padded
from fastsom.runtime.limits import require_memory
from fastsom.runtime.pool import thread_count
from fastsom.training.problem import Problem

# With a unit for so many rows, a map predicts as well as a vote among the nearest rows.
_ROWS_PER_UNIT = 1.5
# A larger map than this squared would be slow to train, and gains little.
_MOST_SIDE = 40
# A larger radius blurs the classes, and a smaller one follows single rows.
_RADIUS = 0.35


class _Predictor(MapEstimator):
    _answers: Floats
    _n_voters: int

    def _usual(self, problem: Problem) -> tuple[tuple[int, int], float | None]:
        n_rows = RowSampler(problem.table).size
        half = math.ceil(math.sqrt(n_rows / _ROWS_PER_UNIT) / 2)
        side = min(2 * half, _MOST_SIDE)  # a hex torus needs an even one
        return (side, side), _RADIUS * default_radius(problem.neighborhood)

    def _targets(self, source: Source, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = source.origin.paired(by_position(y), "y")
        if checks.is_dask(y) or not hasattr(y, "__len__"):
            y = np.asarray(y)
        check_consistent_length(range(source.n_rows), y)
        return y

    def _fit_map(self, source: Source, targets: Floats) -> Indices:
        strength = checks.non_negative(self.supervision, "supervision")
        if strength:  # the targets are set beside the rows, which must not copy a whole file
            problem = self._problem(streamed(source), self.columns)
            self.map_ = shaped_by(targets, strength, problem, self._train, self.init)
        else:
            self.map_ = self._train(self._problem(source, self.columns))
        # The units of so fine a map have a row or two each, so several answer together.
        is_fine = self.shape is None and isinstance(self.init, str)
        self._n_voters = min(VOTERS, self.map_.grid.n_units) if is_fine else 1
        return np.asarray(searcher_of(self.map_, self.n_jobs).winners(table_for(self.map_, source)))

    def _spread(self, sums: Floats, hits: Floats) -> Floats:
        """Return each unit's h-weighted mean target. The last row is for samples with no winner."""
        if not hits.sum():
            raise ValueError("y has no value for any row that counts")
        som = self.map_
        both = np.column_stack([sums, hits]) / hits.sum()
        answers = np.tile(both[:, :-1].sum(axis=0), (len(hits) + 1, 1))
        unanswered = np.ones(len(hits), bool)
        radius = som.radius
        neighborhood = som.neighborhood
        # Units that the map's own neighbourhood does not reach get a wider and wider Gaussian.
        for _ in range(som.grid.longest_side.bit_length() + 2):
            passes = stencils(som.grid, neighborhood, radius)
            smoothed = neighborhood_sums(padded(both, (1, SPAN)), passes, thread_count(self.n_jobs))
            weight = smoothed[:, sums.shape[1]]
            now = np.flatnonzero(unanswered & (weight > 1e-250))
            answers[now] = smoothed[now, : sums.shape[1]] / weight[now, None]
            unanswered[now] = False
            if not unanswered.any():
                break
            radius = max(2 * radius, 0.5)
            neighborhood = "gaussian"
        return np.asarray(answers)

    def score(self, X: Data, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the usual score, over the rows that have a target."""
        source = self._source(X, sample_weight)
        targets = np.asanyarray(self._targets(source, y))
        rows = (classes(targets.ravel(), "y")[1] != NO_LEVEL).reshape(len(targets), -1).all(axis=1)
        weights = None if source.weights is None else np.asarray(source.weights)[rows]
        measure = accuracy_score if is_classifier(self) else r2_score
        return float(
            measure(np.array(targets[rows].tolist()), self.predict(X)[rows], sample_weight=weights)
        )

    def _answer(self, X: Data) -> Floats:
        source = self._source(X)
        nearest = searcher_of(self.map_, self.n_jobs).nearest(
            table_for(self.map_, source), self._n_voters
        )
        voters, distances = np.asarray(nearest.units), np.asarray(nearest.distances)
        voters = np.where(voters == NO_UNIT, self.map_.grid.n_units, voters)
        shares = np.nan_to_num(votes(distances), nan=1 / self._n_voters)
        parts = zip(shares.T, voters.T, strict=True)
        return np.asarray(sum(share * self._answers[voter].T for share, voter in parts)).T


class SOMClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
    """Classify by the class shares around a sample's winner. The parameters are those of `SOM`.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]], ["low", "low", "high", "high"]
    >>> SOMClassifier((1, 4)).fit(X, y).predict([[7]])
    array(['high'], dtype='<U4')
    """

    score = _Predictor.score

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train a map on `X` and `y`, and count each unit's classes. A label may be missing."""
        with self._all_or_nothing():
            source = self._source(X, sample_weight, reset=True)
            labels = self._targets(source, y)
            if np.ndim(labels) != 1:
                labels = np.ma.array(column_or_1d(labels, warn=True), mask=np.ma.getmask(labels))
            distinct, codes = classes(labels, "y")
            if distinct.dtype.kind in "fO":
                plain = np.array(distinct.tolist())
                assert_all_finite(plain, input_name="y")
                check_classification_targets(plain.repeat(2))
            require_memory(
                8 * len(codes) * len(distinct), f"the targets of {len(distinct):,} classes"
            )
            targets = np.where(
                codes[:, None] == NO_LEVEL, np.nan, codes[:, None] == np.arange(len(distinct))
            )
            winners = self._fit_map(source, targets)
            counted = units.count_labels(
                self.map_.grid.n_units, winners, distinct, codes, source.weights
            )
            self.classes_, counts = counted
            self._answers = self._spread(counts, counts.sum(axis=1))
        return self

    def predict_proba(self, X: Data) -> Floats:
        """Return each class's share. A row with nothing observed gets the overall shares."""
        return self._answer(X)

    def predict(self, X: Data) -> Array:
        """Return the class with the largest share."""
        best = self._answer(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class SOMRegressor(RegressorMixin, _Predictor):  # type: ignore[misc]
    """Predict the mean target around a sample's winner. The parameters are those of `SOM`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    score = _Predictor.score

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train a map on `X` and `y`, and average the targets in each unit. Any may be missing."""
        with self._all_or_nothing():
            source = self._source(X, sample_weight, reset=True)
            targets = checks.finite_array(self._targets(source, y), "y", gaps=True)
            columns = np.ma.masked_invalid(targets.reshape(len(targets), -1))
            scaled = ((columns - columns.min(axis=0)) / np.ma.ptp(columns, axis=0)).filled(np.nan)
            winners = self._fit_map(source, scaled)
            threads = thread_count(self.n_jobs)
            stats = units.column_stats(
                self.map_.grid.n_units, winners, targets, source.weights, threads
            )
            sums = np.nan_to_num(stats.centroids) * stats.counts
            answers = np.hstack(list(map(self._spread, sums.T[..., None], stats.counts.T)))
            self._answers = answers.reshape(len(answers), *targets.shape[1:])
        return self

    def predict(self, X: Data) -> Floats:
        """Return the targets. A row with nothing observed gets their overall mean."""
        return self._answer(X)
