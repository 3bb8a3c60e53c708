"""Columns that a map was not trained on, and that the user asks to see."""

from collections.abc import Collection
from typing import Any

import numpy as np

from fastsom.analysis.tally import Tally, weighed_and_counted
from fastsom.data import checks
from fastsom.data.cells import NO_LEVEL, Cells
from fastsom.data.columns import Column
from fastsom.data.columns.column import as_levels, as_numbers, level_text
from fastsom.data.columns.roles import MAX_LEVELS, infer_role
from fastsom.data.frames import FrameSource
from fastsom.data.labels import as_names
from fastsom.data.source import Source
from fastsom.data.table import Table
from fastsom.runtime.arrays import NO_UNIT, Array


def annotations(X: Any, source: Source) -> Source:
    """Return the table that holds the other columns of `X`: an AnnData's ``obs``, or itself."""
    return FrameSource.of(X.obs) if hasattr(type(X), "var_names") else source


def _in_memory(source: Source, names: Collection[str]) -> Source:
    """Return some columns of a frame, computed if they are lazy."""
    part = source.selected(list(names))
    if part.is_resident:
        return part
    checks.fixed_order(source.origin.given)
    return part.subset(np.arange(part.n_rows))


def described(
    describe: Any, others: Source, source: Source, known: Collection[str]
) -> Source | None:
    """Return the columns that `describe` holds, or names among the `others`, if not `known`."""
    if describe is None:
        return None
    is_index = hasattr(describe, "get_level_values")
    if hasattr(describe, "to_frame") and not is_index:
        describe = describe.to_frame()
    if hasattr(describe, "columns"):
        paired = source.origin.paired(describe, "describe")
        others = FrameSource.of(paired.compute() if checks.is_dask(paired) else paired)
        if others.n_rows != source.n_rows:
            raise ValueError(f"describe has {others.n_rows:,} rows, but X has {source.n_rows:,}")
        names = others.names or ()
    else:
        names = as_names([describe] if np.isscalar(describe) else describe)
        if names and not others.names:
            raise ValueError("describe names columns, but X has no names; pass a frame as describe")
    wanted = [
        checks.option(name, "column to describe", others.names or ())
        for name in dict.fromkeys(names)
        if name not in known
    ]
    return _in_memory(others, wanted) if wanted else None


def with_described(
    tally: Tally, asked: Source | None, source: Source, winners: Any, threads: int
) -> Tally:
    """Add any described columns to a tally. Of a category, that is its commonest levels."""
    if not asked:
        return tally
    weights = source.weights_of(slice(0, len(winners)))
    is_counted = winners != NO_UNIT
    parts = []
    for position, name in enumerate(asked.names or ()):
        cells = asked.cells(position)
        role = infer_role(name, cells, 1)[0]
        if role in ("number", "date"):
            numbers = as_numbers(name, cells)
            column = Column(name, "number", "", is_date=role == "date" and cells.kind != "number")
            values = np.where(np.isinf(numbers), np.nan, numbers)[:, None]
        else:
            column, values = _shares(name, as_levels(cells), is_counted)
        if column.features:
            table = Table(values, weights=weights)
            stats = weighed_and_counted(table, winners, len(tally.hits), threads)
            parts.append(Tally.of([column], *stats))
    return tally.beside(parts)


def _shares(name: str, cells: Cells, is_counted: Array) -> tuple[Column, Array]:
    """Return a category of the commonest levels, and which of them each row has."""
    texts = np.array([level_text(level) for level in cells.levels], object)
    levels, places = np.unique(texts, return_inverse=True)
    codes = np.nan_to_num(cells.per_level(np.where(texts == "", NO_LEVEL, places)), nan=NO_LEVEL)
    counts = np.bincount(codes[is_counted & (codes != NO_LEVEL)].astype(int), minlength=len(levels))
    # A level that one row has describes no group.
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.sum(counts > 1))])
    shares = (codes[:, None] == kept).astype(np.float32)
    shares[codes == NO_LEVEL] = np.nan
    return Column(name, "category", "", levels=tuple(levels[kept])), shares
