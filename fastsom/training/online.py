"""Online training (Eq. 1)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.grid import GridLike
from fastsom.kernels.online import Steps
from fastsom.model.map import Map, moved
from fastsom.runtime.arrays import Floats, Indices
from fastsom.runtime.atomic import PathLike
from fastsom.training.checkpoint import Checkpoint, facts_of
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.schedule import MAX_EPOCHS, RadiusRequest
from fastsom.training.start import Init, start_of
from fastsom.training.stepper import Stepper
from fastsom.training.watching import UNWATCHED, Callback, Watch, counted

# From an ordered start, a map has settled after about so many steps per unit.
_DEFAULT_STEPS_PER_UNIT = 300


def train_online(
    X: Data,
    grid: GridLike | None = None,
    epochs: int | None = None,
    learning_rate: ArrayLike = 0.5,
    shuffle: bool = True,
    *,
    columns: ColumnsRequest = None,
    radius: ArrayLike | None = None,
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
    return fit_online(
        problem,
        grid,
        epochs,
        radius,
        learning_rate=learning_rate,
        shuffle=shuffle,
        start_radius=start_radius,
        init=init,
        seed=seed,
        watch=watch,
    )


def fit_online(
    problem: Problem,
    grid: GridLike | None = None,
    epochs: int | None = None,
    radius: ArrayLike | None = None,
    *,
    learning_rate: ArrayLike = 0.5,
    shuffle: bool = True,
    start_radius: float | None = None,
    init: Init = "pca",
    seed: int | None = 0,
    watch: Watch = UNWATCHED,
) -> Map:
    """Train a map for a problem. The arguments are those of `train_online`."""
    request = RadiusRequest.of(radius, start_radius)
    rates = _check_rates(learning_rate)
    if not problem.table.is_resident:
        raise TypeError(
            "online training needs rows in any order, which this X cannot give at speed; "
            "use fastsom.train, or pass np.asarray(X) if that fits in memory"
        )
    n_rows, threads = problem.table.n_rows, problem.threads
    epochs = _count_epochs(epochs, n_rows, request, rates)
    rng = checks.generator(seed)
    start = start_of(problem, grid, init, rng)
    som = start.som
    if epochs is None:
        epochs = math.ceil(_DEFAULT_STEPS_PER_UNIT * som.grid.n_units / n_rows)
    schedule = _Schedule(som, start.table, epochs, request, rates, _relative_weights(start.table))

    checkpoint, done = None, 0
    if watch.checkpoint is not None:
        facts = request.facts(som) | {
            "learning_rate": rates,
            "shuffle": bool(shuffle),
            "algorithm": "online",
            "epochs": epochs,
        }
        checkpoint = Checkpoint(
            watch.checkpoint, start, facts | facts_of(problem, start, init, seed)
        )
        som, done = checkpoint.resume(som)
    if shuffle:
        for _ in range(done):  # the generator must stand where the first run left it
            rng.permutation(n_rows)

    means = start.summary.means  # this pass also checks the values
    stepper = Stepper(som, means, threads)
    for epoch in counted(epochs, watch.progress, first=done):
        order = rng.permutation(n_rows) if shuffle else np.arange(n_rows)
        for first in range(0, n_rows, stepper.steps_at_once):
            steps = schedule.steps(
                order[first : first + stepper.steps_at_once], epoch * n_rows + first
            )
            stepper.take(steps)
        if som.metric in ("cosine", "correlation"):
            # Go on from the rescaled codebook, which is the one that a checkpoint would hold.
            stepper = Stepper(moved(start.som, stepper.codebook), means, threads)
        if watch.wants_maps:
            som = moved(som, stepper.codebook, float(steps.radii[-1]))
            if watch.stops_after(epoch, som, checkpoint):
                return som
    return moved(som, stepper.codebook, request.final_for(start.som))


@dataclass(frozen=True)
class _Schedule:
    """The radius and the learning rate of each step."""

    som: Map
    table: Table
    epochs: int
    request: RadiusRequest
    rates: Floats  #: the first alone, or a list
    weights: Floats | None

    def steps(self, rows: Indices, first: int) -> Steps:
        """Return the steps that visit some rows, from the step numbered `first` on."""
        numbers = first + np.arange(len(rows))
        n_steps = self.epochs * self.table.n_rows

        def listed(values: Floats) -> Floats:
            return values[numbers if len(values) == n_steps else numbers // self.table.n_rows]

        if self.request.listed is None:
            radii = self.request.decay(self.som, n_steps, numbers.astype(np.float64))
        else:
            radii = listed(self.request.listed)
        rates = listed(self.rates) if self.rates.ndim else self.rates * (1 - numbers / n_steps)
        if self.weights is not None:
            rates = _repeated(rates, self.weights[rows])
        return Steps(np.array(self.table.read(rows), np.float64), radii, rates)


def _relative_weights(table: Table) -> Floats | None:
    weights = table.weights_of(slice(0, table.n_rows))
    return None if weights is None else weights / weights[weights > 0].mean()


def _check_rates(learning_rate: ArrayLike) -> Floats:
    rates = checks.finite_array(learning_rate, "learning_rate")
    if rates.ndim > 1 or not rates.size or not 0 <= rates.min() <= rates.max() <= 1:
        raise ValueError("learning_rate must be a number from 0 to 1, or a list of them")
    return rates


def _count_epochs(
    epochs: int | None, n_rows: int, request: RadiusRequest, rates: Floats
) -> int | None:
    """Return the epochs that were given, or that lists of radii or rates imply."""
    lengths = {}
    if request.listed is not None:
        lengths["radius"] = len(request.listed)
    if rates.ndim:
        lengths["learning_rate"] = len(rates)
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
