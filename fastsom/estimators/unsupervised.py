"""`SOM`: a map as a scikit-learn transformer and clusterer."""

from dataclasses import replace
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fastsom import quality
from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.estimators.base import MapEstimator
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of, table_for
from fastsom.model.outliers import all_outlier_scores
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.stats import VoronoiStats
from fastsom.training.batch import batch_step
from fastsom.training.problem import Problem
from fastsom.training.start import is_collapsed

# With so many rows for each unit, the order of a map no longer depends on which came first.
_FIRST_ROWS_PER_UNIT = 4


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapEstimator):  # type: ignore[misc]
    """A self-organizing map, as a scikit-learn estimator.

    Parameters
    ----------
    shape : tuple of int, or Grid, optional
        By default 10 × 10. The two predictors then get up to 40 × 40 units and a radius of 0.35,
        and a row's six nearest units answer together.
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

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train a new map."""
        with self._all_or_nothing():
            problem = self._problem(self._source(X, sample_weight, reset=True), self.columns)
            self.map_ = self._train(problem)
            self._first_rows: Table | None = None
            self._labels, self._seen = self._search(problem.table)
        return self

    def partial_fit(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on the first batch as `fit` does, and refine the map with each later one.

        A later batch joins the statistics of those before, and one batch update follows. The first
        rows set the map's order, so they should be a fair sample. If they come in batches smaller
        than the map, they are kept and trained on anew until there are four for each unit.
        """
        with self._all_or_nothing():
            is_first = not hasattr(self, "map_")
            if is_first:
                self.fit(X, y, sample_weight)
            source = self._source(X, sample_weight)
            batch = encoding_of(self.map_).table(source)
            is_short = is_first and batch.n_rows < self.map_.grid.n_units
            is_unsettled = is_short or self._first_rows is not None or is_collapsed(self.map_)
            is_retrained = is_unsettled and self._start_anew(
                self._problem(source, self.map_.columns)
            )
            if not is_retrained and not is_first:
                stats = self._voronoi(batch)
                self._seen = replace(self._seen, prototypes=stats.prototypes) + stats
                self.map_ = self._rescaled(batch_step(self.map_, self._seen, n_jobs=self.n_jobs))
            self._labels = self._search(batch)[0]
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

    def _start_anew(self, batch: Problem) -> bool:
        """Keep a batch, and train on all that are kept if they have grown enough. Say if so."""
        rows, kept = batch.table, self._first_rows
        enough = _FIRST_ROWS_PER_UNIT * self.map_.grid.n_units
        if kept is not None or rows.n_rows < enough:
            rows = _appended(kept, rows)
        self._first_rows = rows if rows.n_rows < enough else None
        has_doubled = kept is None or rows.n_rows.bit_length() > kept.n_rows.bit_length()
        if rows.n_rows < enough and not has_doubled:
            return False
        self.map_ = self._train(replace(batch, table=rows))
        self._seen = self._voronoi(rows)
        return True

    def _voronoi(self, features: Table) -> VoronoiStats:
        table = prototypes_of(self.map_).metric.rows(features)
        return searcher_of(self.map_, self.n_jobs).voronoi(table)

    def _search(self, features: Table) -> tuple[Indices | None, VoronoiStats]:
        searcher = searcher_of(self.map_, self.n_jobs)
        table = searcher.prototypes.metric.rows(features)
        if not checks.has_fixed_order(table.origin.given):
            return None, searcher.voronoi(table)
        winners, stats = searcher.winners_and_stats(table)
        return table.origin.per_row(winners), stats

    @property
    def labels_(self) -> Indices:
        """The winners of the rows last fitted, as `predict` gives them."""
        if self._labels is None:
            raise checks.UnorderedRowsError
        return self._labels

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Train a new map, and return the winners of `X`."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: Data) -> Indices:
        """Return each row's winner, or -1 if nothing of it is observed."""
        source = self._source(X)
        return self.map_.bmus(source, n_jobs=self.n_jobs)

    def transform(self, X: Data) -> Floats:
        """Return the distances to all units. For places on the grid, use ``map_.project``."""
        source = self._source(X)
        return self.map_.distances(source, n_jobs=self.n_jobs)

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the map error, which rewards fit and order, and not collapse."""
        source = self._source(X, sample_weight)
        return -quality.map_error(self.map_, source, n_jobs=self.n_jobs)

    def score_samples(self, X: Data) -> Floats:
        """Return minus each row's distance to its winner: the lower, the more of an outlier.

        The distance of a row with gaps is scaled up to all features, so that rows compare.
        """
        source = self._source(X)
        searcher = searcher_of(self.map_, self.n_jobs)
        scores = all_outlier_scores(encoding_of(self.map_), searcher, table_for(self.map_, source))
        return cast(Floats, source.origin.per_row(-scores))

    @property
    def _n_features_out(self) -> int:
        return self.map_.grid.n_units


def _appended(kept: Table | None, batch: Table) -> Table:
    """Copy a batch to the end of the rows that are kept."""
    values = np.array(batch.take(np.arange(batch.n_rows)))
    weights = batch.weights_of(slice(None))
    weights = np.ones(batch.n_rows) if weights is None else weights.copy()
    if kept is not None:
        values = np.concatenate([kept.values, values])
        weights = np.concatenate([kept.weights, weights])
    return Table(values, batch.names, weights)
