"""The rows that a page lists if it is asked to."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fastsom.data import checks
from fastsom.data.columns.roles import infer_role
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
    repetition: float  #: the share of its values that are repeats, to one decimal
    is_not_named_id: bool
    position: int
    name: str


def listing(
    som: Map, source: Source, described: Source | None, winners: Indices, scores: Floats
) -> dict[str, Any]:
    """List the rows with their identifiers, farthest first. Those without a winner come last."""
    order = np.argsort(-scores, kind="stable")
    # Beyond the limit, keep the first of each unit, then the second, and so on.
    order = order[np.sort(np.argsort(ranks_within(winners[order]), kind="stable")[:MAX_ROWS])]
    columns: dict[str, list[str]] = {}
    if source.origin.is_lazy_frame:
        checks.fixed_order(source.origin.given)
        held = source.subset(np.sort(order))
        columns |= _texts(held, _keys(som, held), order.argsort().argsort())
    elif source.is_resident:
        columns |= _texts(source, _keys(som, source), order)
    if described:
        columns |= _texts(described, _identifiers(described, ()), order)
    return {
        "header": ["row", *(f"{name}_" if name in _OWN_HEADER else name for name in columns)],
        "cells": [source.origin.row_names(order), *columns.values()],
        "units": winners[order].tolist(),
        "scores": [float(f"{s:.4g}") if np.isfinite(s) else "" for s in scores[order].tolist()],
        "perUnit": np.bincount(winners[winners != NO_UNIT], minlength=som.grid.n_units).tolist(),
        "total": len(winners),
    }


def _texts(source: Source, keys: list[_Key], rows: Indices) -> dict[str, list[str]]:
    return {key.name: source.texts(key.position, rows) for key in keys}


def _keys(som: Map, source: Source) -> list[_Key]:
    """Choose the map's identifiers and some dates, and a better one if the frame has it."""
    roles = {name: column.role for name, column in (som.columns or {}).items()}
    keys = sorted(
        _key(source, position, name, is_date=roles[name] == "date")
        for name, position in encoding_of(som).carried(source).items()
    )
    known = set(roles or som.feature_names or ())
    if isinstance(source, FrameSource) and not known.isdisjoint(source.names or ()):
        best = _identifiers(source, known)[:1]
        if best and not (keys and keys[0][:3] <= best[0][:3]):
            keys = best + keys
    return [key for i, key in enumerate(keys) if not key.is_date or i < _ROOM_FOR_DATES]


def _identifiers(source: Source, known: Collection[str]) -> list[_Key]:
    """Infer which columns, beyond the known ones, are identifiers."""
    sample = source.subset(spread_indices(source.n_rows, _INFERRED_FROM))
    keys = []
    for position, name in enumerate(source.names or ()):
        if name in known:
            continue
        try:
            role = infer_role(name, sample.cells(position), source.n_rows / sample.n_rows)[0]
        except ValueError:  # numbers mixed with text, which nobody asked for
            continue
        if role == "identifier":
            keys.append(_key(source, position, name, is_date=False))
    return sorted(keys)


def _key(source: Source, position: int, name: str, *, is_date: bool) -> _Key:
    texts = source.texts(position, spread_indices(source.n_rows, MAX_ROWS))
    repetition = round(1 - len(set(texts)) / len(texts), 1)
    return _Key(is_date, repetition, not _NAMED_ID.search(name), position, name)
