"""`Map`: a codebook on a grid, and the questions it answers about samples."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastsom import passes
from fastsom.data import checks
from fastsom.data.intake import as_table
from fastsom.data.prototypes import METRICS, Prototypes, directions
from fastsom.data.stats import VoronoiStats
from fastsom.data.table import Table, require_observed
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import check_neighborhood, default_radius
from fastsom.kernels.screen import NO_UNIT
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, Indices, frozen
from fastsom.runtime.pool import thread_count
from fastsom.search import costs
from fastsom.search.direct import Points
from fastsom.search.planner import Planner

_KEPT_PLANNERS = 2
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Map:
    """A self-organizing map. It is immutable and holds no training data.

    Get one from `train`, or wrap a codebook from anywhere else. For Dask input, its per-sample
    results are lazy Dask arrays.

    Parameters
    ----------
    codebook : array-like of shape (n_units, n_features) or (*grid.shape, n_features)
        The prototypes, in row-major unit order. They are copied to float64.
    grid : Grid or shape
    radius : float, optional
        The neighbourhood's radius, in units. The default is 1, and 2 for "epanechnikov".
    neighborhood : {"gaussian", "cut_gaussian", "bubble", "epanechnikov"}
    metric : {"euclidean", "cosine", "manhattan", "chebyshev"}
        It picks the winners and gives the distances; the decomposition stays in squared Euclidean
        terms. Under "cosine", prototypes and rows are scaled to length 1, the distance is
        ``1 - cos``, and a row of zeros has no winner.
    feature_weights : array-like of shape (n_features,), optional
        Each feature is scaled by the root of its weight. A distance covers only the features that
        the sample has.
    feature_names : sequence of str, optional
        The columns of a data frame are matched to these by name.
    unit_labels : sequence of sequences of str, optional
        Any number of labels for each unit, as SOM_PAK files have them.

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
    ) -> None:
        grid = Grid.of(grid)
        values = checks.finite_array(codebook, "codebook")
        if values.shape[:-1] not in ((grid.n_units,), grid.shape) or not values.size:
            raise ValueError(
                f"a codebook for a grid of shape {grid.shape} needs the shape "
                f"({grid.n_units}, n_features), not {values.shape}"
            )
        n_features = values.shape[-1]
        neighborhood = check_neighborhood(neighborhood)
        if feature_weights is not None:
            feature_weights = checks.weights(
                feature_weights, "feature_weights", n_features, "feature"
            )
        if feature_names is not None:
            feature_names = checks.labels(feature_names, "feature_names", n_features, "feature")
        vars(self).update(
            grid=grid,
            neighborhood=neighborhood,
            metric=checks.option(metric, "metric", METRICS),
            feature_weights=feature_weights,
            feature_names=feature_names,
        )
        radius = default_radius(neighborhood) if radius is None else radius
        values = values.reshape(-1, n_features)
        if self.metric == "cosine":
            values = frozen(directions(values, self.feature_weights))
            for unit in np.flatnonzero(np.isnan(values[:, 0]))[:1]:
                raise ValueError(f"the prototype of unit {unit} is zero, and so has no cosine")
        self._move(values, checks.non_negative(radius, "radius"))
        if unit_labels is not None:
            vars(self)["unit_labels"] = checks.label_lists(unit_labels, grid.n_units)

    def _move(self, codebook: Floats, radius: float) -> None:
        prototypes = Prototypes(codebook, self.feature_weights, self.metric)
        vars(self).update(codebook=codebook, radius=radius, unit_labels=None)
        vars(self).update(_prototypes=prototypes, _planners={})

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
        return winners(self, table(self, X), thread_count(n_jobs))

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
        k, threads = checks.integer(k, "k", 1, self.grid.n_units), thread_count(n_jobs)
        found = passes.nearest(planner(self, k, threads), table(self, X), threads)
        return found.units, found.distances

    def distances(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Return the (n_samples, n_units) distances to all units; NaN if nothing is observed."""
        return per_sample(self, table(self, X), _distances, self.grid.n_units, n_jobs)

    def project(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Return the grid position of each sample's winner, or NaN if it has none."""
        positions = self.grid.positions
        if positions is None:
            raise ValueError("this graph has no positions; pass them to Grid.from_graph")
        return per_sample(self, table(self, X), _projected, positions.shape[1], n_jobs)

    def voronoi(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, *, n_jobs: int | None = None
    ) -> VoronoiStats:
        """Return the statistics of the samples that each unit wins, from one pass over them."""
        threads = thread_count(n_jobs)
        return passes.voronoi(planner(self, 1, threads), table(self, X, sample_weight), threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Map, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return (
            f"Map({self.grid}, {self.n_features} features, "
            f"{self.neighborhood} neighborhood of radius {self.radius:g})"
        )


def prototypes(som: Map) -> Prototypes:
    """Return the part of a map that decides the winners."""
    if not isinstance(som, Map):
        raise TypeError(f"expected a fastsom.Map, not {type(som).__name__}")
    return vars(som)["_prototypes"]  # type: ignore[no-any-return]


def planner(som: Map, k: int, threads: int) -> Planner:
    """Return the planner for the k nearest units. Those for the first two are kept."""
    planners: dict[int, Planner] = vars(som)["_planners"]
    found = planners.get(k) or Planner(prototypes(som), k, threads)
    if k <= _KEPT_PLANNERS:
        planners[k] = found
    return found


def table(som: Map, X: Any, sample_weight: ArrayLike | None = None) -> Table:
    """Check data against a map's features, and prepare them for its metric."""
    checked = matched(som, X, sample_weight)
    return checked.as_directions(som.feature_weights) if som.metric == "cosine" else checked


def matched(som: Map, X: Any, sample_weight: ArrayLike | None = None) -> Table:
    """Check data against a map's features."""
    return as_table(X, sample_weight).matched(prototypes(som).codebook.shape[1], som.feature_names)


def winners(som: Map, checked: Table, threads: int) -> Indices:
    """Return the winners of checked data."""
    return passes.nearest(planner(som, 1, threads), checked, threads, measure=False).units[:, 0]


def at_winners(per_unit: Floats, units: Indices) -> Floats:
    """Return the row of each sample's winner, or NaN for a sample that has none."""
    rows = per_unit.take(np.maximum(units, 0), axis=0)
    rows[units == NO_UNIT] = np.nan
    return rows


def per_sample(
    som: Map,
    checked: Table,
    task: Callable[[Map, Table, int], list[Floats]],
    width: int,
    n_jobs: int | None,
) -> Floats:
    """Return the `width` numbers that a task gives for each sample; lazily for Dask."""
    found = passes.per_row(checked, partial(task, som), thread_count(n_jobs), np.empty((0, width)))
    return cast(Floats, found[0])


def _projected(som: Map, piece: Table, threads: int) -> list[Floats]:
    return [at_winners(cast(Floats, som.grid.positions), winners(som, piece, threads))]


def _distances(som: Map, piece: Table, threads: int) -> list[Floats]:
    unobserved = winners(som, piece, threads) == NO_UNIT  # this also checks the values
    like, out = prototypes(som), np.empty((piece.n_rows, som.grid.n_units))
    points = Points(som.codebook, like)

    def task(rows: slice) -> None:
        out[rows] = like.finish(points.sums(piece.read(rows)))

    cycles = costs.direct(*som.codebook.shape)
    pool.run(task, pool.split(len(out), cycles, threads, longest=_ROWS_AT_ONCE), threads)
    out[unobserved] = np.nan
    return [out]


def own_stats(som: Map, stats: VoronoiStats) -> VoronoiStats:
    """Check that statistics were gathered with this map's winners."""
    if not isinstance(stats, VoronoiStats):
        raise TypeError(f"expected the VoronoiStats of som.voronoi(X), not {type(stats).__name__}")
    if not stats.prototypes.same_as(prototypes(som)):
        raise ValueError(
            "these statistics come from another map's codebook or feature weights; "
            "compute them with som.voronoi(X)"
        )
    return stats


def stats_of(
    som: Map, X: ArrayLike | VoronoiStats, sample_weight: ArrayLike | None, n_jobs: int | None
) -> VoronoiStats:
    """Return the statistics that were given, or gather them from data. Some sample must count."""
    if not isinstance(X, VoronoiStats):
        X = som.voronoi(X, sample_weight, n_jobs=n_jobs)
    elif sample_weight is not None:
        raise ValueError("statistics already hold their weights; pass sample_weight to som.voronoi")
    require_observed(X.hits.sum())
    return own_stats(som, X)


def moved(som: Map, codebook: Floats, radius: float) -> Map:
    """Return the map with a codebook that we computed, and so need not check or copy."""
    result = object.__new__(Map)
    vars(result).update(vars(som))
    if som.metric == "cosine":  # a prototype that has lost its direction keeps the old one
        codebook = directions(codebook, som.feature_weights)
        lost = np.isnan(codebook[:, 0])
        codebook[lost] = som.codebook[lost]
    codebook.setflags(write=False)
    result._move(frozen(codebook), radius)
    return result


def feature_label(som: Map, feature: int) -> str:
    """Return a feature's name, or else its number in words."""
    return som.feature_names[feature] if som.feature_names else f"feature {feature}"


def feature_indices(som: Map, features: Iterable[int | str] | None) -> list[int]:
    """Look features up by name or number. None stands for all."""
    count, names = prototypes(som).codebook.shape[1], som.feature_names or ()
    if features is None:
        return list(range(count))
    return [
        names.index(checks.option(feature, "feature", names))
        if isinstance(feature, str) and names
        else checks.integer(feature, "a feature's number", 0, count - 1)
        for feature in ([features] if isinstance(features, str | int) else features)
    ]
