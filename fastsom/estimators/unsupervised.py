"""`SOM`: a map as a scikit-learn transformer and clusterer."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fastsom import quality
from fastsom.data import checks
from fastsom.data.table import Table
from fastsom.estimators.base import MapEstimator
from fastsom.model import Map
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.stats import VoronoiStats
from fastsom.training.start import is_collapsed
from fastsom.training.step import batch_step

_FIRST_ROWS_PER_UNIT = 4


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapEstimator):  # type: ignore[misc]
    """A self-organizing map, as a scikit-learn estimator.

    Parameters
    ----------
    shape : tuple of int, or Grid
    lattice, topology
        As for `Grid`.
    algorithm : {"batch", "online"}
        `train` or `train_online`, which describe the other parameters.
    supervision : float
        For the two predictors, how much the target shapes the map: 1 as much as all features
        together, and 0 not at all. `SOM` has no target.
    random_state : int, RandomState or None
        Their `seed`. None draws one from NumPy's global random state.

    Attributes
    ----------
    map_ : Map

    Examples
    --------
    >>> SOM((1, 2), radius=0).fit_predict([[0, 0], [0, 1], [9, 9]])
    array([0, 0, 1])
    """

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train a new map."""
        with self._all_or_nothing():
            table = self._table(X, sample_weight, reset=True)
            self.map_ = self._train(table)
            self._first_rows: Table | None = None
            self._labels, self._seen = self._search(table)
        return self

    def partial_fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the first batch as `fit` does, and refine the map with each later one.

        A later batch joins the statistics of those before, and one batch update follows. The first
        rows set the map's order, so they should be a fair sample. If they come in batches smaller
        than the map, they are kept and trained on anew until there are four for each unit.
        """
        with self._all_or_nothing():
            is_first = not hasattr(self, "map_")
            if is_first:
                self.fit(X, y, sample_weight)
            table: Any = self.map_.matched(self._table(X, sample_weight))
            is_short = is_first and table.n_rows < self.map_.grid.n_units
            is_unsettled = is_short or self._first_rows is not None or is_collapsed(self.map_)
            if not (is_unsettled and self._start_anew(table)) and not is_first:
                stats = self.map_.voronoi(table, n_jobs=self.n_jobs)
                self._seen = replace(self._seen, prototypes=stats.prototypes) + stats
                self.map_ = self._rescaled(batch_step(self.map_, self._seen, n_jobs=self.n_jobs))
            self._labels = self._search(table)[0]
        return self

    def _rescaled(self, som: Map) -> Map:
        """Standardize the features that were empty or constant in the batches before."""
        weights, sds = som.feature_weights, self._seen.sds
        if not isinstance(self.feature_weights, str) or weights is None or som.columns:
            return som
        is_new = (weights == 0) & (sds > 1e-6 * np.abs(self._seen.mean))
        if not is_new.any():
            return som
        return replace(som, feature_weights=np.divide(1, sds**2, weights.copy(), where=is_new))

    def _start_anew(self, batch: Table) -> bool:
        """Keep a batch, and train on all that are kept if they have grown enough. Say if so."""
        rows: Any = batch
        before, enough = 0, _FIRST_ROWS_PER_UNIT * self.map_.grid.n_units
        if self._first_rows is not None or batch.n_rows < enough:
            parts = [self._first_rows] if self._first_rows else []
            before, weights = sum(part.n_rows for part in parts), batch.weights_of(slice(None))
            weights = np.ones(batch.n_rows) if weights is None else weights
            values = np.concatenate(
                [*(p.values for p in parts), batch.take(np.arange(batch.n_rows))]
            )
            weights = np.concatenate([*(part.weights for part in parts), weights])
            rows = Table(values, batch.names, weights=weights, columns=batch.columns)
        self._first_rows = rows if rows.n_rows < enough else None
        if rows.n_rows < enough and rows.n_rows.bit_length() == before.bit_length():
            return False
        self.map_ = self._train(rows)
        self._seen = self.map_.voronoi(rows, n_jobs=self.n_jobs)
        return True

    def _search(self, source: Table) -> tuple[Indices | None, VoronoiStats]:
        searcher, table = self.map_.searcher(self.n_jobs), self.map_.table(source)
        if not checks.has_fixed_order(table.origin.given):
            return None, searcher.voronoi(table)
        winners, stats = searcher.labelled(table)
        return table.origin.per_row(winners), stats

    @property
    def labels_(self) -> Indices:
        """The winners of the rows last fitted, as `predict` gives them."""
        if self._labels is None:
            raise checks.UnorderedRowsError
        return self._labels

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
        """Return minus the map error, which rewards fit and order, and not collapse."""
        table = self._table(X, sample_weight)
        return -quality.map_error(self.map_, table, n_jobs=self.n_jobs)

    def score_samples(self, X: Any) -> Floats:
        """Return minus each row's distance to its winner: the lower, the more of an outlier.

        The distance of a row with gaps is scaled up to all features, so that rows compare.
        """
        source = self._table(X)
        scores = self.map_.searcher(self.n_jobs).outlier_scores(self.map_.table(source))
        return cast(Floats, source.origin.per_row(-scores))

    @property
    def _n_features_out(self) -> int:
        return self.map_.grid.n_units
