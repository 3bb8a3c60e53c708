"""Columns that a map was not trained on, and that the user asks to see."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from fastsom.analysis.tally import Tally, tally, weighed_and_counted
from fastsom.data import checks
from fastsom.data.cells import NO_LEVEL, Cells, level_text
from fastsom.data.columns import Column
from fastsom.data.columns.encoding import Encoding
from fastsom.data.columns.fitting import with_notation
from fastsom.data.columns.levels import as_levels, text_counts, without_gap_marks
from fastsom.data.columns.roles import MAX_LEVELS, inferred
from fastsom.data.frames import FrameSource
from fastsom.data.labels import as_names
from fastsom.data.source import Source
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, searcher_of, table_for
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


def described(describe: Any, others: Source, source: Source, encoding: Encoding) -> list[Source]:
    """Return the columns whose role is "describe", and those that `describe` holds or names."""
    by_role = [
        column.name for column in (encoding.roles or {}).values() if column.role == "describe"
    ]
    by_role = [name for name in by_role if name in (others.names or ())]
    parts = [_in_memory(others, by_role)] if by_role else []
    if describe is None:
        return parts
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
        if name not in encoding.column_labels and name not in by_role
    ]
    return [*parts, _in_memory(others, wanted)] if wanted else parts


def tally_with(som: Map, source: Source, others: Source, describe: Any, threads: int) -> Tally:
    """Average a map's columns and the described ones over each unit's rows."""
    asked = described(describe, others, source, encoding_of(som))
    source = encoding_of(som).own_columns(source)
    winners = (
        np.asarray(searcher_of(som, threads).winners(table_for(som, source))) if asked else None
    )
    return with_described(tally(som, source, threads, winners), asked, source, winners, threads)


def with_described(
    means: Tally, asked: list[Source], source: Source, winners: Any, threads: int
) -> Tally:
    """Add any described columns to a tally. Of a category, that is its commonest levels."""
    if not asked:
        return means
    weights = source.weights_of(slice(0, len(winners)))
    is_counted = winners != NO_UNIT
    parts = []
    for name, cells in itertools.chain.from_iterable(map(_named_cells, asked)):
        if inferred(name, cells, 1).role in ("number", "date"):
            column = with_notation(Column(name, "number", ""), cells)
            numbers = column.numbers(cells)
            values = np.where(np.isinf(numbers), np.nan, numbers)[:, None]
        else:
            column, values = _shares(name, as_levels(cells), is_counted)
        if column.features:
            table = Table(values, weights=weights)
            stats = weighed_and_counted(table, winners, len(means.hits), threads)
            parts.append(Tally.of([column], *stats))
    return means.beside(parts)


def _named_cells(source: Source) -> Iterator[tuple[str, Cells]]:
    return zip(source.names or (), source.each_cells(range(source.n_columns)), strict=True)


def _shares(name: str, cells: Cells, is_counted: Array) -> tuple[Column, Array]:
    """Return a category of the commonest levels, and which of them each row has."""
    texts = np.array([level_text(level) for level in cells.levels], object)
    levels, places = np.unique(texts, return_inverse=True)
    known = without_gap_marks(text_counts(cells))
    is_level = np.array([text in known for text in texts], bool)
    codes = np.nan_to_num(cells.per_level(np.where(is_level, places, NO_LEVEL)), nan=NO_LEVEL)
    counts = np.bincount(codes[is_counted & (codes != NO_LEVEL)].astype(int), minlength=len(levels))
    # A level that one row has describes no group.
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.sum(counts > 1))])
    shares = (codes[:, None] == kept).astype(np.float32)
    shares[codes == NO_LEVEL] = np.nan
    return Column(name, "category", "", levels=tuple(levels[kept])), shares
