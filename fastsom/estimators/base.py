"""The parameters and the training that the three estimators share."""

import contextlib
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fastsom.data import checks
from fastsom.data.intake import as_source, is_plain
from fastsom.data.labels import by_position
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model import Map
from fastsom.training.batch import train
from fastsom.training.online import train_online
from fastsom.training.start import Init


class MapEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator around a `Map`."""

    map_: Map

    def __init__(
        self,
        shape: GridLike = (10, 10),
        *,
        lattice: str = "rect",
        topology: str = "sheet",
        columns: Any = None,
        algorithm: str = "batch",
        epochs: int | None = None,
        radius: float | None = None,
        start_radius: float | None = None,
        learning_rate: float = 0.5,
        neighborhood: str | None = None,
        metric: str | None = None,
        init: Init = "pca",
        feature_weights: ArrayLike | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        supervision: float = 1.0,
    ) -> None:
        self.supervision = supervision
        self.shape, self.lattice, self.topology = shape, lattice, topology
        self.algorithm, self.epochs, self.learning_rate = algorithm, epochs, learning_rate
        self.radius, self.start_radius, self.neighborhood = radius, start_radius, neighborhood
        self.metric, self.init, self.feature_weights = metric, init, feature_weights
        self.columns, self.random_state, self.n_jobs = columns, random_state, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Leave the estimator as it was if a fit fails."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _table(self, X: Any, sample_weight: ArrayLike | None = None, *, reset: bool = False) -> Any:
        """Check the data as scikit-learn expects. Their values are left to the search."""
        if not reset:
            check_is_fitted(self)
        # scikit-learn pairs rows by position, and its steps invent indexes on the way.
        sample_weight = by_position(sample_weight)
        # scikit-learn's reading would lose missing values, or bring all chunks into memory.
        if is_plain(X):
            X = validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)
            return as_source(X, sample_weight)
        table = as_source(X, sample_weight, axes=None if reset else self.map_.feature_axes)
        if reset or self.map_.columns is None:  # a map with columns finds its own among others
            frame = getattr(X, "_meta", X)
            header = frame if hasattr(frame, "columns") else np.empty((0, table.n_features))
            validate_data(self, header, reset=reset, skip_check_array=True)
        return table

    def _train(self, table: Any, grid: Grid | None = None, **changes: Any) -> Map:
        is_online = checks.option(self.algorithm, "algorithm", ("batch", "online")) == "online"
        shape, seed = self.shape, self.random_state
        grid = grid or (
            shape if isinstance(shape, Grid) else Grid(shape, self.lattice, self.topology)
        )
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        names = "radius", "start_radius", "neighborhood", "metric", "init", "feature_weights"
        options = {
            name: getattr(self, name) for name in (*names, "columns", "epochs", "n_jobs")
        } | changes
        if is_online:
            return train_online(table, grid, learning_rate=self.learning_rate, seed=seed, **options)
        return train(table, grid, seed=seed, **options)
