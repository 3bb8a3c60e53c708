"""The pass over a Dask array: one task per chunk, on whichever scheduler is active.

What the tasks share, the codebook above all, is one node of the graph, so a worker gets it once.
Each task uses one thread. The order of the merges is fixed by the chunks alone, and so a result
does not depend on the scheduler, or on which workers fail.
"""

import operator
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.chunked import DaskTable
from fastsom.data.table import BadValueError, Table
from fastsom.runtime.arrays import Array
from fastsom.runtime.extras import require

_MERGED_AT_ONCE = 4


@dataclass(frozen=True)
class _Job:
    task: Callable[[Table, int], Any]
    table: DaskTable  #: without its values
    first_rows: Array  #: per chunk; NaN if unknown
    if_empty: Any


def _search_chunk(job: _Job, chunk: Any, weights: Any, block_id: tuple[int, int]) -> Any:
    if not chunk.shape[0]:
        return job.if_empty
    first_row = job.first_rows[block_id[0]]
    start = 0 if np.isnan(first_row) else int(first_row)
    if weights is not None:
        weights = checks.weights_from(start, weights[:, 0], "sample_weight", "row")
    try:
        return job.task(job.table.opened(chunk, weights, start), 1)
    except BadValueError as error:
        if np.isnan(first_row):
            raise BadValueError(f"in chunk {block_id[0]}, {error}") from None
        raise


def _results(table: DaskTable, task: Callable[[Table, int], Any], if_empty: Any) -> Any:
    """Return a lazy array whose blocks are the results of the task, one for each chunk."""
    X, token = table.values, uuid.uuid4().hex
    bare = replace(table, values=None, weights=None)
    job = _Job(task, bare, np.cumsum([0, *X.chunks[0]]), if_empty)
    return require("dask.array").map_blocks(
        _search_chunk,
        require("dask").delayed(job, name=f"fastsom-job-{token}", traverse=False),
        X,
        None if table.weights is None else table.weights[:, None],
        name=f"fastsom-chunk-{token}",
        meta=np.empty((0, 0), object),
    )


def _merge(merge: Callable[[Any, Any], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return reduce(merge, present) if present else None


def fold(
    table: DaskTable, task: Callable[[Table, int], Any], merge: Callable[[Any, Any], Any]
) -> Any:
    """Merge the chunks' results in a tree, with one call of ``compute``."""
    level = list(_results(table, task, None).to_delayed().ravel())
    merged = require("dask").delayed(_merge, pure=False)
    while len(level) > 1:
        starts = range(0, len(level), _MERGED_AT_ONCE)
        level = [merged(merge, *level[i : i + _MERGED_AT_ONCE]) for i in starts]
    try:
        result = level[0].compute()
    except BadValueError:
        if np.isnan(table.values.shape[0]) and table.n_rows:  # now the error can name its row
            return fold(table, task, merge)
        raise
    if result is None:
        raise ValueError("X has no rows")
    return result


def per_row(
    table: DaskTable, task: Callable[[Table, int], Sequence[Array]], like: Sequence[Array]
) -> list[Any]:
    """Return the task's results as lazy arrays, in the chunks of the table."""
    results, rows = _results(table, task, like), table.values.chunks[0]
    return [
        results.map_blocks(operator.getitem, i, chunks=(rows, each.shape[1:]), meta=each)
        for i, each in enumerate(like)
    ]
