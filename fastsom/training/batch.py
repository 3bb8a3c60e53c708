"""The batch map: `train`, its loop, and the update of Eq. 3."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.rows import require_observed
from fastsom.data.source import Data
from fastsom.geometry.coarse import resampled
from fastsom.geometry.grid import Grid, GridLike
from fastsom.geometry.smoothing import along_line, neighborhood_sums, stencils
from fastsom.kernels.batch import divide_sums, weigh_centroids
from fastsom.kernels.smooth import SPAN
from fastsom.kernels.tile import CHUNK
from fastsom.model.map import Map, MapLike, map_of, moved, prototypes_of
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, aligned, round_up
from fastsom.runtime.atomic import PathLike
from fastsom.search.planner import LastPlan
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats, require_gathered_with
from fastsom.training.checkpoint import Checkpoint, facts_of
from fastsom.training.epochs import plan_epoch
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.schedule import MAX_EPOCHS, RadiusRequest
from fastsom.training.start import Init, revived, start_of
from fastsom.training.watching import UNWATCHED, Callback, Watch, counted

# From a start on the principal axes, more epochs than this hardly lower the errors.
DEFAULT_EPOCHS = 20


def train(
    X: Data,
    grid: GridLike | None = None,
    epochs: int | None = None,
    radius: ArrayLike | None = None,
    *,
    columns: ColumnsRequest = None,
    start_radius: float | None = None,
    neighborhood: str | None = None,
    metric: str | None = None,
    init: Init = "pca",
    sample_weight: ArrayLike | None = None,
    feature_weights: WeightsRequest = None,
    feature_names: Iterable[str] | None = None,
    sample_dims: str | Sequence[str] | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = False,
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
) -> Map:
    """Train a self-organizing map with the batch algorithm.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        NaN marks a missing value. Data frames and sparse matrices will do. Memory maps, h5py and
        Zarr arrays are streamed, and Dask collections are searched where their chunks are.
    grid : Grid or shape, optional
        By default a rectangular sheet of about ``5 sqrt(n_samples)`` units, whose sides follow the
        data's two leading principal axes.
    epochs : int, optional
        Passes over all rows. With 0 you get the starting map. By default there are 20 epochs, of
        which the last reads all rows and the others as many as their radius needs.
    radius : float or sequence of float, optional
        The final radius, reached geometrically from `start_radius`, or one radius per epoch.
        The default is 1 from 8 × 8 units on, and falls to 0.45 for 5 × 5 and below. At 0 an epoch
        is one of k-means.
    columns : "auto" or dict, optional
        Infer each column's role and scale; see ``som.columns``. A dict gives some columns a role,
        out of "number", "category", "identifier", "date" and "ignore", and infers the others. By
        default every column is a number, and is used as it is.
    start_radius : float, optional
        By default a quarter of the grid's longest side, but no less than `radius`.
    neighborhood : {"gaussian", "cut_gaussian", "bubble", "epanechnikov"}, optional
        "gaussian" by default.
    metric : {"euclidean", "cosine", "correlation", "manhattan", "chebyshev"}, optional
        "euclidean" by default. It picks the winners; see `Map`.
    init : {"pca", "sample"}, array-like, Map or Segments
        Start on the principal axes, from rows drawn at random, or from a codebook. A `Map` also
        supplies the grid and every setting that is not passed.
    sample_weight : array-like of shape (n_samples,), optional
        An integer weight counts as that many copies of the row.
    feature_weights : array-like of shape (n_features,) or "standardize", optional
        Factors on the squared differences. "standardize" uses 1 / variance, so that features of any
        scale count alike while the codebook stays in the data's units. With `columns`, they are
        factors on each column's own weight.
    feature_names : sequence of str, optional
        By default the columns of a data frame.
    sample_dims : str or sequence of str, optional
        The dimensions of an xarray that span the samples. The others span the features.
    seed : int or None
        For ``init="sample"``. None draws a fresh one.
    n_jobs : int, optional
        The number of threads. The default is all cores. It never changes a result.
    progress : bool
        Show a progress bar on standard error.
    callback : callable, optional
        Called as ``callback(epoch, som)`` after each epoch, counting from 0. It may raise
        `StopIteration` to end the training there.
    checkpoint : path, optional
        Save the map here after each epoch. If the file is there, the same call goes on from it, to
        the same codebook. A file from another call or other data is an error, and is left alone.

    Examples
    --------
    >>> som = train([[0, 0], [0, 1], [10, 10], [10, 11]], (1, 2), radius=0)
    >>> som.codebook
    array([[ 0. ,  0.5],
           [10. , 10.5]])
    """
    problem = prepare(
        X,
        sample_weight,
        columns=columns,
        feature_weights=feature_weights,
        feature_names=feature_names,
        sample_dims=sample_dims,
        metric=metric,
        neighborhood=neighborhood,
        init=init,
        n_jobs=n_jobs,
    )
    watch = Watch(progress, callback, checkpoint)
    return fit(
        problem, grid, epochs, radius, start_radius=start_radius, init=init, seed=seed, watch=watch
    )


def fit(
    problem: Problem,
    grid: GridLike | None = None,
    epochs: int | None = None,
    radius: ArrayLike | None = None,
    *,
    start_radius: float | None = None,
    init: Init = "pca",
    seed: int | None = 0,
    watch: Watch = UNWATCHED,
) -> Map:
    """Train a map for a problem. The arguments are those of `train`."""
    request = RadiusRequest.of(radius, start_radius)
    n_epochs = _count_epochs(epochs, request)
    start = start_of(
        problem,
        grid,
        init,
        checks.generator(seed),
        may_sample=epochs is None and request.listed is None,
        wants_digest=watch.checkpoint is not None,
    )
    radii = request.per_epoch(start.som, n_epochs)
    som = first = moved(start.som, start.som.codebook, request.final_for(start.som))
    is_sampled = start.pool is not None

    checkpoint = None
    done = 0
    resumed_at = 0
    if watch.checkpoint is not None:
        schedule = request.facts(first) | {"algorithm": "batch", "epochs": n_epochs}
        checkpoint = Checkpoint(
            watch.checkpoint, start, schedule | facts_of(problem, start, init, seed)
        )
        saved, done = checkpoint.resume(first)
        # A map on a coarser grid is not saved as it is, but is soon had again.
        if not done or plan_epoch(first, radii, done - 1, is_sampled=is_sampled).grid is first.grid:
            som, resumed_at = saved, done

    metric = prototypes_of(first).metric
    last_plan = LastPlan()
    for number in counted(n_epochs, watch.progress, first=resumed_at):
        epoch = plan_epoch(first, radii, number, is_sampled=is_sampled)
        if epoch.grid != som.grid:
            som = _on_grid(som, epoch.grid, epoch.radius)
            last_plan = LastPlan()
        som = revived(som, start.origin)

        # Find each row's winner, and sum up each unit's Voronoi set.
        if start.pool and epoch.n_sampled:
            rows = metric.rows(start.pool.sample(epoch.n_sampled, turn=number))
        else:
            rows = start.table
        last_plan.searches_ahead = n_epochs - 1 - number
        reused_plan = None if rows is start.table else last_plan  # all rows repay a new plan
        stats = Searcher(prototypes_of(som), problem.threads, reused_plan).voronoi(
            rows, scatter=False
        )
        if rows is start.table:
            require_observed(stats.hits.sum())

        # Move each prototype to the mean of the Voronoi sets around it (Eq. 3).
        updated = moved(
            som, _next_codebook(som, stats, epoch.radius, problem.threads), epoch.radius
        )
        som = updated if epoch.step == 1 else _part_way(som, updated, epoch.step)

        if watch.wants_maps and number >= done:
            in_full = _on_grid(som, first.grid, radii[number])
            if watch.stops_after(number, in_full, checkpoint):
                return in_full
    return som


def _count_epochs(epochs: int | None, request: RadiusRequest) -> int:
    if epochs is None:
        epochs = DEFAULT_EPOCHS if request.listed is None else len(request.listed)
    epochs = checks.integer(epochs, "epochs", 0, MAX_EPOCHS)
    if request.listed is not None and len(request.listed) != epochs:
        raise ValueError(f"radius has {len(request.listed)} values, but epochs is {epochs}")
    return epochs


def _on_grid(som: Map, grid: Grid, radius: float) -> Map:
    if grid == som.grid:
        return som
    return moved(som, resampled(som.codebook, som.grid, grid), radius, grid=grid)


def _part_way(som: Map, updated: Map, step: float) -> Map:
    held_back = (1 - step) * np.nan_to_num(som.codebook - updated.codebook)
    return moved(som, updated.codebook + held_back, updated.radius)


def batch_step(
    som: MapLike, stats: VoronoiStats, radius: float | None = None, *, n_jobs: int | None = None
) -> Map:
    """Return the map after one batch update (Eq. 3), ``m_j = sum h_ij N_i n_i / sum h_ij N_i``.

    A prototype, or a feature of one, that no weight reaches stays as it was.

    Parameters
    ----------
    som : Map
    stats : VoronoiStats
        From ``som.voronoi``; add up those of several parts to train on data that come in parts.
    radius : float, optional
        The radius of this update and of the new map. By default the map's own.
    n_jobs : int, optional

    Examples
    --------
    >>> som = Map([[0], [10]], (2,))
    >>> batch_step(som, som.voronoi([[1], [3], [8]]), radius=0).codebook.ravel()
    array([2., 8.])
    """
    if not isinstance(stats, VoronoiStats):
        raise TypeError(f"expected the VoronoiStats of som.voronoi(X), not {type(stats).__name__}")
    som = map_of(som)
    require_gathered_with(stats, prototypes_of(som))
    radius = som.radius if radius is None else checks.non_negative(radius, "radius")
    return moved(som, _next_codebook(som, stats, radius, pool.thread_count(n_jobs)), radius)


def _next_codebook(som: Map, stats: VoronoiStats, radius: float, threads: int) -> Floats:
    """Compute Eq. 3: weigh the centroids, sum over each neighborhood, and divide."""
    n_units, _, width = stats.moments.shape
    has_gaps = stats.has_gaps

    # Each unit's row holds N_i n_i, and then N_i: for each feature if there are gaps, or else once.
    n_used = 2 * width if has_gaps else width + CHUNK
    counts = slice(width, width + (som.n_features if has_gaps else 1))
    sums = aligned((n_units, round_up(n_used, SPAN)), np.float64)
    sums[:, n_used:] = 0
    extremes = np.empty((2, width))  # of the centroids, beyond which rounding must not take a mean
    heaviest = float(stats.hits.max()) or 1.0
    arguments = stats.moments, heaviest, has_gaps, sums, extremes
    pool.run_ranges(weigh_centroids, width // CHUNK, 25 * n_units, threads, *arguments)

    # Sum both over each unit's neighborhood, with the weights h_ij of Eq. 2.
    on_line = along_line(sums, counts, som.grid, som.neighborhood, radius)
    if on_line is not None:
        sums = on_line
    else:
        for stencil in stencils(som.grid, som.neighborhood, radius):  # each frees the one before
            sums = neighborhood_sums(sums, [stencil], threads)

    codebook = np.empty_like(som.codebook)
    outputs = extremes, som.codebook, codebook
    pool.run_ranges(divide_sums, n_units, 3 * width, threads, sums, has_gaps, *outputs)
    if np.isnan(codebook.min()):  # a feature's first values go to all units that lack it
        codebook = np.where(np.isnan(codebook), stats.mean, codebook)
    return codebook
