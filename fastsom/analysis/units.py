"""What people do with a trained map: summarise other columns by unit, and fill in gaps."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.cells import NO_LEVEL, classes
from fastsom.data.intake import as_source, as_table
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.model.containers import HasLabels
from fastsom.model.map import MapLike, map_of, quantizer_of, searcher_of, table_for
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.runtime.limits import MAX_MAGNITUDE, require_memory
from fastsom.runtime.pool import thread_count
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats


class LabelCounts(NamedTuple):
    """The sorted distinct `labels`, and the (n_units, n_labels) summed weights of each."""

    labels: Array
    counts: Floats


def column_stats(
    n_units: int, winners: Indices, values: Any, weights: Any, threads: int
) -> VoronoiStats:
    """Return the statistics of other columns, grouped by the samples' winners."""
    if np.ndim(values) == 1:
        is_series = hasattr(values, "to_frame")
        values = values.to_frame() if is_series else checks.real_array(values, "values")[:, None]
    source = as_source(values)
    if source.n_rows != len(winners):
        raise ValueError(f"values has {source.n_rows} rows, but X has {len(winners)}")
    table = as_table(source, None if weights is None else np.asarray(weights))
    blank = Prototypes.blank(n_units, table.n_features)
    return table.fold(partial(_grouped, blank, winners), threads)


def _grouped(blank: Prototypes, winners: Indices, piece: Table, threads: int) -> VoronoiStats:
    if not piece.is_sparse and (np.abs(piece.read(slice(None))) > np.float64(MAX_MAGNITUDE)).any():
        raise ValueError("values has an infinite or huge entry; use NaN for missing values")
    return Searcher(blank, threads).stats_by_unit(
        piece, winners[piece.first_row :][: piece.n_rows], True
    )


def unit_means(
    som: MapLike,
    X: Data,
    values: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Return the mean of `values` over each unit's samples; NaN where it has none.

    `values` has a row for each sample, with one column or several, and may have gaps.

    Examples
    --------
    >>> from fastsom import Map
    >>> unit_means(Map([[0], [5], [9]], (3,)), [[0], [1], [9]], [10, 20, 70])
    array([15., nan, 70.])
    """
    som = map_of(som)
    table = table_for(som, X, sample_weight)
    values = table.origin.paired(values, "values")
    winners = np.asarray(searcher_of(som, n_jobs).winners(table))
    stats = column_stats(som.grid.n_units, winners, values, table.weights, thread_count(n_jobs))
    return stats.centroids[:, 0] if np.ndim(values) == 1 else stats.centroids


def count_labels(
    n_units: int, groups: Indices, distinct: Array, codes: Indices, weights: Any
) -> LabelCounts:
    """Count coded labels by the samples' winners, or by any other groups."""
    if codes.shape != groups.shape:
        raise ValueError(f"labels needs one value per row, {len(groups)}, not shape {codes.shape}")
    require_memory(8 * n_units * len(distinct), f"the counts of {len(distinct):,} labels")
    counted = (groups != NO_UNIT) & (codes != NO_LEVEL)
    cells = (groups * len(distinct) + codes)[counted]
    weights = None if weights is None else np.asarray(weights, float)[counted]
    counts = np.bincount(cells, weights, n_units * len(distinct)).astype(np.float64)
    return LabelCounts(distinct, counts.reshape(n_units, len(distinct)))


def label_counts(
    som: MapLike,
    X: Data,
    labels: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> LabelCounts:
    """Count how often each unit wins a sample with each label. A missing label is no class.

    Examples
    --------
    >>> from fastsom import Map
    >>> label_counts(Map([[0], [9]], (2,)), [[0], [1], [9]], ["b", "a", "b"]).counts
    array([[1., 1.],
           [0., 1.]])
    """
    som = map_of(som)
    table = table_for(som, X, sample_weight)
    labels = table.origin.paired(labels, "labels")
    winners = np.asarray(searcher_of(som, n_jobs).winners(table))
    return count_labels(som.grid.n_units, winners, *classes(labels), table.weights)


@overload
def impute(som: MapLike, X: Array | Sequence[Any], *, n_jobs: int | None = None) -> Floats: ...
@overload
def impute[Container: HasLabels](
    som: MapLike, X: Container, *, n_jobs: int | None = None
) -> Container: ...
def impute(som: MapLike, X: Data, *, n_jobs: int | None = None) -> object:
    """Return a copy of `X`, of the same kind, whose gaps are filled from each row's winner.

    Observed values and the order of the columns stay as they are, and so does a row with nothing
    observed. Under the cosine, the prototype is first scaled to the row's length.

    Examples
    --------
    >>> from fastsom import Map
    >>> impute(Map([[0, 1], [9, 8]], (2,)), [[7, float("nan")], [0.5, 2]])
    array([[7. , 8. ],
           [0.5, 2. ]])
    """
    return quantizer_of(map_of(som), n_jobs, keeps_observed=True)(X)
