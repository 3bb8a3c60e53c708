"""Results for each row, in the container that the rows came in."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.data.table import Table
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats
from fastsom.search.searcher import at_winners

if TYPE_CHECKING:
    from fastsom.model.map import Map

_VALUES_AT_ONCE = 2**16


def prototypes_of(som: "Map", X: Any, n_jobs: int | None, *, keep_observed: bool) -> Any:
    """Return `X` with each row's prototype in place of its values, or only of its gaps."""
    table = som.matched(X)
    if getattr(table.origin, "is_frame", False):
        each = partial(prototypes_of, som, n_jobs=1, keep_observed=keep_observed)
        return table.origin.per_partition(each)  # type: ignore[attr-defined]
    task = partial(_filled, som, keep_observed)
    return table.origin.like(table.per_row(task, pool.thread_count(n_jobs), som.codebook[:0])[0])


def _filled(som: "Map", keep_observed: bool, table: Table, threads: int) -> list[Floats]:
    if table.is_sparse and keep_observed:
        raise TypeError("impute returns a dense array; pass X.toarray() if that fits in memory")
    metric, filled = som.prototypes.metric, np.empty((table.n_rows, table.n_features))
    winners = som.searcher(threads).winners(metric.rows(table))

    def task(rows: slice) -> None:
        guesses = at_winners(som.codebook, winners[rows])
        if keep_observed:
            values = table.read(rows)
            guesses = np.where(np.isnan(values), metric.restored(guesses, values), values)
        filled[rows, slice(None) if table.order is None else table.order] = guesses

    longest = _VALUES_AT_ONCE // table.n_features + 1
    spans = pool.split(table.n_rows, 10 * table.n_features, threads, longest=longest)
    pool.run(task, spans, threads)
    return [filled]
