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
from fastsom.data.source import Data, Source
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model.map import Map, held_map
from fastsom.training.batch import fit
from fastsom.training.online import fit_online
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.start import Init

# A fixed shape gives `transform` the same columns in every fold of a search.
_SHAPE = 10, 10


class MapEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator around a `Map`."""

    map_: Map

    def __init__(
        self,
        shape: GridLike | None = None,
        *,
        lattice: str = "rect",
        topology: str = "sheet",
        columns: ColumnsRequest = None,
        algorithm: str = "batch",
        epochs: int | None = None,
        radius: float | None = None,
        start_radius: float | None = None,
        learning_rate: float = 0.5,
        neighborhood: str | None = None,
        metric: str | None = None,
        init: Init = "pca",
        feature_weights: WeightsRequest = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        supervision: float = 1.0,
    ) -> None:
        self.shape = shape
        self.lattice = lattice
        self.topology = topology
        self.columns = columns
        self.algorithm = algorithm
        self.epochs = epochs
        self.radius = radius
        self.start_radius = start_radius
        self.learning_rate = learning_rate
        self.neighborhood = neighborhood
        self.metric = metric
        self.init = init
        self.feature_weights = feature_weights
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.supervision = supervision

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

    def _source(
        self, X: Data, sample_weight: ArrayLike | None = None, *, reset: bool = False
    ) -> Source:
        """Check the data as scikit-learn expects. Their values are left to the search."""
        if not reset:
            check_is_fitted(self)
        # scikit-learn pairs rows by position, and its steps invent indexes on the way.
        sample_weight = by_position(sample_weight)
        # scikit-learn's reading would lose missing values, or bring all chunks into memory.
        if is_plain(X):
            X = validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)
            return as_source(X, sample_weight)
        source = as_source(X, sample_weight, axes=None if reset else self.map_.feature_axes)
        if reset or self.map_.columns is None:  # a map with columns finds its own among others
            frame = getattr(X, "_meta", X)
            header = frame if hasattr(frame, "columns") else np.empty((0, source.n_columns))
            validate_data(self, header, reset=reset, skip_check_array=True)
        return source

    def _problem(self, source: Source, columns: ColumnsRequest) -> Problem:
        return prepare(
            source,
            columns=columns,
            feature_weights=self.feature_weights,
            metric=self.metric,
            neighborhood=self.neighborhood,
            init=self.init,
            n_jobs=self.n_jobs,
        )

    def _usual(self, problem: Problem) -> tuple[tuple[int, int], float | None]:
        """Return the shape and the radius that serve if no shape is given."""
        return _SHAPE, None

    def _train(self, problem: Problem, **changes: Any) -> Map:
        """Train with the estimator's parameters, or with some `changes` to those."""
        is_online = checks.option(self.algorithm, "algorithm", ("batch", "online")) == "online"
        grid, radius = self.shape, None
        if grid is None and isinstance(self.init, str):
            grid, radius = self._usual(problem)
        elif grid is None:
            grid = start.grid if (start := held_map(self.init)) else _SHAPE
        if not isinstance(grid, Grid):
            grid = Grid(grid, self.lattice, self.topology)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        options = {
            "epochs": self.epochs,
            "radius": radius if self.radius is None else self.radius,
            "start_radius": self.start_radius,
            "init": self.init,
            "seed": seed,
        } | changes
        if is_online:
            return fit_online(problem, grid, learning_rate=self.learning_rate, **options)
        return fit(problem, grid, **options)
