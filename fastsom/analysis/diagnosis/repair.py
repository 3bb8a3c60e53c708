"""Mend the faults that a diagnosis finds in a map's order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import faults
from fastsom.analysis.diagnosis.diagnose import assess, find_disorder
from fastsom.analysis.diagnosis.ruin import find_ruin
from fastsom.decomposition import decompose
from fastsom.geometry.neighborhoods import final_radius
from fastsom.model import Map
from fastsom.quality.assessment import Assessment
from fastsom.runtime.pool import thread_count
from fastsom.training.batch import train
from fastsom.training.start import pca_codebook
from fastsom.training.survey import Survey

# Training anew moves every prototype, which only a clear gain justifies.
_WORTH_RETRAINING = 0.99
# Fewer rows than this cannot show that a map needs a larger radius.
_ROWS_FOR_RADIUS = 100


def repair(
    som: Map, X: ArrayLike, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Map:
    """Return a map with its faults of order undone, whose distortion on `X` is no higher.

    Swapped units and sharp twists are put back, which keeps every prototype. A stray prototype is
    replaced by the mean of its neighbours. A twist that training has smoothed, or a fold in flat
    data, takes new training from a large radius. A map without such faults is returned as it is.

    A disordered or collapsed map is trained anew, at the default radius if its own is to blame. A
    larger radius raises any map's distortion, so it is then the map error that is no higher.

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

    found = assess(som, table, None, threads)
    if ruin := [each.kind for each in find_ruin(found) if each.kind != "mismatch"]:
        return _restored(found, ruin[0])

    def distortion(candidate: Map) -> float:
        return decompose(candidate, table, n_jobs=threads).total

    best, lowest, disorder = som, found.decomposition.total, find_disorder(som, threads)
    put_back = faults.reordered(som, disorder.order)
    for stray in disorder.strays:
        put_back = _among_neighbors(put_back, *stray.units)
    if (
        not np.array_equal(put_back.codebook, som.codebook, equal_nan=True)
        and (total := distortion(put_back)) <= lowest
    ):
        best, lowest = put_back, total
    if disorder.needs_training:
        lowest *= _WORTH_RETRAINING
        for candidate in _retrained(put_back, table, threads):
            if (total := distortion(candidate)) < lowest:
                best, lowest = candidate, total
    return best


def _restored(found: Assessment, kind: str) -> Map:
    som, table, threads = found.som, found.unprepared, found.threads
    usual = final_radius(som.neighborhood, som.grid)
    radii = {usual, som.radius if kind == "disordered" else usual / 2}
    if found.sample[0].n_rows < max(_ROWS_FOR_RADIUS, 2 * som.grid.n_units) and usual > som.radius:
        radii = {som.radius}
    best = found
    for radius in sorted(radii, reverse=True):
        for candidate in _retrained(som.moved(som.codebook, radius), table, threads):
            tried = assess(candidate, table, None, threads)
            is_no_worse = (
                radius > som.radius or tried.decomposition.total <= found.decomposition.total
            )
            if is_no_worse and tried.summary.map_error < best.summary.map_error:
                best = tried
        if not find_ruin(best):
            break
    return best.som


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
