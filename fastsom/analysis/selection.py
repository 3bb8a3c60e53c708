"""Choosing a map: the three terms across final radii, and across the epochs of one training."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.intake import as_source
from fastsom.data.source import Data, Source
from fastsom.decomposition import Decomposition
from fastsom.geometry.grid import GridLike
from fastsom.model.map import MapLike, encoding_of, map_of
from fastsom.quality.assessment import assess
from fastsom.runtime.arrays import Floats
from fastsom.runtime.pool import thread_count
from fastsom.training.batch import train
from fastsom.training.watching import counted

# Each repeat leaves out this share of the rows: enough to vary the map, and not its size.
_LEFT_OUT = 0.1


def _totals(d: Decomposition) -> list[float]:
    return [term.total for term in d.terms.values()]


def _shares(terms: Floats) -> Floats:
    totals = terms.sum(axis=-1, keepdims=True)
    return np.asarray(terms / np.where(totals > 0, totals, 1))


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The results of `radius_sweep`. A last axis of 3 holds E_qx, E_nb and E_nv.

    Attributes
    ----------
    radii : ndarray of shape (n_radii,)
    terms : ndarray of shape (n_radii, repeats, 3)
    quantization_error, topographic_error, combined_error : ndarray of shape (n_radii, repeats)
    explained_variance, map_error : ndarray of shape (n_radii, repeats)
    """

    radii: Floats
    terms: Floats
    quantization_error: Floats
    topographic_error: Floats
    combined_error: Floats
    explained_variance: Floats
    map_error: Floats

    @property
    def shares(self) -> Floats:
        """The mean share of each term, of shape (n_radii, 3)."""
        return np.asarray(_shares(self.terms).mean(axis=1))

    @property
    def interval(self) -> Floats:
        """The range that holds the shares of 95% of the repeats, of shape (2, n_radii, 3)."""
        return np.asarray(np.percentile(_shares(self.terms), [2.5, 97.5], axis=1))

    def __repr__(self) -> str:
        errors = (
            self.quantization_error,
            self.topographic_error,
            self.explained_variance,
            self.map_error,
        )
        lines = [
            "radius    E_qx    E_nb    E_nv  quantization   topographic     explained     map error"
        ]
        for i, radius in enumerate(self.radii):
            shares = "".join(f"{share:8.1%}" for share in self.shares[i])
            lines.append(f"{radius:6.3g}{shares}" + "".join(f"{e[i].mean():14.4g}" for e in errors))
        return "\n".join(lines)


def radius_sweep(
    X: Data,
    grid: GridLike | None = None,
    radii: ArrayLike = (0, 0.5, 1, 1.5, 2, 3, 4, 6),
    repeats: int = 5,
    *,
    seed: int | None = 0,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Sweep:
    """Train and evaluate maps at each final radius, as the paper's Figs. 1 and 2 do.

    A larger radius gives a stiffer map: better ordered, and farther from the data. The map
    error weighs the two, and is lowest at a good compromise.

    Parameters
    ----------
    X, grid, sample_weight, n_jobs, progress
        As for `train`.
    radii : sequence of float
    repeats : int
        The first uses all rows. Each other leaves out a random tenth, drawn from `seed`.
    **options
        Passed on to `train`.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((500, 2))
    >>> radius_sweep(X, (6, 6), radii=[0, 1], repeats=3).shares.round(1)
    array([[1. , 0. , 0. ],
           [0.1, 0.3, 0.6]])
    """
    whole = as_source(X, sample_weight, options.pop("sample_dims", None))
    source = whole
    finals = checks.finite_array(radii, "radii")
    if finals.ndim != 1 or not len(finals) or finals.min() < 0:
        raise ValueError("radii must be a list of final radii, none of them negative")
    seeds = checks.generator(seed).integers(2**62, size=checks.integer(repeats, "repeats", 1))
    results = np.empty((len(finals), len(seeds), 8))
    for number in counted(len(finals) * len(seeds), progress, "map"):
        repeat, i = divmod(number, len(finals))
        if repeat and i == 0:
            source = _most_of(whole, seeds[repeat])
        som = train(source, grid, radius=finals[i], seed=seeds[repeat], n_jobs=n_jobs, **options)
        grid = som.grid  # the first map settles it for all
        assessment = assess(som, encoding_of(som).table(source), thread_count(n_jobs))
        results[i, repeat] = *_totals(assessment.decomposition), *astuple(assessment.summary)
    return Sweep(finals, results[..., :3], *np.moveaxis(results[..., 3:], -1, 0))


def _most_of(source: Source, seed: int) -> Source:
    """Leave out a random part of the rows."""
    rows = np.arange(source.n_rows)
    if source.weights is not None:
        rows = np.flatnonzero(np.array(source.weights))
    shuffled = np.random.default_rng(seed).permutation(rows)
    return source.without(shuffled[: int(_LEFT_OUT * len(rows))])


class History:
    """A training callback that records the three terms, the fit and the order after each epoch.

    That costs one more pass over `X` per epoch. `X` may be a sample, or held-out data.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> history = History(X)
    >>> som = train(X, (8, 8), epochs=3, callback=history)
    >>> history.radii.round(2), history.terms.shape
    (array([2.  , 1.41, 1.  ]), (3, 3))
    """

    def __init__(
        self, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
    ) -> None:
        self._data = (X, sample_weight)
        self._n_jobs = n_jobs
        self._records: list[list[float]] = []

    def __call__(self, epoch: int, som: MapLike) -> None:
        """Record one epoch."""
        som = map_of(som)
        assessment = assess(som, encoding_of(som).table(*self._data), thread_count(self._n_jobs))
        errors = assessment.quantization_error, assessment.topographic_error
        self._records.append([som.radius, *_totals(assessment.decomposition), *errors])

    @property
    def radii(self) -> Floats:
        """The radius of each epoch."""
        return np.reshape(self._records, (-1, 6))[:, 0]

    @property
    def terms(self) -> Floats:
        """E_qx, E_nb and E_nv after each epoch, of shape (n_epochs, 3)."""
        return np.reshape(self._records, (-1, 6))[:, 1:4]

    @property
    def quantization_error(self) -> Floats:
        """The fit after each epoch."""
        return np.reshape(self._records, (-1, 6))[:, 4]

    @property
    def topographic_error(self) -> Floats:
        """The order after each epoch."""
        return np.reshape(self._records, (-1, 6))[:, 5]

    @property
    def shares(self) -> Floats:
        """The terms as fractions of their sum."""
        return _shares(self.terms)

    def __repr__(self) -> str:
        lines = ["epoch  radius        E_qx        E_nb        E_nv  quantization   topographic"]
        for epoch, (radius, *terms) in enumerate(self._records):
            lines.append(
                f"{epoch:5}{radius:8.3g}"
                + "".join(f"{term:12.5g}" for term in terms[:3])
                + "".join(f"{error:14.4g}" for error in terms[3:])
            )
        return "\n".join(lines)
