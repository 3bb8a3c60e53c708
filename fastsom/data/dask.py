"""A Dask collection as a source: one task per chunk, on whichever scheduler is active.

What the tasks share, the codebook above all, is one node of the graph, so a worker gets it once.
Each task uses one thread. The order of the merges is fixed by the chunks alone, and so a result
does not depend on the scheduler, or on which workers fail.
"""

import math
import operator
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from fastsom.data import checks
from fastsom.data.chunked import ChunkedSource
from fastsom.data.labels import as_names, by_row, index_of, order_of
from fastsom.data.origin import Origin
from fastsom.data.source import Source
from fastsom.data.table import BadValueError
from fastsom.runtime.arrays import Array
from fastsom.runtime.extras import require

# Each merge holds so many results in memory.
_MERGED_AT_ONCE = 4


class DaskOrigin(Origin):
    """A Dask array or frame."""

    @property
    def is_lazy_frame(self) -> bool:
        """Whether it is a frame, whose rows have labels."""
        return hasattr(self.given, "columns")

    def paired(self, values: Any, name: str) -> Any:
        """Match labelled values by the frame's index: lazily, if they have its partitions."""
        frame = self.given
        checks.fixed_order(frame)
        checks.fixed_order(values)
        is_lazy = checks.is_dask(values) and hasattr(values, "index")
        if not self.is_lazy_frame or not (is_lazy or index_of(values) is not None):
            return values
        if is_lazy and values.npartitions == frame.npartitions:
            meta = require("dask.dataframe.utils").make_meta(values)
            return values.map_partitions(by_row, frame.index, name, meta=meta)
        return Origin(index=frame.index.compute()).paired(values, name)

    def per_partition(self, function: Callable[[Any], Any]) -> Any:
        """Return the lazy frame that a function makes of each partition, which keeps its rows."""
        meta = function(require("dask.dataframe.utils").make_meta(self.given))
        frame = self.given.map_partitions(
            _in_order, list(self.given.columns), meta=self.given, enforce_metadata=False
        )
        return frame.map_partitions(function, meta=meta, enforce_metadata=False)


@dataclass(frozen=True, kw_only=True)
class DaskSource(ChunkedSource):
    """`values` is a Dask array of our own, in chunks of whole rows. Any `weights` match them."""

    @classmethod
    def of(cls, X: Any, adapt: Callable[[Any], Source]) -> "DaskSource":
        """Check the type and the shape. The number of rows may stay unknown."""
        if hasattr(X, "columns"):  # the array's blocks stay frames
            blank = require("dask.dataframe.utils").make_meta(X)
            options = {"meta": np.empty(blank.shape), "enforce_metadata": False}
            values = X.map_partitions(_in_order, list(blank.columns), **options)
        else:
            values = _own_array(X)
            if math.isnan(sum(values.shape[1:])):
                values.compute_chunk_sizes()
            checks.table_shape(values.shape)
            blank = np.empty((0, values.shape[1]), values.dtype)
            values = values.rechunk({1: -1})
        source = adapt(blank)
        return cls(values, source.names, origin=DaskOrigin(X), adapt=adapt, blank=source)

    @property
    def n_rows(self) -> int:
        """The number of samples. Unknown chunk sizes are computed, once."""
        return int(_measured(self.values).shape[0])

    def numbered(self) -> Self:
        """Count the rows, which gives each chunk its place."""
        checks.table_shape((self.n_rows, self.n_columns))
        return self

    def with_weights(self, sample_weight: Any) -> Source:
        """Return the source with weights. Those in a Dask collection are checked chunk by chunk."""
        weights = self.origin.paired(sample_weight, "sample_weight")
        if checks.is_dask(weights):
            weights = _measured(_own_array(weights))
            checks.one_per(weights.shape, "sample_weight", self.n_rows, "row")
            return replace(self, weights=weights.rechunk(self.values.chunks[:1]))
        weights = checks.weights_in_place(weights, "sample_weight", self.n_rows, "row")
        rows = self.values.chunks[:1]
        return replace(self, weights=require("dask.array").from_array(weights, rows, name=False))

    def fold[Result](
        self,
        task: Callable[[Any, int], Result],
        threads: int,
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Merge the chunks' results in a tree, with one call of ``compute``."""
        level = list(self._results(task, None).to_delayed().ravel())
        merged = require("dask").delayed(_merge, pure=False)
        while len(level) > 1:
            starts = range(0, len(level), _MERGED_AT_ONCE)
            level = [merged(merge, *level[i : i + _MERGED_AT_ONCE]) for i in starts]
        try:
            result: Result | None = level[0].compute()
        except BadValueError:
            if np.isnan(self.values.shape[0]):  # once numbered, the error can name its row
                return self.numbered().fold(task, threads, merge)
            raise
        if result is None:
            raise ValueError("X has no rows")
        return result

    def per_row(
        self, task: Callable[[Any, int], Sequence[Array]], threads: int, *like: Array
    ) -> list[Any]:
        """Return the task's results as lazy arrays, in the chunks of the table."""
        checks.fixed_order(self.origin.given)
        results = self._results(task, like)
        rows = self.values.chunks[0]
        return [
            results.map_blocks(operator.getitem, i, chunks=(rows, each.shape[1:]), meta=each)
            for i, each in enumerate(like)
        ]

    def _results(self, task: Callable[[Any, int], Any], if_empty: Any) -> Any:
        """Return a lazy array whose blocks are the results of the task, one for each chunk."""
        token = uuid.uuid4().hex
        bare = ChunkedSource(None, adapt=self.adapt, steps=self.steps, blank=self.blank)
        job = _Job(task, bare, np.cumsum([0, *self.values.chunks[0]]), if_empty)
        return require("dask.array").map_blocks(
            _run_job,
            require("dask").delayed(job, name=f"fastsom-job-{token}", traverse=False),
            self.values,
            None if self.weights is None else self.weights[:, None],
            name=f"fastsom-chunk-{token}",
            meta=np.empty((0, 0), object),
        )


@dataclass(frozen=True)
class _Job:
    task: Callable[[Any, int], Any]
    source: ChunkedSource  #: without its values
    first_rows: Array  #: per chunk; NaN if unknown
    if_empty: Any


def _run_job(job: _Job, chunk: Any, weights: Any, block_id: tuple[int, int]) -> Any:
    if not chunk.shape[0]:
        return job.if_empty
    first_row = job.first_rows[block_id[0]]
    start = 0 if np.isnan(first_row) else int(first_row)
    if weights is not None:
        weights = checks.weights_from(start, weights[:, 0], "sample_weight", "row")
    try:
        return job.task(job.source.opened(chunk, weights, start), 1)
    except BadValueError as error:
        if np.isnan(first_row):
            raise BadValueError(f"in chunk {block_id[0]}, {error}") from None
        raise


def _merge(merge: Callable[[Any, Any], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return reduce(merge, present) if present else None


def _in_order(partition: Any, columns: list[Any]) -> Any:
    """Match a partition to the frame's columns, since each file may have a header of its own."""
    order = order_of(as_names(partition.columns), as_names(columns), "a partition's columns", "X's")
    return partition if order is None else partition.iloc[:, order]


def _own_array(collection: Any) -> Any:
    """Return an array whose chunk sizes we may fill in without touching the caller's."""
    return collection.to_dask_array() if hasattr(collection, "to_dask_array") else collection.copy()


def _measured(array: Any) -> Any:
    return array.compute_chunk_sizes() if np.isnan(array.shape).any() else array
