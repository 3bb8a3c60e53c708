"""Mend the faults that a diagnosis finds in a map's order."""

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.diagnosis.diagnose import assess_for_diagnosis
from fastsom.analysis.diagnosis.disorder import find_disorder
from fastsom.analysis.diagnosis.folds import count_creased
from fastsom.analysis.diagnosis.retraining import distortion, retrained
from fastsom.analysis.diagnosis.ruin import find_ruin
from fastsom.data.source import Data
from fastsom.geometry.neighborhoods import final_radius
from fastsom.model.map import Map, MapLike, encoding_of, map_of, moved
from fastsom.quality.assessment import Assessment
from fastsom.runtime.pool import thread_count

# Fewer rows than this cannot show that a map needs a larger radius.
_LEAST_ROWS = 100
# Nor can fewer for each unit, since most units would then win one row or none.
_ROWS_PER_UNIT = 2


def repair(
    som: MapLike, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
) -> Map:
    """Return a map with its faults of order undone, whose distortion on `X` is no higher.

    Swapped units and sharp twists are put back, which keeps every prototype. A stray prototype is
    replaced by the mean of its neighbours. A twist that training has smoothed, or a fold in flat
    data, takes new training from a large radius. A map without such faults is returned as it is,
    and none is trained on data that have moved.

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
    som = map_of(som)
    features = encoding_of(som).table(X, sample_weight)
    assessment = assess_for_diagnosis(som, features, thread_count(n_jobs))
    ruin = find_ruin(assessment)
    if ruin and ruin.kind != "mismatch":
        return _restored(assessment, ruin.kind)
    return _put_in_order(assessment, may_train=not ruin)


def _put_in_order(assessment: Assessment, *, may_train: bool) -> Map:
    """Undo the local faults, and train further if that is not enough. Keep what helps."""
    som, threads = assessment.som, assessment.threads
    table = assessment.table
    disorder = find_disorder(assessment)
    put_back = disorder.put_back

    best, lowest = som, assessment.decomposition.total
    has_changed = not np.array_equal(put_back.codebook, som.codebook, equal_nan=True)
    if has_changed and (total := distortion(put_back, table, threads)) <= lowest:
        best, lowest = put_back, total
    if disorder.needs_training and may_train:
        has_fold = any(finding.kind == "fold" for finding in disorder.findings)
        for candidate in retrained(put_back, assessment.features, threads):
            keeps_fold = has_fold and count_creased(candidate) >= count_creased(put_back)
            if not keeps_fold and (total := distortion(candidate, table, threads)) < lowest:
                best, lowest = candidate, total
    return best


def _restored(ruined: Assessment, kind: str) -> Map:
    """Train a ruined map anew, and keep what has the lowest map error."""
    som, features, threads = ruined.som, ruined.features, ruined.threads
    radius = _sound_radius(ruined, kind)
    best = ruined
    for candidate in retrained(moved(som, som.codebook, radius), features, threads):
        tried = assess_for_diagnosis(candidate, features, threads)
        # A larger radius raises any map's distortion.
        is_no_worse = radius > som.radius or tried.decomposition.total <= ruined.decomposition.total
        if is_no_worse and tried.summary.map_error < best.summary.map_error:
            best = tried
    return best.som


def _sound_radius(ruined: Assessment, kind: str) -> float:
    """Return the default radius if the map's own is to blame, and else its own."""
    som = ruined.som
    usual = final_radius(som.neighborhood, som.grid)
    if som.radius > usual:
        return usual if kind == "collapsed" else som.radius
    needed = max(_LEAST_ROWS, _ROWS_PER_UNIT * som.grid.n_units)
    return usual if ruined.sample.table.n_rows >= needed else som.radius
