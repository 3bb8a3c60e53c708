"""The map from which training starts: its grid, its settings and its first codebook."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.intake import as_source
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import check_neighborhood
from fastsom.kernels.tile import CHUNK
from fastsom.model import Map
from fastsom.model.map import checked_codebook
from fastsom.runtime.arrays import Floats, round_up
from fastsom.runtime.limits import require_memory
from fastsom.search.metric import METRICS, Metric
from fastsom.training.features import Features
from fastsom.training.survey import Survey

Init: TypeAlias = str | ArrayLike | Map
#: Training holds about this many arrays of the codebook's size.
_CODEBOOK_COPIES = 12
_MAX_ASPECT = 10.0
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


def starting_map(
    features: Features, settings: Settings, rng: np.random.Generator, threads: int
) -> tuple[Map, Survey]:
    """Return the map to train, at its default or inherited radius, and the data matched to it."""
    init, radius, table, names = settings.init, None, features.table, features.names
    if isinstance(init, Map):
        settings, radius, init = _inherit(settings, init), init.radius, init.codebook
    elif table.columns and not isinstance(init, str):  # it is in the user's units
        rows = init if hasattr(init, "columns") else np.reshape(init, (-1, np.shape(init)[-1]))
        shape = np.shape(init)[:-1]
        init = (
            table.columns.encode(as_source(rows), is_part=True)
            .read(slice(None))
            .reshape(*shape, -1)
        )
    neighborhood = check_neighborhood(_given(settings.neighborhood, "gaussian"))
    metric = checks.option(_given(settings.metric, "euclidean"), "metric", METRICS)
    if isinstance(init, str):
        checks.option(init, "init", ("pca", "sample"))
    grid = None if settings.grid is None else _fitting(Grid.of(settings.grid), table)

    survey = Survey(table, None, threads)
    if isinstance(features.weights, str):
        survey = survey.standardized()
    else:
        survey = replace(survey, feature_weights=features.weights)
    measure = Metric.of(metric, table.n_features, survey.feature_weights)
    if (prepared := measure.rows(table)) is not table:
        survey = replace(survey, table=prepared)

    if isinstance(init, str):
        grid = grid or _fitting(_automatic_grid(survey), table)
        codebook = pca_codebook(survey, grid) if init == "pca" else _sample(survey, grid, rng)
        codebook = measure.points(codebook, otherwise=1)  # the mean of directions may be zero
    else:
        codebook, own_names = checked_codebook(
            init, "init", names if hasattr(init, "columns") else None
        )
        names = names or own_names
        if grid is None and codebook.ndim < 3:
            raise ValueError("a flat codebook as init needs a grid; pass one, or a shape")
        if codebook.shape[-1:] != (table.n_features,):
            raise ValueError(
                f"X has {table.n_features} features, but init has shape {codebook.shape}"
            )
        grid = grid or Grid(codebook.shape[:-1])
    weights = survey.feature_weights
    return Map(
        codebook,
        grid,
        radius,
        neighborhood,
        metric,
        weights,
        names,
        None,
        features.axes,
        table.columns,
    ), survey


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


def _automatic_grid(survey: Survey) -> Grid:
    """Choose about 5 sqrt(n) units, with sides in the ratio of the two leading sds."""
    n_units = 5 * math.sqrt(survey.usable.count)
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
