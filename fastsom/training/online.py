"""Online training (Eq. 1)."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.geometry.grid import GridLike
from fastsom.kernels.online import Steps
from fastsom.model import Map
from fastsom.runtime.arrays import Floats, Indices
from fastsom.runtime.atomic import PathLike
from fastsom.training.features import Features
from fastsom.training.run import Callback, Run
from fastsom.training.schedule import MAX_EPOCHS, RadiusRequest
from fastsom.training.start import Init, Settings
from fastsom.training.stepper import Stepper

_DEFAULT_STEPS_PER_UNIT = 300


def train_online(
    X: Any,
    grid: GridLike | None = None,
    epochs: int | None = None,
    learning_rate: ArrayLike = 0.5,
    shuffle: bool = True,
    *,
    columns: str | Mapping[Any, str] | Columns | None = None,
    radius: ArrayLike | None = None,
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
    """Train a map one sample at a time: ``m_j += rate * h(winner, j) * (x - m_j)``.

    `train` is much faster. Parameters that are not listed here are as there.

    Parameters
    ----------
    epochs : int, optional
        Passes over the data. By default enough for 300 steps per unit, and at least one.
    learning_rate : float or sequence of float
        From 0 to 1. One number is the first rate, and falls linearly toward 0.
    shuffle : bool
        Visit the rows in a new random order in each epoch, drawn from `seed`.
    radius : float or sequence of float, optional
        One number is the final radius, and the radius shrinks with every step. A list, here and for
        `learning_rate`, has one value per step or one per epoch. Without `epochs`, it is read per
        step if its length is a multiple of the number of samples.
    sample_weight : array-like of shape (n_samples,), optional
        Only their ratios matter. A row of w times the mean positive weight turns a learning rate a
        into ``1 - (1 - a)**w``.

    Examples
    --------
    >>> train_online([[8.0]], (1,), init=[[0.0]], learning_rate=[0.5, 0.5]).codebook
    array([[6.]])
    """
    request, rates = RadiusRequest.of(radius, start_radius), _check_rates(learning_rate)
    features = Features.of(
        X,
        sample_weight,
        init=init,
        columns=columns,
        sample_dims=sample_dims,
        feature_names=feature_names,
        feature_weights=feature_weights,
    )
    table = features.table
    if not table.is_resident:
        raise TypeError(
            "online training needs rows in any order, which this X cannot give at speed; "
            "use fastsom.train, or pass np.asarray(X) if that fits in memory"
        )
    n_rows, weights = table.n_rows, table.weights_of(slice(0, table.n_rows))
    if weights is not None:
        weights = weights / weights[weights > 0].mean()
    lists = {"radius": request.listed, "learning_rate": rates if rates.ndim else None}
    epochs = _count_epochs(epochs, n_rows, {k: len(v) for k, v in lists.items() if v is not None})
    run = Run(
        features, Settings(grid, init, neighborhood, metric, seed), n_jobs, callback, checkpoint
    )
    start, table = run.som, run.start.table
    if epochs is None:
        epochs = math.ceil(_DEFAULT_STEPS_PER_UNIT * start.grid.n_units / n_rows)
    n_steps = epochs * n_rows

    def steps(rows: Indices, numbers: Indices) -> Steps:
        def listed(values: Floats) -> Floats:
            return values[numbers if len(values) == n_steps else numbers // n_rows]

        if request.listed is None:
            radii = request.decay(start, n_steps, numbers.astype(np.float64))
        else:
            radii = listed(request.listed)
        rate = listed(rates) if rates.ndim else rates * (1 - numbers / n_steps)
        if weights is not None:
            rate = _repeated(rate, weights[rows])
        return Steps(np.array(table.read(rows), np.float64), radii, rate)

    facts = {"learning_rate": rates, "shuffle": bool(shuffle), "algorithm": "online"}
    left = run.epochs(epochs, request.facts(start) | facts, progress)
    means, is_rescaled = run.start.survey.means, start.metric in ("cosine", "correlation")
    stepper = Stepper(run.som, means, run.threads)  # the pass for the means checks the values
    orders = (run.rng.permutation(n_rows) if shuffle else np.arange(n_rows) for _ in range(epochs))
    for epoch, order in zip(left, itertools.islice(orders, run.done, None), strict=False):
        for first in range(0, n_rows, stepper.steps_at_once):
            rows = order[first : first + stepper.steps_at_once]
            taken = steps(rows, epoch * n_rows + first + np.arange(len(rows)))
            stepper.take(taken)
        if is_rescaled:  # go on from the very codebook that a checkpoint would hold
            stepper = Stepper(start.moved(stepper.codebook, 0), means, run.threads)
        if run.is_watched:
            run.finish_epoch(run.som.moved(stepper.codebook, float(taken.radii[-1])))
    return run.som if run.is_stopped else run.som.moved(stepper.codebook, request.final_for(start))


def _check_rates(learning_rate: ArrayLike) -> Floats:
    rates = checks.finite_array(learning_rate, "learning_rate")
    if rates.ndim > 1 or not rates.size or not 0 <= rates.min() <= rates.max() <= 1:
        raise ValueError("learning_rate must be a number from 0 to 1, or a list of them")
    return rates


def _count_epochs(epochs: int | None, n_rows: int, lengths: dict[str, int]) -> int | None:
    """Return the epochs that were given, or that lists of these lengths imply."""
    if epochs is None and not lengths:
        return None
    if epochs is None:
        longest = max(lengths.values())
        epochs = longest if longest % n_rows else longest // n_rows
    epochs = checks.integer(epochs, "epochs", 0, MAX_EPOCHS)
    for name, length in lengths.items():
        if length not in (epochs, epochs * n_rows):
            raise ValueError(
                f"{name} has {length} values; it needs one per epoch ({epochs}) "
                f"or one per step ({epochs * n_rows})"
            )
    return epochs


def _repeated(rates: Floats, times: Floats) -> Floats:
    """Return ``1 - (1 - rates)**times``, without losing a small result to rounding."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(times > 0, -np.expm1(times * np.log1p(-rates)), 0.0)
