"""`SOM`: a map as a scikit-learn transformer and clusterer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fastsom import quality
from fastsom.estimators.base import MapEstimator
from fastsom.runtime.arrays import Floats, Indices
from fastsom.training.batch import batch_step


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapEstimator):  # type: ignore[misc]
    """A self-organizing map, as a scikit-learn estimator.

    Parameters
    ----------
    shape : tuple of int, or Grid
    lattice, topology
        As for `Grid`.
    algorithm : {"batch", "online"}
        `train` or `train_online`, which describe the other parameters.
    random_state : int, RandomState or None
        Their `seed`.

    Attributes
    ----------
    map_ : Map
    labels_ : ndarray of shape (n_samples,)
        The winners of the rows last fitted, as `predict` gives them.

    Examples
    --------
    >>> SOM((1, 2), radius=0).fit_predict([[0, 0], [0, 1], [9, 9]])
    array([0, 0, 1])
    """

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train a new map."""
        table = self._table(X, sample_weight, reset=True)
        self.map_ = self._train(table)
        self.labels_, self._seen = self.map_.searcher(self.n_jobs).labelled(self.map_.table(table))
        return self

    def partial_fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the first batch as `fit` does, and refine the map with each later one.

        A later batch joins the statistics of those before, and one batch update follows. The first
        batch sets the map's order, so it should be a fair sample.
        """
        if not hasattr(self, "map_"):
            return self.fit(X, y, sample_weight)
        table = self._table(X, sample_weight)
        stats = self.map_.voronoi(table, n_jobs=self.n_jobs)
        self._seen = replace(self._seen, prototypes=stats.prototypes) + stats
        self.map_ = batch_step(self.map_, self._seen, n_jobs=self.n_jobs)
        self.labels_ = self.map_.bmus(table, n_jobs=self.n_jobs)
        return self

    def fit_predict(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Train a new map, and return the winners of `X`."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: Any) -> Indices:
        """Return each row's winner, or -1 if nothing of it is observed."""
        table = self._table(X)
        return self.map_.bmus(table, n_jobs=self.n_jobs)

    def transform(self, X: Any) -> Floats:
        """Return the distances to all units. For places on the grid, use ``map_.project``."""
        table = self._table(X)
        return self.map_.distances(table, n_jobs=self.n_jobs)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the combined error. Unlike the quantization error, it rewards order too."""
        table = self._table(X, sample_weight)
        return -quality.combined_error(self.map_, table, n_jobs=self.n_jobs)

    def score_samples(self, X: Any) -> Floats:
        """Return minus each row's distance to its winner: the lower, the more of an outlier."""
        table = self._table(X)
        return np.negative(self.map_.nearest(table, 1, n_jobs=self.n_jobs)[1][:, 0])

    @property
    def _n_features_out(self) -> int:
        return self.map_.grid.n_units
