"""The map from which training starts: its grid and its first codebook."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns.encoding import Encoding
from fastsom.data.intake import as_source
from fastsom.data.labels import Names, levels_of, require_levels
from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.neighborhoods import final_radius
from fastsom.kernels.tile import CHUNK
from fastsom.model.map import Map, MapLike, checked_codebook, held_map, moved, prototypes_of
from fastsom.runtime.arrays import Floats, round_up
from fastsom.runtime.limits import require_memory
from fastsom.search.metric import Metric
from fastsom.training.pool import SMALL, Pool, draw_pool, in_memory
from fastsom.training.problem import FeatureWeights, Problem
from fastsom.training.summary import FeatureSummary

type Init = str | ArrayLike | MapLike
#: Training holds about this many arrays of the codebook's size.
_CODEBOOK_COPIES = 12
# SOM Toolbox's rule of thumb for a map's size is so many units per root of the rows.
_UNITS_PER_ROOT = 5
# A longer sheet would leave the second principal axis hardly any units.
_MAX_ASPECT = 10.0
#: A weighted draw is made among this many rows, themselves drawn evenly.
_CANDIDATES = 2**18
# And among at least so many for each unit, so that the weights still have a choice.
_CANDIDATES_PER_UNIT = 4
# Prototypes that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-13


class Start(NamedTuple):
    """The map to train, at its default or inherited radius, and the rows to train it on."""

    som: Map
    table: Table  #: all rows, prepared for the metric
    pool: Pool | None  #: if samples may be used, and the table is large
    whole: FeatureSummary  #: of all rows, as the problem has them
    summary: FeatureSummary  #: of the prepared rows that the first codebook is made from


def start_of(
    problem: Problem,
    grid: GridLike | None,
    init: Init,
    rng: np.random.Generator,
    *,
    may_sample: bool = False,
    wants_digest: bool = False,
) -> Start:
    """Choose the grid and the first codebook, and make the rows ready for the epochs."""
    encoding = problem.encoding
    inherited = held_map(init)
    if inherited:
        grid = _inherited_grid(grid, inherited.grid)
    grid = None if grid is None else _within_memory(Grid.of(grid), encoding)
    names = encoding.feature_names
    if isinstance(init, str):
        method = checks.option(init, "init", ("pca", "sample"))
    else:
        method = None
        codebook, grid, names = _given_codebook(init, grid, encoding)

    whole = FeatureSummary(problem.table, None, problem.threads)
    pool = None
    if may_sample:
        whole, pool = _pooled(whole, grid, wants_digest=wants_digest)
    weighted = _weighted(whole, problem.feature_weights)
    weights = weighted.feature_weights
    metric = Metric.of(problem.metric, encoding.n_features, weights)
    table = metric.rows(whole.table)
    if pool:
        n_units = grid.n_units if grid else round(usual_units(pool.n_whole))
        n_candidates = _CANDIDATES_PER_UNIT * n_units if method == "sample" else 0
        summary = weighted.of(metric.rows(pool.for_start(n_candidates)))
    else:
        summary = weighted.of(table)

    if grid is None:
        grid = _within_memory(_automatic_grid(summary, pool), encoding)
    if method:
        codebook = pca_codebook(summary, grid) if method == "pca" else _drawn(summary, grid, rng)
        if pool and np.isnan(codebook[0]).any():  # the sample lacks a feature
            codebook = np.where(np.isnan(codebook), whole.means, codebook)
        codebook = metric.points(codebook, otherwise=1)  # the directions' mean may be zero
    som = Map(
        codebook,
        grid,
        radius=inherited.radius if inherited else final_radius(problem.neighborhood, grid),
        neighborhood=problem.neighborhood,
        metric=problem.metric,
        feature_weights=weights,
        feature_names=names,
        feature_axes=encoding.axes,
        columns=encoding.roles,
        feature_levels=encoding.levels,
    )
    return Start(som, table, pool, whole, summary)


def _weighted(whole: FeatureSummary, weights: FeatureWeights) -> FeatureSummary:
    if isinstance(weights, str):
        return whole.standardized()
    return FeatureSummary(whole.table, weights, whole.threads)


def _pooled(
    whole: FeatureSummary, grid: Grid | None, *, wants_digest: bool
) -> tuple[FeatureSummary, Pool | None]:
    """Draw a pool from a large table. A small one is read into memory instead."""
    table = whole.table
    sampler = RowSampler(table)
    if sampler.size <= SMALL:
        return replace(whole, table=in_memory(table)), None
    n_units = grid.n_units if grid else round(usual_units(sampler.n_positive))
    rows = draw_pool(table, sampler, n_units)
    if table.is_resident:
        return whole, Pool(table, rows, sampler.n_positive)
    whole, gathered = whole.gathering(rows, wants_digest=wants_digest)
    return whole, Pool(gathered, np.arange(len(rows)), sampler.n_positive)


# The grid.


def usual_units(n_rows: float) -> float:
    """Return about how many units a map of so many rows gets by default."""
    return _UNITS_PER_ROOT * math.sqrt(n_rows)


def _automatic_grid(summary: FeatureSummary, pool: Pool | None) -> Grid:
    """Choose about 5 sqrt(n) units, with sides in the ratio of the two leading sds."""
    n_usable: float = summary.usable.count
    if pool:
        n_usable = n_usable / summary.table.n_rows * pool.n_whole
    n_units = usual_units(n_usable)
    first, second, _ = summary.principal.sds
    if second == 0:
        return Grid((round(n_units), 1))
    rows = max(round(math.sqrt(n_units * min(first / second, _MAX_ASPECT))), 1)
    columns = max(round(n_units / rows), 1)
    return Grid((max(rows, columns), min(rows, columns)))


def _inherited_grid(asked: GridLike | None, own: Grid) -> Grid:
    """Keep a starting map's grid, unless another of the same shape is given."""
    if asked is None:
        return own
    if Grid.of(asked).shape != own.shape:
        raise ValueError(f"init is a map of shape {own.shape}, not {Grid.of(asked).shape}")
    # A bare shape says nothing of the lattice or the topology.
    return asked if isinstance(asked, Grid) else own


