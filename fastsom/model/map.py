"""`Map`: a codebook on a grid, and the questions it answers about samples."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import methodcaller
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.data.coordinates import Axis
from fastsom.data.intake import as_source, as_table
from fastsom.data.labels import Names, as_names, by_label, is_from, is_numbered, order_of
from fastsom.data.table import Table, require_observed
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import check_neighborhood, default_radius
from fastsom.model import results
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.lazy import lazy
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Map:
    """A self-organizing map. It is immutable and holds no training data.

    Get one from `train`, or wrap a codebook from anywhere else. For Dask input, its per-sample
    results are lazy Dask arrays.

    Parameters
    ----------
    codebook : array-like of shape (n_units, n_features) or (*grid.shape, n_features)
        The prototypes, in row-major unit order. They are copied to float64. NaN is a value that
        is unknown, and counts in no distance.
    grid : Grid or shape
    radius : float, optional
        The neighbourhood's radius, in units. The default is 1, and 2 for "epanechnikov".
    neighborhood : {"gaussian", "cut_gaussian", "bubble", "epanechnikov"}
    metric : {"euclidean", "cosine", "correlation", "manhattan", "chebyshev"}
        It picks the winners and gives the distances; the decomposition stays in squared Euclidean
        terms. Under "cosine", prototypes and rows are scaled to length 1, the distance is
        ``1 - cos``, and a row of zeros has no winner. "correlation" centres each of them first.
    feature_weights : array-like of shape (n_features,), optional
        Each feature is scaled by the root of its weight. A distance covers only the features that
        the sample has.
    feature_names : sequence of str, optional
        The columns of a data frame are matched to these by name.
    unit_labels : sequence of sequences of str, optional
        Any number of labels for each unit, as SOM_PAK files have them.
    feature_axes, columns : optional
        What `train` records of an xarray's dimensions, and of the roles of a table's columns.

    Examples
    --------
    >>> som = Map([[0, 0], [10, 0]], (1, 2))
    >>> som.bmus([[3, 4], [9, float("nan")]])
    array([0, 1])
    """

    codebook: Floats
    grid: Grid
    radius: float
    neighborhood: str
    metric: str
    feature_weights: Floats | None
    feature_names: tuple[str, ...] | None
    unit_labels: tuple[tuple[str, ...], ...] | None
    feature_axes: tuple[Axis, ...] | None
    columns: Columns | None

    def __init__(
        self,
        codebook: ArrayLike,
        grid: GridLike,
        radius: float | None = None,
        neighborhood: str = "gaussian",
        metric: str = "euclidean",
        feature_weights: ArrayLike | None = None,
        feature_names: Iterable[str] | None = None,
        unit_labels: Iterable[Iterable[str]] | None = None,
        feature_axes: tuple[Axis, ...] | None = None,
        columns: Columns | None = None,
    ) -> None:
        grid = Grid.of(grid)
        values, names = checked_codebook(codebook, "codebook", feature_names)
        if values.shape[:-1] not in ((grid.n_units,), grid.shape) or not values.size:
            raise ValueError(
                f"a codebook for a grid of shape {grid.shape} needs the shape "
                f"({grid.n_units}, n_features), not {values.shape}"
            )
        values, n_features = values.reshape(grid.n_units, -1), values.shape[-1]
        neighborhood = check_neighborhood(neighborhood)
        if feature_weights is not None:
            feature_weights = checked_weights(feature_weights, names, n_features)
        if columns is not None and columns.feature_names != names:
            raise ValueError("the columns do not give the map's features")
        prototypes = Prototypes.of(values, metric, feature_weights)
        points = prototypes.metric.points(values)
        is_blank = np.isnan(points[:, prototypes.weights > 0]).all(axis=1)
        if is_blank.any():
            unit = int(is_blank.argmax())
            if np.isnan(values[unit]).all():
                raise ValueError(f"codebook has nan at [{unit}, 0] and throughout that prototype")
            raise ValueError(f"the prototype of unit {unit} is zero, and so has no {metric}")
        radius = default_radius(neighborhood) if radius is None else radius
        self._set(
            codebook=frozen(points),
            grid=grid,
            radius=checks.non_negative(radius, "radius"),
            neighborhood=neighborhood,
            metric=str(metric),
            feature_weights=feature_weights,
            feature_names=names,
            feature_axes=feature_axes,
            columns=columns,
            unit_labels=checks.label_lists(
                by_label(unit_labels, None, "unit_labels", "unit"), grid.n_units
            ),
        )

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def n_features(self) -> int:
        """The number of features."""
        return int(self.codebook.shape[1])

    def bmus(self, X: ArrayLike, *, n_jobs: int | None = None) -> Indices:
        """Return each sample's best-matching unit, or -1 if nothing of it is observed.

        Winners are those of a direct float64 search, with ties going to the lowest index.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing value.
        n_jobs : int, optional
            The number of threads. The default is all cores. It never changes a result.
        """
        table = self.table(X)
        return cast(Indices, table.origin.per_row(self.searcher(n_jobs).winners(table)))

    def nearest(
        self, X: ArrayLike, k: int = 2, *, n_jobs: int | None = None
    ) -> tuple[Indices, Floats]:
        """Return the k nearest units of each sample, nearest first, and their distances.

        Both are (n_samples, k). A sample with nothing observed gets -1 and NaN.

        Examples
        --------
        >>> Map([[0, 0], [3, 0]], (2,)).nearest([[3, 4]])
        (array([[1, 0]]), array([[4., 5.]]))
        """
        k = checks.integer(k, "k", 1, self.grid.n_units)
        table = self.table(X)
        units, distances, _ = self.searcher(n_jobs).nearest(table, k)
        return table.origin.per_row(units, "rank"), table.origin.per_row(distances, "rank")

    def distances(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Return the (n_samples, n_units) distances to all units; NaN if nothing is observed."""
        table = self.table(X)
        return cast(Floats, table.origin.per_row(self.searcher(n_jobs).distances(table), "unit"))

    def project(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Return the grid position of each sample's winner, or NaN if it has none."""
        positions = self.grid.positions
        if positions is None:
            raise ValueError("this graph has no positions; pass them to Grid.from_graph")
        table = self.table(X)
        places = self.searcher(n_jobs).looked_up(table, positions)
        return cast(Floats, table.origin.per_row(places, "axis"))

    def quantize(self, X: ArrayLike, *, n_jobs: int | None = None) -> Any:
        """Return each sample's prototype, or NaN if it has no winner, in the form of `X`.

        Examples
        --------
        >>> Map([[0], [10]], (2,)).quantize([[9], [float("nan")]])
        array([[10.],
               [nan]])
        """
        return results.prototypes_of(self, X, n_jobs, keep_observed=False)

    def assign(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """Return a frame of the same kind and index as `X`, with each row's place on the map.

        Its columns are any identifiers and dates, ``unit``, ``grid_row``, ``grid_column``,
        ``distance``, and ``outlier_score``: the distance, scaled up for the row's gaps. A row
        without a winner has -1 and NaN. An array gives a pandas frame, and an xarray a Dataset.

        Examples
        --------
        >>> Map([[0], [10]], (1, 2)).assign([[9]])
           unit  grid_row  grid_column  distance  outlier_score
        0     1         0            1       1.0            1.0
        """
        return results.assigned(self, X, n_jobs)

    def patterns(self) -> Any:
        """Return the prototypes in the user's units, as a pandas frame with a row for each unit.

        A category shows its commonest level. A map of an xarray gives a DataArray instead, on the
        dimension ``unit`` and those of the features.
        """
        return results.patterns(self)

    def voronoi(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> VoronoiStats:
        """Return the statistics of the samples that each unit wins, from one pass over them."""
        return self.searcher(n_jobs).voronoi(self.table(X, sample_weight))

    def __reduce__(self) -> tuple[Any, ...]:
        return Map, tuple(self._fields().values())

    def __repr__(self) -> str:
        return (
            f"Map({self.grid}, {self.n_features} features, "
            f"{self.neighborhood} neighborhood of radius {self.radius:g})"
        )

    # What follows is for the layers above, and is no part of the stable interface.

    @staticmethod
    def check(som: object) -> "Map":
        """Return an argument that must be a map."""
        if not isinstance(som, Map):
            raise TypeError(f"expected a fastsom.Map, not {type(som).__name__}")
        return som

    @lazy
    def prototypes(self) -> Prototypes:
        """The part of the map that decides the winners."""
        return Prototypes.of(self.codebook, self.metric, self.feature_weights)

    def searcher(self, n_jobs: int | None) -> Searcher:
        """Return a searcher on so many threads."""
        return Searcher(self.prototypes, thread_count(n_jobs))

    def matched(self, X: Any, sample_weight: Any = None, *, is_part: bool = False) -> Table:
        """Check data against the features. A part of them may have no rows, or an empty column."""
        table = X if is_part else as_source(X, sample_weight, axes=self.feature_axes)
        table = self.columns.encode(table, is_part=is_part) if self.columns else table
        return table.apply(methodcaller("checked")).matched(self.n_features, self.feature_names)

    @lazy
    def values(self) -> Floats:
        """The codebook in the user's units."""
        return self.columns.restored(self.codebook) if self.columns else self.codebook

    @lazy
    def sources(self) -> Indices:
        """For each feature, the number of the column that it comes from."""
        return self.columns.sources if self.columns else np.arange(self.n_features)

    @lazy
    def is_level(self) -> Array:
        """For each feature, whether it is a level of a category."""
        used = self.columns.used if self.columns else ()
        return np.array([bool(c.levels) for c in used] or [False] * self.n_features)[self.sources]

    def per_column(self, per_feature: Floats) -> Floats:
        """Sum the last axis over the features of each column."""
        return np.add.reduceat(per_feature, np.flatnonzero(np.diff(self.sources, prepend=-1)), -1)

    @lazy
    def column_labels(self) -> list[str]:
        """The name of each column that is trained on, or else its number in words."""
        if not self.columns:
            return [self.feature_label(feature) for feature in range(self.n_features)]
        prefix = "feature " * is_numbered(tuple(self.columns))
        return [prefix + column.name for column in self.columns.used]

    def table(self, X: Any, sample_weight: Any = None) -> Table:
        """Check data against the features, and prepare them for the metric."""
        return self.prototypes.metric.rows(self.matched(X, sample_weight))

    def stats(self, X: Any, sample_weight: Any, n_jobs: int | None) -> VoronoiStats:
        """Return the statistics that were given, or gather them. Some sample must count."""
        stats = X if isinstance(X, VoronoiStats) else self.voronoi(X, sample_weight, n_jobs=n_jobs)
        if stats is X and sample_weight is not None:
            raise ValueError(
                "statistics already hold their weights; pass sample_weight to som.voronoi"
            )
        require_observed(stats.hits.sum())
        return stats.checked(self.prototypes)

    def moved(
        self, codebook: Floats, radius: float, unit_labels: Any = None, grid: Grid | None = None
    ) -> "Map":
        """Return the map with a codebook that we computed, and so need not check or copy."""
        metric = Metric.of(self.metric, self.n_features, self.feature_weights)
        points = metric.points(
            np.ascontiguousarray(codebook), otherwise=1 if grid else self.codebook
        )
        points.setflags(write=False)
        changes = {
            "codebook": frozen(points),
            "radius": radius,
            "unit_labels": unit_labels,
            "grid": grid or self.grid,
        }
        result = object.__new__(Map)
        result._set(**self._fields() | changes)
        return result

    def feature_label(self, feature: int) -> str:
        """Return a feature's name, or else its number in words."""
        names = self.feature_names or ()
        return f"feature {feature}" if is_numbered(names) else names[feature]

    def feature_indices(self, features: Iterable[int | str] | None) -> list[int]:
        """Look features up by name or number. None stands for all."""
        if features is None:
            return list(range(self.n_features))
        names = self.feature_names or ()
        indices: list[int] = []
        for feature in [features] if isinstance(features, str | int) else features:
            if self.columns and feature in self.column_labels:
                indices += np.flatnonzero(
                    self.sources == self.column_labels.index(feature)
                ).tolist()
            elif isinstance(feature, str) and names:
                indices.append(names.index(checks.option(feature, "feature", names)))
            else:
                indices.append(
                    checks.integer(feature, "a feature's number", 0, self.n_features - 1)
                )
        return indices


def checked_codebook(values: Any, name: str, names: Any) -> tuple[Floats, Names | None]:
    """Return prototypes and their features' names. A frame is matched to `names`, or gives them."""
    table = as_table(by_label(values, None, name, "unit")) if hasattr(values, "columns") else None
    if is_from(values, "xarray") and values.ndim:
        table = Table(
            np.asarray(values).reshape(-1, values.shape[-1]),
            as_names(values[values.dims[-1]].values),
        )
    array = checks.finite_array(values if table is None else table.values, name, gaps=True)
    if table is not None and np.ndim(values) > 2:
        array = array.reshape(values.shape)
    own = table.names if table else None
    if names is None:
        return array, own
    names = checks.labels(names, "feature_names", (0, *array.shape)[-1], "feature")
    order = order_of(own, names, f"the columns of {name}", "the features")
    return (array if order is None else frozen(np.ascontiguousarray(array[..., order]))), names


def checked_weights(values: Any, names: Names | None, count: int) -> Floats:
    """Return feature weights in the order of the features."""
    matched = by_label(values, names, "feature_weights", "feature")
    return checks.weights(matched, "feature_weights", count, "feature")
