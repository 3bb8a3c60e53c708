"""Mend the faults that a diagnosis finds in a map's order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import faults
from fastsom.analysis.diagnosis.diagnose import find_disorder
from fastsom.decomposition import decompose
from fastsom.model import Map
from fastsom.runtime.pool import thread_count
from fastsom.training.batch import train
from fastsom.training.start import pca_codebook
from fastsom.training.survey import Survey

# Training anew moves every prototype, which only a clear gain justifies.
_WORTH_RETRAINING = 0.99


def repair(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Map:
    """Return a map whose distortion on `X` is no higher, with its faults of order undone.

    Swapped units and sharp twists are put back, which keeps every prototype. A stray prototype is
    replaced by the mean of its neighbours. A twist that training has smoothed, or a fold in flat
    data, takes new training from a large radius. A map without such faults is returned as it is.

    Examples
    --------
    >>> import fastsom
    >>> X = np.random.default_rng(0).random((2000, 2))
    >>> som = fastsom.train(X, (10, 10))
    >>> np.array_equal(repair(fastsom.faults.swap(som, 12, 77), X).codebook, som.codebook)
    True
    """
    table: Any = Map.check(som).matched(X, sample_weight)
    threads = thread_count(n_jobs)

    def distortion(candidate: Map) -> float:
        return decompose(candidate, table, n_jobs=threads).total

    best, lowest, disorder = som, distortion(som), find_disorder(som, threads)
    put_back = faults.reordered(som, disorder.order)
    for stray in disorder.strays:
        put_back = _among_neighbors(put_back, *stray.units)
    if (
        not np.array_equal(put_back.codebook, som.codebook)
        and (total := distortion(put_back)) <= lowest
    ):
        best, lowest = put_back, total
    if disorder.needs_training:
        lowest *= _WORTH_RETRAINING
        for candidate in _retrained(put_back, table, threads):
            if (total := distortion(candidate)) < lowest:
                best, lowest = candidate, total
    return best


def _among_neighbors(som: Map, unit: int) -> Map:
    starts, units, _ = som.grid.neighbors
    codebook = som.codebook.copy()
    codebook[unit] = codebook[units[starts[unit] : starts[unit + 1]]].mean(axis=0)
    return som.moved(codebook, som.radius, som.unit_labels)


def _retrained(som: Map, table: Any, threads: int) -> Iterator[Map]:
    """Stiffen the map and let it settle again; then start afresh on the principal axes."""
    yield train(table, init=som, n_jobs=threads)
    survey = Survey(som.table(table), som.feature_weights, threads)
    yield train(table, init=som.moved(pca_codebook(survey, som.grid), som.radius), n_jobs=threads)
