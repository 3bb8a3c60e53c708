"""Predict from a map: each unit answers with the targets of the samples in its neighbourhood."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from fastsom.analysis import units
from fastsom.estimators.base import MapEstimator
from fastsom.geometry.smoothing import neighborhood_sums, stencils
from fastsom.kernels.smooth import SPAN
from fastsom.runtime.arrays import Array, Floats, Indices, padded
from fastsom.runtime.pool import thread_count


class _Predictor(MapEstimator):
    def _fit_map(self, table: Any, y: Array) -> Indices:
        check_consistent_length(range(table.n_rows), y)
        self.map_ = self._train(table)
        return np.asarray(self.map_.bmus(table, n_jobs=self.n_jobs))

    def _targets(self, table: Any, y: Any, **options: bool) -> Any:
        return validate_data(clone(self), y=table.paired(y), multi_output=True, **options)

    def _spread(self, sums: Floats, hits: Floats) -> None:
        """Give each unit the h-weighted mean target. The last row is for samples with no winner."""
        som, both = self.map_, np.column_stack([sums, hits]) / hits.sum()
        answers = np.tile(both[:, :-1].sum(axis=0), (len(hits) + 1, 1))
        unanswered, radius, neighborhood = np.ones(len(hits), bool), som.radius, som.neighborhood
        # Units that the map's own neighbourhood does not reach get a wider and wider Gaussian.
        for _ in range(som.grid.longest_side.bit_length() + 2):
            passes = stencils(som.grid, neighborhood, radius)
            smoothed = neighborhood_sums(padded(both, (1, SPAN)), passes, thread_count(self.n_jobs))
            weight = smoothed[:, sums.shape[1]]
            now = np.flatnonzero(unanswered & (weight > 1e-250))
            answers[now], unanswered[now] = (
                smoothed[now, : sums.shape[1]] / weight[now, None],
                False,
            )
            if not unanswered.any():
                break
            radius, neighborhood = max(2 * radius, 0.5), "gaussian"
        self._answers = answers

    def _answer(self, X: Any) -> Floats:
        table = self._table(X)
        table.paired(None)  # the answers come in an array, apart from their rows
        winners = np.asarray(self.map_.bmus(table, n_jobs=self.n_jobs))
        return self._answers[np.where(winners < 0, self.map_.grid.n_units, winners)]


class SOMClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
    """Classify by the class shares around a sample's winner. The parameters are those of `SOM`.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]], ["low", "low", "high", "high"]
    >>> SOMClassifier((1, 4)).fit(X, y).predict([[7]])
    array(['high'], dtype='<U4')
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train a map on `X` alone, and count the classes in each unit."""
        table = self._table(X, sample_weight, reset=True)
        labels = column_or_1d(self._targets(table, y), warn=True)
        check_classification_targets(labels)
        winners = self._fit_map(table, labels)
        n_units = self.map_.grid.n_units
        self.classes_, counts = units.count_labels(n_units, winners, labels, sample_weight)
        self._spread(counts, counts.sum(axis=1))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share. A row with nothing observed gets the overall shares."""
        return self._answer(X)

    def predict(self, X: Any) -> Array:
        """Return the class with the largest share."""
        best = self._answer(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class SOMRegressor(RegressorMixin, _Predictor):  # type: ignore[misc]
    """Predict the mean target around a sample's winner. The parameters are those of `SOM`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        # The map never sees the target, so it cannot favour the one feature in ten that matters in
        # scikit-learn's check of the score.
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train a map on `X` alone, and average the targets in each unit."""
        table = self._table(X, sample_weight, reset=True)
        targets = self._targets(table, y, y_numeric=True)
        winners, threads = self._fit_map(table, targets), thread_count(self.n_jobs)
        stats = units.column_stats(self.map_.grid.n_units, winners, targets, sample_weight, threads)
        self._spread(np.nan_to_num(stats.centroids) * stats.counts, stats.hits)
        self._target_shape = targets.shape[1:]
        return self

    def predict(self, X: Any) -> Floats:
        """Return the targets. A row with nothing observed gets their overall mean."""
        answers = self._answer(X)
        return answers.reshape(len(answers), *self._target_shape)
