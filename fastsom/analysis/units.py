"""What people do with a trained map: summarise other columns by unit, and fill in gaps."""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.intake import as_table
from fastsom.data.table import Table
from fastsom.model import Map
from fastsom.runtime import pool
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.runtime.limits import MAX_MAGNITUDE, require_memory
from fastsom.runtime.pool import thread_count
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher, at_winners
from fastsom.search.stats import VoronoiStats

_VALUES_AT_ONCE = 2**16


class LabelCounts(NamedTuple):
    """The sorted distinct `labels`, and the (n_units, n_labels) summed weights of each."""

    labels: Array
    counts: Floats


def column_stats(
    n_units: int, winners: Indices, values: Any, sample_weight: ArrayLike | None, threads: int
) -> VoronoiStats:
    """Return the statistics of other columns, grouped by the samples' winners."""
    if np.ndim(values) == 1:
        values = (
            values.to_frame() if hasattr(values, "to_frame") else np.asanyarray(values)[:, None]
        )
    table = as_table(values, sample_weight)
    if table.n_rows != len(winners):
        raise ValueError(f"values has {table.n_rows} rows, but X has {len(winners)}")
    blank = Prototypes.blank(n_units, table.n_features)
    return table.fold(partial(_grouped, blank, winners), threads)


def _grouped(blank: Prototypes, winners: Indices, piece: Table, threads: int) -> VoronoiStats:
    if not piece.is_sparse and (np.abs(piece.read(slice(None))) > np.float64(MAX_MAGNITUDE)).any():
        raise ValueError("values has an infinite or huge entry; use NaN for missing values")
    return Searcher(blank, threads).assigned(
        piece, winners[piece.first_row :][: piece.n_rows], True
    )


def unit_means(
    som: Map,
    X: ArrayLike,
    values: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Return the mean of `values` over each unit's samples; NaN where it has none.

    `values` has a row for each sample, with one column or several, and may have gaps.

    Examples
    --------
    >>> unit_means(Map([[0], [5], [9]], (3,)), [[0], [1], [9]], [10, 20, 70])
    array([15., nan, 70.])
    """
    table = Map.check(som).table(X)
    values, sample_weight = table.paired(values), table.paired(sample_weight)
    winners = np.asarray(som.searcher(n_jobs).winners(table))
    stats = column_stats(som.grid.n_units, winners, values, sample_weight, thread_count(n_jobs))
    return stats.centroids[:, 0] if np.ndim(values) == 1 else stats.centroids


def count_labels(
    n_units: int, winners: Indices, labels: ArrayLike, sample_weight: ArrayLike | None
) -> LabelCounts:
    """Count the labels by the samples' winners."""
    given = np.asarray(labels)
    if given.shape != winners.shape:
        raise ValueError(f"labels needs one value per row, {len(winners)}, not shape {given.shape}")
    try:
        distinct, codes = _encoded(given)
    except TypeError as error:
        raise TypeError("labels must be all text or all numbers, with none missing") from error
    require_memory(8 * n_units * len(distinct), f"the counts of {len(distinct):,} labels")
    weights = (winners != NO_UNIT).astype(np.float64)
    if sample_weight is not None:
        weights *= checks.weights(sample_weight, "sample_weight", len(winners), "row")
    cells = np.maximum(winners, 0) * len(distinct) + codes
    counts = np.bincount(cells, weights, n_units * len(distinct)).astype(np.float64)
    return LabelCounts(distinct, counts.reshape(n_units, -1))


def _encoded(labels: Array) -> tuple[Array, Indices]:
    """Return the sorted distinct labels, and the place of each label among them."""
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    distinct = sorted(set(labels))  # much faster than sorting all of the objects
    places = {label: place for place, label in enumerate(distinct)}
    return np.array(distinct, object), np.fromiter(map(places.get, labels), np.intp, len(labels))


def label_counts(
    som: Map,
    X: ArrayLike,
    labels: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> LabelCounts:
    """Count how often each unit wins a sample with each label.

    Examples
    --------
    >>> label_counts(Map([[0], [9]], (2,)), [[0], [1], [9]], ["b", "a", "b"]).counts
    array([[1., 1.],
           [0., 1.]])
    """
    table = Map.check(som).table(X)
    labels, sample_weight = table.paired(labels), table.paired(sample_weight)
    winners = np.asarray(som.searcher(n_jobs).winners(table))
    return count_labels(som.grid.n_units, winners, labels, sample_weight)


def impute(som: Map, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
    """Return a float64 copy of `X` whose gaps are filled from each row's winner.

    Observed values and the order of the columns stay as they are, and so does a row with nothing
    observed. Under the cosine, the prototype is first scaled to the row's length.

    Examples
    --------
    >>> impute(Map([[0, 1], [9, 8]], (2,)), [[7, float("nan")], [0.5, 2]])
    array([[7. , 8. ],
           [0.5, 2. ]])
    """
    table, like = Map.check(som).matched(X), som.codebook[:0]
    return cast(Floats, table.per_row(partial(_imputed, som), thread_count(n_jobs), like)[0])


def _imputed(som: Map, table: Table, threads: int) -> list[Floats]:
    if table.is_sparse:
        raise TypeError("impute returns a dense array; pass X.toarray() if that fits in memory")
    winners = som.searcher(threads).winners(som.table(table))
    filled = np.empty((table.n_rows, table.n_features))

    def task(rows: slice) -> None:
        values = table.read(rows)
        guesses = som.prototypes.metric.restored(at_winners(som.codebook, winners[rows]), values)
        columns = slice(None) if table.order is None else table.order
        filled[rows, columns] = np.where(np.isnan(values), guesses, values)

    longest = _VALUES_AT_ONCE // table.n_features + 1
    pool.run(
        task, pool.split(table.n_rows, 10 * table.n_features, threads, longest=longest), threads
    )
    return [filled]
