"""The map from which training starts: its grid, its settings and its first codebook."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.intake import as_source
from fastsom.data.labels import Names
from fastsom.data.sampling import Population
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import check_neighborhood, final_radius
from fastsom.kernels.tile import CHUNK
from fastsom.model import Map
from fastsom.model.map import checked_codebook
from fastsom.runtime.arrays import Floats, round_up
from fastsom.runtime.limits import require_memory
from fastsom.search.metric import METRICS, Metric
from fastsom.training.features import Features
from fastsom.training.pool import SMALL, Pool, in_memory
from fastsom.training.survey import Survey

Init: TypeAlias = str | ArrayLike | Map
#: Training holds about this many arrays of the codebook's size.
_CODEBOOK_COPIES = 12
_UNITS_PER_ROOT, _MAX_ASPECT = 5, 10.0
#: A weighted draw is made among this many rows, themselves drawn evenly.
_CANDIDATES = 2**18


@dataclass(frozen=True)
class Settings:
    """What the user asked for. None stands for the default, or for the starting map's setting."""

    grid: GridLike | None
    init: Init
    neighborhood: str | None
    metric: str | None
    seed: int | None


class Start:
    """The map to train, at its default or inherited radius, and the data matched to it.

    Attributes
    ----------
    table : Table
        All rows, prepared for the metric.
    pool : Pool or None
        If `may_sample` and the table is large.
    whole, survey : Survey
        Of all rows as they were given, and of the prepared rows that the start is made from.
    """

    def __init__(
        self,
        features: Features,
        settings: Settings,
        whole: Survey,
        rng: np.random.Generator,
        *,
        may_sample: bool,
    ) -> None:
        init, radius, names = _in_features(settings.init, features), None, features.names
        if isinstance(settings.init, Map):
            radius, settings = settings.init.radius, _inherit(settings, settings.init)
        neighborhood = check_neighborhood(_given(settings.neighborhood, "gaussian"))
        metric = checks.option(_given(settings.metric, "euclidean"), "metric", METRICS)
        grid = None if settings.grid is None else _fitting(Grid.of(settings.grid), whole.table)
        if isinstance(init, str):
            checks.option(init, "init", ("pca", "sample"))
        else:
            codebook, grid, names = _given_codebook(init, grid, names, whole.table)

        self.whole, self.pool, n_units = whole, None, grid.n_units if grid else 0
        if may_sample and (population := Population(whole.table)).size > SMALL:
            n_units = n_units or round(usual_units(population.n_positive))
            self.pool = Pool(whole, population, n_units)
        elif may_sample:
            self.whole = replace(whole, table=in_memory(whole))
        survey = (
            self.whole.standardized()
            if isinstance(features.weights, str)
            else replace(self.whole, feature_weights=features.weights)
        )
        weights = survey.feature_weights
        self.metric = Metric.of(metric, whole.table.n_features, weights)
        self.table = self.metric.rows(survey.table)
        rows = (
            self.metric.rows(
                self.pool.for_start(4 * n_units * (isinstance(init, str) and init == "sample"))
            )
            if self.pool
            else self.table
        )
        self.survey = survey if rows is survey.table else replace(survey, table=rows)

        if isinstance(init, str):
            grid = grid or _fitting(_automatic_grid(self.survey, self._n_usable()), whole.table)
            codebook = (
                pca_codebook(self.survey, grid)
                if init == "pca"
                else _sample(self.survey, grid, rng)
            )
            if self.pool and np.isnan(codebook[0]).any():  # the sample lacks a feature
                codebook = np.where(np.isnan(codebook), whole.means, codebook)
            codebook = self.metric.points(codebook, otherwise=1)  # the directions' mean may be zero
        assert grid
        radius = _given(radius, final_radius(neighborhood, grid))
        self.som = Map(
            codebook,
            grid,
            radius,
            neighborhood,
            metric,
            weights,
            names,
            None,
            features.axes,
            whole.table.columns,
        )

    def _n_usable(self) -> float:
        count = self.survey.usable.count
        return (
            count / self.survey.table.n_rows * self.pool.population.n_positive
            if self.pool
            else count
        )


def _in_features(init: Any, features: Features) -> Any:
    """Bring a codebook from the user's units to the features."""
    columns = features.table.columns
    if isinstance(init, Map | str) or not columns:
        return init.codebook if isinstance(init, Map) else init
    rows = init if hasattr(init, "columns") else np.reshape(init, (-1, np.shape(init)[-1]))
    encoded = columns.encode(as_source(rows), is_part=True).read(slice(None))
    return encoded.reshape(*np.shape(init)[:-1], -1)


