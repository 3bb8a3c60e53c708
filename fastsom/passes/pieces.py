"""Run a task on each piece of a table, wherever its rows are.

A task is called as ``task(piece, threads)``, on a table in memory. It may be sent to another
process, so it is a module's function with its other arguments bound by `functools.partial`.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from fastsom.data.chunked import ChunkedTable, DaskTable
from fastsom.data.table import Table
from fastsom.passes import dask
from fastsom.runtime.arrays import Array, Indices, frozen
from fastsom.runtime.limits import require_memory

Result = TypeVar("Result")


def fold(
    table: Table,
    task: Callable[[Table, int], Result],
    threads: int,
    merge: Callable[[Result, Result], Result] = operator.add,
    *,
    numbered: bool = False,
) -> Result:
    """Merge the pieces' results in order. A task that reads `first_row` needs them `numbered`."""
    if numbered and not table.n_rows:  # counting the rows gives each chunk its place
        raise ValueError("X has no rows")
    if isinstance(table, DaskTable):
        return dask.fold(table, task, merge)  # type: ignore[no-any-return]
    # A generator would hold on to each piece while the next is read.
    return reduce(merge, map(lambda piece: task(piece, threads), table.pieces()))  # noqa: C417


def per_row(
    table: Table, task: Callable[[Table, int], Sequence[Array]], threads: int, *like: Array
) -> Sequence[Any]:
    """Join the 2-D arrays that a task gives for each piece; lazily for Dask.

    `like` has an array of no rows for each of them, which gives its width and type.
    """
    if isinstance(table, DaskTable):
        return dask.per_row(table, task, like)
    row_bytes = sum(each.shape[1] * each.itemsize for each in like)
    require_memory(table.n_rows * row_bytes, f"the result for {table.n_rows:,} rows")
    if not isinstance(table, ChunkedTable):
        return task(table, threads)
    wholes = [np.empty((table.n_rows, each.shape[1]), each.dtype) for each in like]
    for piece in table.pieces():
        for whole, part in zip(wholes, task(piece, threads), strict=True):
            whole[piece.first_row : piece.first_row + piece.n_rows] = part
    return wholes


def take(table: Table, rows: Indices) -> Array:
    """Read some rows, in the order given."""
    if not isinstance(table, ChunkedTable):
        return table.read(rows)
    ordered, places = np.unique(rows, return_inverse=True)
    parts = fold(table, partial(_take, ordered), 1, numbered=True)
    return frozen(np.concatenate(parts)[places])


def _take(rows: Indices, piece: Table, _: int) -> list[Array]:
    return [piece.read(among(rows, piece.first_row, piece.n_rows))]


def among(ordered: Indices, first: int, count: int) -> Indices:
    """Return the numbers that are among `count` from `first` on, counted from there."""
    start, stop = np.searchsorted(ordered, [first, first + count])
    return ordered[start:stop] - first