def _within_memory(grid: Grid, encoding: Encoding) -> Grid:
    size = 8 * _CODEBOOK_COPIES * grid.n_units * round_up(encoding.n_features, CHUNK)
    require_memory(size, f"a map of {grid.n_units:,} units and {encoding.n_features:,} features")
    return grid


# The codebook.


def pca_codebook(summary: FeatureSummary, grid: Grid) -> Floats:
    """Lay the grid on the principal axes, one sd to either side, the first on its longest side."""
    if grid.graph:
        coordinates = grid.graph.layout
    else:
        lines = [np.linspace(-1, 1, side) if side > 1 else np.zeros(1) for side in grid.shape]
        mesh = np.meshgrid(*lines, indexing="ij")
        longest_first = np.argsort([-side for side in grid.shape], kind="stable")
        coordinates = np.column_stack([mesh[axis].ravel() for axis in longest_first])
    axes = summary.principal.axes[: coordinates.shape[1]]
    return np.asarray(summary.means + np.einsum("ua,af->uf", coordinates, axes))


def _drawn(summary: FeatureSummary, grid: Grid, rng: np.random.Generator) -> Floats:
    """Draw prototypes from the rows, by weight and without repeats while there are enough."""
    usable, n_units = summary.usable, grid.n_units
    n_candidates = n_units
    if summary.table.weights is not None:
        n_candidates = max(_CANDIDATES_PER_UNIT * n_units, _CANDIDATES)
    ranks = rng.choice(usable.count, min(n_candidates, usable.count), replace=False)
    rows, weights = usable.locate(np.sort(ranks))
    chances = weights / weights.sum()
    too_few = bool(np.count_nonzero(chances) < n_units)
    drawn = summary.table.take(rng.choice(rows, n_units, replace=too_few, p=chances))
    return np.where(np.isnan(drawn), summary.means, drawn)


def _given_codebook(
    init: Any, grid: Grid | None, encoding: Encoding
) -> tuple[Floats, Grid, Names | None]:
    """Check a codebook. It may also give the grid's shape, and as a frame the features' names."""
    own_levels = levels_of(getattr(init, "columns", None))
    require_levels(own_levels, encoding.levels, "the columns of init", "those of X")
    if som := held_map(init):
        init = som.codebook
    elif encoding.roles:  # it is in the user's units
        rows = init if hasattr(init, "columns") else np.reshape(init, (-1, np.shape(init)[-1]))
        features = encoding.of_piece(as_source(rows)).read(slice(None))
        init = features.reshape(*np.shape(init)[:-1], -1)
    names = encoding.feature_names
    codebook, own_names = checked_codebook(
        init, "init", names if hasattr(init, "columns") else None
    )
    if grid is None and codebook.ndim < 3:
        raise ValueError("a flat codebook as init needs a grid; pass one, or a shape")
    if codebook.shape[-1:] != (encoding.n_features,):
        raise ValueError(
            f"X has {encoding.n_features} features, but init has shape {codebook.shape}"
        )
    return codebook, grid or Grid(codebook.shape[:-1]), names or own_names


def is_collapsed(som: Map) -> bool:
    """Tell whether all prototypes are one point, up to rounding."""
    codebook = prototypes_of(som).codebook
    rounding = _ROUNDING * np.abs(codebook[0])
    # The two ends nearly always settle it, without a look at all units.
    if len(codebook) == 1 or (np.abs(codebook[-1] - codebook[0]) > rounding).any():
        return False
    return bool((np.ptp(codebook, axis=0) <= rounding).all())


def revived(som: Map, summary: FeatureSummary) -> Map:
    """Spread a collapsed map out again. One unit would win all rows, and nothing part the units."""
    return moved(som, pca_codebook(summary, som.grid)) if is_collapsed(som) else som
