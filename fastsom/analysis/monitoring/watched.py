"""The columns as a monitor reads them, so that no deviation is hidden.

A map draws wild values in, and has no feature for a new level or for a text that never changed.
A monitor reads each number as it is, and gives every category one more feature for other levels.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fastsom.data.columns import Column, Columns
from fastsom.data.columns.column import OTHER
from fastsom.data.columns.encoding import Encoding
from fastsom.data.columns.fitting import fit_columns
from fastsom.data.columns.roles import NEVER_CHANGES
from fastsom.data.source import Source
from fastsom.runtime.arrays import Floats


def constant_texts(encoding: Encoding, source: Source) -> dict[str, str]:
    """Return the text of each column that a map ignores because it has only that one."""
    names = [
        name
        for name, column in (encoding.roles or {}).items()
        if (column.role, column.reason) == ("ignore", NEVER_CHANGES)
        and name in (source.names or ())
    ]
    if not names:
        return {}
    as_categories = fit_columns(source.selected(names), dict.fromkeys(names, "category"))
    return {column.name: column.levels[0] for column in as_categories.used}


def watching(encoding: Encoding, constants: Mapping[str, str]) -> Encoding:
    """Return the encoding of a monitor, given that of its map."""
    if encoding.roles is None:
        return encoding
    columns = [
        replace(column, role="category", levels=(constants[name],)) if name in constants else column
        for name, column in encoding.roles.items()
    ]
    return Encoding.of(Columns(map(_watched, columns)))


def with_lone_levels_as_new(values: Floats, watched: Encoding) -> Floats:
    """Let a level that only one row has count as new too. New ones come as often (Good-Turing)."""
    sources = watched.columns.sources
    lone = np.flatnonzero(watched.is_level & (np.nansum(values, axis=0) == 1))
    others = np.searchsorted(sources, sources[lone], "right") - 1
    marked = values.copy()
    marked[np.nan_to_num(values[:, lone]).argmax(axis=0), others] = 1
    return marked


def _watched(column: Column) -> Column:
    if column.features and column.levels:
        levels = (*(level for level in column.levels if level != OTHER), OTHER)
        return replace(column, role="category", levels=levels)
    return replace(column, knee=0.0, fences=None)
