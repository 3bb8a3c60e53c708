"""The rows that a page lists if it is asked to."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fastsom.data import checks
from fastsom.data.columns.roles import inferred
from fastsom.data.frames import FrameSource
from fastsom.data.source import Source
from fastsom.model.map import Map, encoding_of
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, ranks_within, spread_indices

#: A page with so many rows still opens in a second or two.
MAX_ROWS = 250_000
# Enough rows to tell an identifier from a category.
_INFERRED_FROM = 5000
# Dates help to tell rows apart, but only while the list has fewer columns than this.
_ROOM_FOR_DATES = 3
_OWN_HEADER = "row", "unit", "segment", "score", "partial"
_NAMED_ID = re.compile(r"(?i:(\b|_)id(\b|_))|[a-z]I[dD]$")


class _Key(NamedTuple):
    """A column that names rows. Sorted, the one that is likeliest to be searched for is first."""

    is_date: bool
    is_not_named_id: bool
    repetition: float  #: the share of its values that are repeats, to one decimal
    position: int
    name: str
    is_one_word: bool  #: in every cell, unlike a person's name or a remark


def listing(
    som: Map, source: Source, asked: list[Source], winners: Indices, scores: Floats
) -> dict[str, Any]:
    """List the rows with their identifiers, farthest first. Those without a winner come last."""
    order = np.argsort(-scores, kind="stable")
    # Beyond the limit, keep the first of each unit, then the second, and so on.
    order = order[np.sort(np.argsort(ranks_within(winners[order]), kind="stable")[:MAX_ROWS])]
    columns: dict[str, list[str]] = {}
    names = source.origin.row_names(order)
    if source.origin.is_lazy_frame:
        checks.fixed_order(source.origin.given)
        held = source.subset(np.sort(order))
        places = order.argsort().argsort()
        columns |= _texts(held, _keys(som, held), places)
        index = held.origin.index
        if index.name is not None or index.dtype.kind != "i":  # else it counts within partitions
            names = held.origin.row_names(places)
    elif source.is_resident:
        columns |= _texts(source, _keys(som, source), order)
    for described in asked:
        keys = [_key(described, *each) for each in enumerate(described.names or ())]
        identifiers = _identifiers(described, ())
        listed = [key for key in keys if key.position in identifiers or not key.repetition]
        columns |= _texts(described, listed, order)
    return {
        "header": ["row", *(f"{name}_" if name in _OWN_HEADER else name for name in columns)],
        "cells": [names, *columns.values()],
        "units": winners[order].tolist(),
        "scores": [float(f"{s:.4g}") if np.isfinite(s) else "" for s in scores[order].tolist()],
        "perUnit": np.bincount(winners[winners != NO_UNIT], minlength=som.grid.n_units).tolist(),
        "total": len(winners),
    }


def _texts(source: Source, keys: list[_Key], rows: Indices) -> dict[str, list[str]]:
    return {key.name: source.texts(key.position, rows) for key in keys}


def _keys(som: Map, source: Source) -> list[_Key]:
    """Choose the map's identifiers and some dates, and the keys among a frame's other columns."""
    columns = encoding_of(som).columns
    keys = [
        _key(source, position, name, is_date=columns[name].role == "date")
        for name, position in encoding_of(som).carried(source).items()
    ]
    is_matched_by_name = not set(columns).isdisjoint(source.names or ())
    if isinstance(source, FrameSource) and is_matched_by_name:
        identifiers = _identifiers(source, set(columns))
        others = [_key(source, position, name) for position, name in identifiers.items()]
        keys += [key for key in others if not key.is_not_named_id]
        if all(key.is_date or key.repetition for key in keys):
            keys += [key for key in others if key.is_one_word and not key.repetition]
    return [key for i, key in enumerate(sorted(keys)) if not key.is_date or i < _ROOM_FOR_DATES]


def _identifiers(source: Source, known: Collection[str]) -> dict[int, str]:
    """Infer which columns, beyond the known ones, are identifiers. Return names by position."""
    sample = source.subset(spread_indices(source.n_rows, _INFERRED_FROM))
    identifiers = {}
    for position, name in enumerate(source.names or ()):
        if name in known:
            continue
        column = inferred(name, sample.cells(position), source.n_rows / sample.n_rows)
        if column.role == "identifier":
            identifiers[position] = name
    return identifiers


def _key(source: Source, position: int, name: str, *, is_date: bool = False) -> _Key:
    texts = source.texts(position, spread_indices(source.n_rows, MAX_ROWS))
    repetition = round(1 - len(set(texts)) / len(texts), 1)
    is_one_word = not any(" " in text.strip() for text in texts)
    return _Key(is_date, not _NAMED_ID.search(name), repetition, position, name, is_one_word)
