"""`Map`: a codebook on a grid, and the questions it answers about samples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.data.columns.encoding import Encoding
from fastsom.data.coordinates import AnyAxis
from fastsom.data.intake import as_table
from fastsom.data.labels import (
    Names,
    as_names,
    by_label,
    index_of,
    is_from,
    levels_of,
    order_of,
    require_levels,
)
from fastsom.data.rows import require_observed
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import check_neighborhood, default_radius
from fastsom.model import results
from fastsom.model.containers import Cube, HasColumns, HasLabels
from fastsom.model.quantizing import Quantizer
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats, require_gathered_with

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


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
    feature_axes, columns, feature_levels : optional
        What `train` records of an xarray's dimensions, of the roles of a table's columns, and of
        the levels of their MultiIndex.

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
    feature_axes: tuple[AnyAxis, ...] | None
    columns: Columns | None
    feature_levels: tuple[str | None, ...]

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
        feature_axes: tuple[AnyAxis, ...] | None = None,
        columns: Columns | None = None,
        feature_levels: Iterable[str | None] = (),
    ) -> None:
        grid = Grid.of(grid)
        values, names = checked_codebook(codebook, "codebook", feature_names)
        if values.shape[:-1] not in ((grid.n_units,), grid.shape) or not values.size:
            raise ValueError(
                f"a codebook for a grid of shape {grid.shape} needs the shape "
                f"({grid.n_units}, n_features), not {values.shape}"
            )
        values = values.reshape(grid.n_units, -1)
        n_features = values.shape[1]
        neighborhood = check_neighborhood(neighborhood)
        levels = tuple(feature_levels) or levels_of(getattr(codebook, "columns", None))
        if feature_weights is not None:
            require_levels(
                levels_of(index_of(feature_weights)), levels, "the weights", "the features"
            )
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
        unit_labels = by_label(unit_labels, None, "unit_labels", "unit")
        vars(self).update(
            _encoding=Encoding(n_features, names, feature_axes, columns, levels),
            codebook=frozen(points),
            grid=grid,
            radius=checks.non_negative(radius, "radius"),
            neighborhood=neighborhood,
            metric=str(metric),
            feature_weights=feature_weights,
            feature_names=names,
            feature_axes=feature_axes,
            columns=columns,
            feature_levels=levels,
            unit_labels=checks.label_lists(unit_labels, grid.n_units),
        )

    @property
    def n_features(self) -> int:
        """The number of features."""
        return int(self.codebook.shape[1])

    def bmus(self, X: Data, *, n_jobs: int | None = None) -> Indices:
        """Return each sample's best-matching unit, or -1 if nothing of it is observed.

        Winners are those of a direct float64 search, with ties going to the lowest index.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing value.
        n_jobs : int, optional
            The number of threads. The default is all cores. It never changes a result.
        """
        table = table_for(self, X)
        return cast(Indices, table.origin.per_row(searcher_of(self, n_jobs).winners(table)))

    def nearest(self, X: Data, k: int = 2, *, n_jobs: int | None = None) -> tuple[Indices, Floats]:
        """Return the k nearest units of each sample, nearest first, and their distances.

        Both are (n_samples, k). A sample with nothing observed gets -1 and NaN.

        Examples
        --------
        >>> Map([[0, 0], [3, 0]], (2,)).nearest([[3, 4]])
        (array([[1, 0]]), array([[4., 5.]]))
        """
        k = checks.integer(k, "k", 1, self.grid.n_units)
        table = table_for(self, X)
        units, distances, _ = searcher_of(self, n_jobs).nearest(table, k)
        return table.origin.per_row(units, "rank"), table.origin.per_row(distances, "rank")

    def distances(self, X: Data, *, n_jobs: int | None = None) -> Floats:
        """Return the (n_samples, n_units) distances to all units; NaN if nothing is observed."""
        table = table_for(self, X)
        return cast(
            Floats, table.origin.per_row(searcher_of(self, n_jobs).distances(table), "unit")
        )

    def project(self, X: Data, *, n_jobs: int | None = None) -> Floats:
        """Return the grid position of each sample's winner, or NaN if it has none."""
        positions = self.grid.positions
        if positions is None:
            raise ValueError("this graph has no positions; pass them to Grid.from_graph")
        table = table_for(self, X)
        places = searcher_of(self, n_jobs).looked_up(table, positions)
        return cast(Floats, table.origin.per_row(places, "axis"))

    @overload
    def quantize(self, X: Array | Sequence[Any], *, n_jobs: int | None = None) -> Floats: ...
    @overload
    def quantize[Container: HasLabels](
        self, X: Container, *, n_jobs: int | None = None
    ) -> Container: ...
    def quantize(self, X: Data, *, n_jobs: int | None = None) -> object:
        """Return each sample's prototype, or NaN if it has no winner, in the form of `X`.

        Examples
        --------
        >>> Map([[0], [10]], (2,)).quantize([[9], [float("nan")]])
        array([[10.],
               [nan]])
        """
        return quantizer_of(self, n_jobs, keeps_observed=False)(X)

    @overload
    def assign[Dataset](self, X: Cube[Dataset], *, n_jobs: int | None = None) -> Dataset: ...
    @overload
    def assign[Frame: HasColumns](self, X: Frame, *, n_jobs: int | None = None) -> Frame: ...
    @overload
    def assign(self, X: Data, *, n_jobs: int | None = None) -> "pd.DataFrame": ...
    def assign(self, X: Any, *, n_jobs: int | None = None) -> object:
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
        return results.assigned(encoding_of(self), searcher_of(self, n_jobs), self.grid, X)

    def patterns(self) -> "pd.DataFrame | xr.DataArray":
        """Return the prototypes in the user's units, as a pandas frame with a row for each unit.

        A category shows its commonest level. A map of an xarray gives a DataArray instead, on the
        dimension ``unit`` and those of the features.
        """
        return cast("pd.DataFrame", results.patterns(encoding_of(self), self.codebook, self.grid))

    def voronoi(
        self, X: Data, sample_weight: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> VoronoiStats:
        """Return the statistics of the samples that each unit wins, from one pass over them."""
        return searcher_of(self, n_jobs).voronoi(table_for(self, X, sample_weight))

    def __reduce__(self) -> tuple[Any, ...]:
        return Map, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return (
            f"Map({self.grid}, {self.n_features} features, "
            f"{self.neighborhood} neighborhood of radius {self.radius:g})"
        )

    @cached_property
    def _searcher(self) -> Searcher:
        """It is kept, so that what one search has prepared serves the next."""
        return Searcher(Prototypes.of(self.codebook, self.metric, self.feature_weights), 1)


class HoldsMap(Protocol):
    """Segments, or anything else that has a map."""

    @property
    def map(self) -> Map:
        """That map."""


type MapLike = Map | HoldsMap


# What follows is how the layers above get at the inside of a map.


def held_map(given: object) -> Map | None:
    """Return a map, or the one that something holds, or else None."""
    held = given if isinstance(given, Map) else getattr(given, "map", None)
    return held if isinstance(held, Map) else None


def map_of(given: MapLike) -> Map:
    """Check an argument that must be a map, or hold one."""
    som = held_map(given)
    if som is None:
        raise TypeError(f"expected a fastsom.Map, Segments or Monitor, not {type(given).__name__}")
    return som


def encoding_of(som: Map) -> Encoding:
    """Return the way from the user's columns to a map's features."""
    return cast(Encoding, vars(som)["_encoding"])


def prototypes_of(som: Map) -> Prototypes:
    """Return the part of a map that decides the winners."""
    return som._searcher.prototypes


def searcher_of(som: Map, n_jobs: int | None) -> Searcher:
    """Return a map's searcher, on so many threads."""
    return som._searcher.on(thread_count(n_jobs))


def quantizer_of(som: Map, n_jobs: int | None, *, keeps_observed: bool) -> Quantizer:
    """Return what writes a map's prototypes into the user's data."""
    return Quantizer(encoding_of(som), searcher_of(som, n_jobs), som.codebook, keeps_observed)


def table_for(som: Map, X: Data, sample_weight: ArrayLike | None = None) -> Table:
    """Check data against a map's features, and prepare them for its metric."""
    return prototypes_of(som).metric.rows(encoding_of(som).table(X, sample_weight))


def stats_for(
    som: Map, X: Data | VoronoiStats, sample_weight: ArrayLike | None, n_jobs: int | None
) -> VoronoiStats:
    """Return the statistics that were given, or gather them. Some sample must count."""
    if not isinstance(X, VoronoiStats):
        X = som.voronoi(X, sample_weight, n_jobs=n_jobs)
    elif sample_weight is not None:
        raise ValueError("statistics already hold their weights; pass sample_weight to som.voronoi")
    require_observed(X.hits.sum())
    require_gathered_with(X, prototypes_of(som))
    return X


def moved(
    som: Map,
    codebook: Floats,
    radius: float | None = None,
    *,
    grid: Grid | None = None,
    unit_labels: Any = None,
) -> Map:
    """Return a map with a codebook that we computed, and so need not check or copy."""
    metric = Metric.of(som.metric, som.n_features, som.feature_weights)
    points = metric.points(np.ascontiguousarray(codebook), otherwise=1 if grid else som.codebook)
    points.setflags(write=False)
    result = object.__new__(Map)
    vars(result).update(
        vars(som),
        codebook=frozen(points),
        grid=grid or som.grid,
        radius=som.radius if radius is None else radius,
        unit_labels=unit_labels,
    )
    vars(result).pop("_searcher", None)
    return result


def checked_codebook(values: Any, name: str, names: Any) -> tuple[Floats, Names | None]:
    """Return prototypes and their features' names. A frame is matched to `names`, or gives them."""
    own = None
    if hasattr(values, "columns"):
        table = as_table(by_label(values, None, name, "unit"))
        values, own = table.values, table.names
    elif is_from(values, "xarray") and values.ndim:
        own = as_names(values[values.dims[-1]].values)
    array = checks.finite_array(values, name, gaps=True)
    if names is None:
        return array, own
    n_features = array.shape[-1] if array.ndim else 0
    names = checks.labels(names, "feature_names", n_features, "feature")
    order = order_of(own, names, f"the columns of {name}", "the features")
    return (array if order is None else frozen(np.ascontiguousarray(array[..., order]))), names


def checked_weights(values: Any, names: Names | None, count: int) -> Floats:
    """Return feature weights in the order of the features."""
    matched = by_label(values, names, "feature_weights", "feature")
    return checks.weights(matched, "feature_weights", count, "feature")
