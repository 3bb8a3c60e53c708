"""The columns as a monitor reads them, so that no deviation is hidden.

A map draws wild values in, pools rare levels, and has no feature for a text that never changed.
A monitor reads each number as it is. It knows every level that recurs among the normal rows, and
has one more feature for all others. A level of one row is among those, so that new levels are
expected as often as they will come (Good-Turing).
"""

from collections.abc import Mapping
from dataclasses import replace

from fastsom.data.columns import Column, Columns
from fastsom.data.columns.column import OTHER
from fastsom.data.columns.encoding import Encoding
from fastsom.data.columns.levels import as_levels, text_counts, without_gap_marks
from fastsom.data.columns.roles import NEVER_CHANGES
from fastsom.data.source import Source

type Levels = Mapping[str, tuple[str, ...]]

# Each level is a feature, so only the commonest so many are told apart.
_MOST_LEVELS = 300
# A box that is ticked in this share of the rows is a constant with gaps.
_MOSTLY_TICKED = 0.7


def recurring_levels(encoding: Encoding, normal: Source) -> Levels:
    """Return the levels that a monitor knows of each text, but for tick boxes."""
    constants = {
        name: ()
        for name, column in (encoding.roles or {}).items()
        if column.reason == NEVER_CHANGES and not column.features and name in (normal.names or ())
    }
    watched = watching(encoding, constants)
    levels = {}
    for column, position in zip(watched.columns.used, watched.positions(normal), strict=True):
        if column.levels:
            counts = text_counts(as_levels(normal.cells(position)))
            gaps = counts.keys() - without_gap_marks(counts).keys() - set(column.levels)
            known = [text for text, count in counts.items() if count > 1 and text not in gaps]
            n_known = sum(counts[text] for text in known)
            if not column.is_tick_box or n_known >= _MOSTLY_TICKED * normal.n_rows:
                levels[column.name] = _with_other(tuple(known[:_MOST_LEVELS]))
    return levels


def watching(encoding: Encoding, levels: Levels) -> Encoding:
    """Return the encoding of a monitor, given that of its map."""
    if encoding.roles is None:
        return encoding
    return Encoding.of(Columns(_watched(column, levels) for column in encoding.roles.values()))


def _watched(column: Column, levels: Levels) -> Column:
    if column.name in levels:
        return Column(column.name, "category", "", levels=_with_other(levels[column.name]))
    if column.features and column.levels:
        return replace(column, role="category", levels=_with_other(column.levels))
    return replace(column, knee=0.0, fences=None)


def _with_other(levels: tuple[str, ...]) -> tuple[str, ...]:
    return (*(level for level in levels if level != OTHER), OTHER)
