"""The batch map: `train`, its loop, and the update of Eq. 3."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.rows import require_observed
from fastsom.data.source import Data
from fastsom.geometry.coarse import resampled
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model.map import Map, MapLike, map_of, moved, prototypes_of
from fastsom.runtime.atomic import PathLike
from fastsom.runtime.pool import thread_count
from fastsom.search.planner import LastPlan
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats, require_gathered_with
from fastsom.training.checkpoint import Checkpoint, facts_of
from fastsom.training.epochs import Epoch, plan_epoch
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.schedule import MAX_EPOCHS, RadiusRequest
from fastsom.training.start import Init, Start, revived, start_of
from fastsom.training.sums import CentroidSums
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
        out of "number", "category", "identifier", "date", "describe" and "ignore", or a list of
        their ordered levels, and infers the others. By default every column is a number, and is
        used as it is.
    start_radius : float, optional
        By default a quarter of the grid's longest side, but no less than `radius`.
    neighborhood : {"gaussian", "cut_gaussian", "bubble", "epanechnikov"}, optional
        "gaussian" by default.
    metric : {"euclidean", "cosine", "correlation", "manhattan", "chebyshev"}, optional
        "euclidean" by default. It picks the winners; see `Map`.
    init : {"pca", "sample"}, array-like, Map or Segments
        Start on the principal axes, from rows drawn at random, or from a codebook. A `Map` also
        supplies the grid and every setting that is not passed.
    sample_weight : array-like of shape (n_samples,) or str, optional
        An integer weight counts as that many copies of the row. A name takes the weights from that
        column, which is then no feature.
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
    plan = partial(plan_epoch, first, radii, is_sampled=start.pool is not None)

    checkpoint = None
    n_saved = n_skipped = 0
    if watch.checkpoint is not None:
        facts = request.facts(first) | {"algorithm": "batch", "epochs": n_epochs}
        checkpoint = Checkpoint(
            watch.checkpoint, start, facts | facts_of(problem, start, init, seed)
        )
        saved, n_saved = checkpoint.resume(first)
        # A file has the map on its full grid, so epochs on a coarser one are run again.
        if n_saved and plan(n_saved - 1).grid is first.grid:
            som, n_skipped = saved, n_saved

    last_plan = LastPlan()
    for number in counted(n_epochs, watch.progress, first=n_skipped):
        epoch = plan(number)
        if epoch.grid != som.grid:
            som = _on_grid(som, epoch.grid, epoch.radius)
            last_plan = LastPlan()
        last_plan.searches_ahead = n_epochs - 1 - number
        som = revived(som, start.summary)

        stats = _voronoi_sets(som, start, epoch, last_plan, problem.threads)
        updated = _updated(som, stats, epoch.radius, problem.threads)  # Eq. 3
        som = updated if epoch.step == 1 else _part_way(som, updated, epoch.step)

        if watch.wants_maps and number >= n_saved:
            in_full = _on_grid(som, first.grid, float(radii[number]))
            if watch.stops_after(number, in_full, checkpoint):
                return in_full
    return som


def _voronoi_sets(
    som: Map, start: Start, epoch: Epoch, last_plan: LastPlan, threads: int
) -> VoronoiStats:
    """Find the winner of each of an epoch's rows, and sum up the rows that each unit wins."""
    prototypes = prototypes_of(som)
    if start.pool and epoch.n_sampled:
        sample = prototypes.metric.rows(start.pool.sample(epoch.n_sampled, turn=epoch.number))
        return Searcher(prototypes, threads, last_plan).voronoi(sample, scatter=False)
    stats = Searcher(prototypes, threads).voronoi(start.table, scatter=False)  # worth a new plan
    require_observed(stats.hits.sum())
    return stats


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
    return _updated(som, stats, radius, thread_count(n_jobs))


def _updated(som: Map, stats: VoronoiStats, radius: float, threads: int) -> Map:
    """Apply Eq. 3, ``m_j = sum_i h_ij N_i n_i / sum_i h_ij N_i``."""
    sums = CentroidSums(stats, threads)  # N_i n_i and N_i, for each unit i
    sums.over_neighborhoods(som.grid, som.neighborhood, radius)  # sum_i h_ij of both
    codebook = sums.ratios(otherwise=som.codebook)
    if np.isnan(codebook.min()):  # a feature's first values go to all units that lack it
        codebook = np.where(np.isnan(codebook), stats.mean, codebook)
    return moved(som, codebook, radius)
