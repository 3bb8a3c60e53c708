"""`train`: the batch map."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.geometry.grid import GridLike
from fastsom.model import Map
from fastsom.runtime.atomic import PathLike
from fastsom.training.epochs import Epochs
from fastsom.training.features import Features
from fastsom.training.run import Callback, Run
from fastsom.training.schedule import MAX_EPOCHS, RadiusRequest
from fastsom.training.start import Init, Settings

DEFAULT_EPOCHS = 20


def train(
    X: Any,
    grid: GridLike | None = None,
    epochs: int | None = None,
    radius: ArrayLike | None = None,
    *,
    columns: str | Mapping[Any, str] | Columns | None = None,
    start_radius: float | None = None,
    neighborhood: str | None = None,
    metric: str | None = None,
    init: Init = "pca",
    sample_weight: ArrayLike | None = None,
    feature_weights: ArrayLike | str | None = None,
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
    init : {"pca", "sample"}, array-like or Map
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
    request = RadiusRequest.of(radius, start_radius)
    may_sample = epochs is None and request.listed is None
    if epochs is None:
        epochs = DEFAULT_EPOCHS if request.listed is None else len(request.listed)
    epochs = checks.integer(epochs, "epochs", 0, MAX_EPOCHS)
    if request.listed is not None and len(request.listed) != epochs:
        raise ValueError(f"radius has {len(request.listed)} values, but epochs is {epochs}")
    features = Features.of(
        X,
        sample_weight,
        init=init,
        columns=columns,
        sample_dims=sample_dims,
        feature_names=feature_names,
        feature_weights=feature_weights,
    )
    run = Run(
        features,
        Settings(grid, init, neighborhood, metric, seed),
        n_jobs,
        callback,
        checkpoint,
        may_sample=may_sample,
    )

    radii = request.listed
    if radii is None:
        radii = request.decay(run.som, epochs, np.arange(epochs, dtype=np.float64))
    run.som = run.som.moved(run.som.codebook, request.final_for(run.som))
    facts = request.facts(run.som) | {"algorithm": "batch"}
    first, left = run.som, run.epochs(epochs, facts, progress)
    trainer = Epochs(run.start, radii, run.threads)
    som = trainer.resumed(first, run.som, run.done)
    for epoch in left:
        som = trainer.after(som, epoch)
        run.finish_epoch(trainer.in_full(som, epoch) if run.is_watched else som)
    return run.som