def _given_codebook(
    init: Any, grid: Grid | None, names: Names | None, table: Table
) -> tuple[Floats, Grid, Names | None]:
    codebook, own_names = checked_codebook(
        init, "init", names if hasattr(init, "columns") else None
    )
    if grid is None and codebook.ndim < 3:
        raise ValueError("a flat codebook as init needs a grid; pass one, or a shape")
    if codebook.shape[-1:] != (table.n_features,):
        raise ValueError(f"X has {table.n_features} features, but init has shape {codebook.shape}")
    return codebook, grid or Grid(codebook.shape[:-1]), names or own_names


def is_collapsed(som: Map) -> bool:
    """Tell whether all prototypes are one point, up to rounding."""
    codebook = som.prototypes.codebook
    rounding = 1e-13 * np.abs(codebook[0])
    is_like_first = (np.abs(codebook[-1] - codebook[0]) <= rounding).all()
    return len(codebook) > 1 and bool(
        is_like_first and (np.ptp(codebook, axis=0) <= rounding).all()
    )


def revived(som: Map, survey: Survey) -> Map:
    """Spread a collapsed map out again. One unit would win all rows, and nothing part the units."""
    return som.moved(pca_codebook(survey, som.grid), som.radius) if is_collapsed(som) else som


def _given(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def _inherit(settings: Settings, som: Map) -> Settings:
    grid = _given(settings.grid, som.grid)
    if not isinstance(grid, Grid) and Grid(grid).shape == som.grid.shape:
        grid = som.grid  # a bare shape says nothing of the lattice or the topology
    if Grid.of(grid).shape != som.grid.shape:
        raise ValueError(f"init is a map of shape {som.grid.shape}, not {Grid.of(grid).shape}")
    neighborhood = _given(settings.neighborhood, som.neighborhood)
    return replace(
        settings, grid=grid, neighborhood=neighborhood, metric=_given(settings.metric, som.metric)
    )


def _fitting(grid: Grid, table: Table) -> Grid:
    size = 8 * _CODEBOOK_COPIES * grid.n_units * round_up(table.n_features, CHUNK)
    require_memory(size, f"a map of {grid.n_units:,} units and {table.n_features:,} features")
    return grid


def usual_units(n_rows: float) -> float:
    """Return about how many units a map of so many rows gets by default."""
    return _UNITS_PER_ROOT * math.sqrt(n_rows)


def _automatic_grid(survey: Survey, n_rows: float) -> Grid:
    """Choose about 5 sqrt(n) units, with sides in the ratio of the two leading sds."""
    n_units = usual_units(n_rows)
    first, second, _ = survey.axes[1]
    if second == 0:
        return Grid((round(n_units), 1))
    rows = max(round(math.sqrt(n_units * min(first / second, _MAX_ASPECT))), 1)
    columns = max(round(n_units / rows), 1)
    return Grid((max(rows, columns), min(rows, columns)))


def pca_codebook(survey: Survey, grid: Grid) -> Floats:
    """Lay the grid on the principal axes, one sd to either side, the first on its longest side."""
    if grid.graph:
        coordinates = grid.graph.layout
    else:
        lines = [np.linspace(-1, 1, side) if side > 1 else np.zeros(1) for side in grid.shape]
        mesh = np.meshgrid(*lines, indexing="ij")
        longest_first = np.argsort([-side for side in grid.shape], kind="stable")
        coordinates = np.column_stack([mesh[axis].ravel() for axis in longest_first])
    axes = survey.axes[0][: coordinates.shape[1]]
    return np.asarray(survey.means + np.einsum("ua,af->uf", coordinates, axes))


def _sample(survey: Survey, grid: Grid, rng: np.random.Generator) -> Floats:
    """Draw prototypes from the rows, by weight and without repeats while there are enough."""
    usable, n_units = survey.usable, grid.n_units
    n_candidates = n_units if survey.table.weights is None else max(4 * n_units, _CANDIDATES)
    ranks = rng.choice(usable.count, min(n_candidates, usable.count), replace=False)
    rows, weights = usable.locate(np.sort(ranks))
    chances = weights / weights.sum()
    too_few = bool(np.count_nonzero(chances) < n_units)
    drawn = survey.table.take(rng.choice(rows, n_units, replace=too_few, p=chances))
    return np.where(np.isnan(drawn), survey.means, drawn)
