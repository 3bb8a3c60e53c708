"""Fit `Columns` to a table: first each column's role, then its levels or its scale."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.cells import Cells, level_text
from fastsom.data.columns import scales
from fastsom.data.columns.column import ORDERED, ROLES, Column
from fastsom.data.columns.columns import Columns
from fastsom.data.columns.levels import (
    as_levels,
    level_key,
    text_counts,
    without_gap_marks,
    without_slips,
)
from fastsom.data.columns.roles import (
    MAX_LEVELS,
    inferred,
    is_date_text,
    is_mostly_numbers,
    is_tick_box,
)
from fastsom.data.columns.sample import Sample, Sampled
from fastsom.data.frames import FrameSource
from fastsom.data.labels import Names, numbered
from fastsom.data.notation import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    TO_MINUTES,
    TO_SECONDS,
    USUAL_GAP_MARKS,
    Readings,
    is_duration,
    shown_among,
)
from fastsom.data.source import Source
from fastsom.runtime.arrays import Floats
from fastsom.runtime.warn import warn

#: The reason of a role that the user gave.
AS_ASKED = "as asked"
# A category that was asked for by name may have more levels than one that was inferred.
_MAX_GIVEN_LEVELS = 1000
# A category is weighted to a variance of 1, but a rare level must not lie absurdly far out.
_LEAST_VARIANCE = 0.1


def fit_columns(
    source: Source, request: Any, *, scale: bool | None = None, only: Collection[str] | None = None
) -> Columns:
    """Give each column the role that the `request` names, or else the one that suits it.

    `scale` overrides whether numbers are scaled, and `only` which columns are trained on.
    """
    if isinstance(request, Columns):
        return request
    names = source.names or numbered(source.n_columns)
    given = _given_roles(request, names)
    if source.weight_column:
        given.setdefault(
            source.weight_column, Column(source.weight_column, "ignore", "it weighs the rows")
        )
    sample = Sample(source)
    columns = _with_roles(source, sample, names, given, only)
    columns = _with_notations(columns, sample)

    having_levels = [i for i, column in enumerate(columns) if column.role in ("category", ORDERED)]
    for i, sampled in zip(having_levels, sample.columns(having_levels), strict=True):
        columns[i] = (_ranks if columns[i].role == ORDERED else _category)(columns[i], sampled)
    numbers = [i for i, column in enumerate(columns) if column.role == "number"]
    if numbers and scale is not False:
        for i, column in zip(numbers, _scaled(columns, numbers, sample, scale), strict=True):
            columns[i] = column
    if not any(column.weight for column in columns if column.features):  # all rows are equal
        columns = [replace(column, weight=1.0) for column in columns]
    return Columns(columns)


# Roles.


def _given_roles(request: Any, names: Names) -> dict[str, Column]:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"two columns are named {name!r}; rename one")
    if not isinstance(request, Mapping):
        if not isinstance(request, str) or request != "auto":
            raise ValueError(f'columns must be "auto" or a dict of roles by name, not {request!r}')
        return {}
    known = dict.fromkeys(names)
    asked = [
        _asked(checks.option(str(name), "column", known), role) for name, role in request.items()
    ]
    return {column.name: column for column in asked}


def _asked(name: str, role: Any) -> Column:
    if isinstance(role, str) or not isinstance(role, Iterable):
        return Column(name, checks.option(role, "role", ROLES), AS_ASKED)
    levels = tuple(map(level_text, role))
    if isinstance(role, set | frozenset) or not 1 < len(levels) == len(set(levels)):
        raise ValueError(
            f"the levels of column {name!r} must be a list of two or more, each once, from the "
            f"lowest on, not {role!r}"
        )
    return Column(name, ORDERED, AS_ASKED, levels=levels)


def _with_roles(
    source: Source,
    sample: Sample,
    names: Names,
    given: dict[str, Column],
    only: Collection[str] | None,
) -> list[Column]:
    if sample.is_sparse:
        if any(column.role != "number" for column in given.values()):
            raise ValueError("all columns of a sparse matrix are numbers; select them beforehand")
        return [Column(name, "number", "the table is sparse") for name in names]
    is_frame = isinstance(source, FrameSource) or source.origin.is_lazy_frame
    columns = []
    for name, (cells, _) in zip(names, sample.columns(range(len(names))), strict=True):
        if name in given:
            column = given[name]
            if column.role == "category" and is_tick_box(cells):
                column = replace(column, is_tick_box=True)
        elif is_frame and cells.is_missing.all():  # in an array, an empty feature keeps its place
            column = Column(name, "ignore", "it is empty")
        elif not is_frame and is_tick_box(cells):  # and so does one of nothing but ones
            column = Column(name, "number", "it holds numbers")
        else:
            column = inferred(name, cells, sample.step)
        columns.append(_chosen(column, cells, only) if only and name not in given else column)
    if not source.names and not any(map(_is_trained, columns)):
        return [given.get(name) or Column(name, "number", "it is all there is") for name in names]
    return columns


def _is_trained(column: Column) -> bool:
    return column.role in ("number", "category", ORDERED)


def _chosen(column: Column, cells: Cells, only: Collection[str]) -> Column:
    if _is_trained(column) == (column.name in only):
        return column
    if _is_trained(column):
        return Column(column.name, "ignore", "not asked for")
    if cells.is_coded and column.role != "date":
        raise ValueError(f"column {column.name!r} cannot be used: {column.reason}")
    return Column(column.name, "number", AS_ASKED)


# Numbers.


def with_notation(column: Column, cells: Cells) -> Column:
    """Note whether a number is a date or a duration, and the notation that its text shows."""
    if not cells.is_coded:
        if cells.kind not in ("date", "duration"):
            return column
        return replace(column, is_date=cells.kind == "date", is_duration=cells.kind == "duration")
    texts = list(map(level_text, cells.levels))
    if clock := next(filter(is_duration, texts), None):
        notation = TO_MINUTES if clock.count(":") == 1 else TO_SECONDS
        return replace(column, is_duration=True, notation=notation)
    is_date = is_date_text(cells)
    shown = Readings.of(texts, DATE_ORDERS if is_date else DECIMAL_MARKS).shown
    return replace(column, is_date=is_date, notation=shown)


def _with_notations(columns: list[Column], sample: Sample) -> list[Column]:
    """Note each number's notation. One that shows none takes that of the others."""
    noted = [
        with_notation(column, cells) if column.role == "number" else column
        for column, (cells, _) in zip(columns, sample.columns(range(len(columns))), strict=True)
    ]
    shown = {column.notation for column in noted}
    decimal, order = (shown_among(choices, shown) for choices in (DECIMAL_MARKS, DATE_ORDERS))

    def completed(column: Column) -> Column:
        usual = order if column.is_date else decimal
        return replace(column, notation=usual) if usual and not column.notation else column

    return list(map(completed, noted))


def _scaled(
    columns: list[Column], positions: list[int], sample: Sample, scale: bool | None
) -> list[Column]:
    def values_at(positions: list[int]) -> Iterator[Floats]:
        for i, (cells, repeats) in zip(positions, sample.columns(positions), strict=True):
            yield columns[i].numbers(cells)[repeats]

    def read(places: list[int]) -> Floats:
        chosen = values_at([positions[place] for place in places])
        return np.array([values[: sample.n_drawn] for values in chosen])

    numbers = []
    spreads = []
    for i, values in zip(positions, values_at(positions), strict=True):
        gap_share = np.count_nonzero(np.isnan(values)) / len(values)
        numbers.append(replace(columns[i], gap_share=gap_share) if gap_share else columns[i])
        spreads.append(scales.Spread.of(values, may_be_heavy=not columns[i].is_date))
    degree = 1.0 if scale else scales.degree_of_scaling(spreads, read)
    beside_levels = any(column.levels for column in columns)
    return scales.scaled(numbers, spreads, degree, beside_levels=beside_levels)


# Levels.


def _category(column: Column, sampled: Sampled) -> Column:
    """Keep the commonest levels, and weigh them to a variance of 1 together."""
    coded = as_levels(sampled.cells)
    counts = text_counts(Cells(coded.kind, coded.values[sampled.repeats], coded.levels))
    limit = _MAX_GIVEN_LEVELS
    if column.reason != AS_ASKED:
        limit = MAX_LEVELS
        counts = without_gap_marks(counts)
        if sampled.cells.kind == "text" and is_mostly_numbers(counts):
            message = f"column {column.name!r} is taken as a category, though {column.reason}"
            warn(f"{message}; give it a role to settle that")
    kept = dict(without_slips(counts).most_common(limit))
    if not kept:
        return replace(column, role="ignore", reason="it is empty")
    n_rows = len(sampled.repeats)
    n_filled = n_rows if column.is_tick_box else counts.total()
    shares = np.array(list(kept.values())) / n_filled
    weight = 1 / max(float(shares @ (1 - shares)), _LEAST_VARIANCE)
    return replace(
        column, levels=tuple(sorted(kept)), weight=weight, gap_share=1 - n_filled / n_rows
    )


def _ranks(column: Column, sampled: Sampled) -> Column:
    """Weigh the ranks of ordered levels to a variance of 1."""
    known = set(map(level_key, column.levels))
    counts = text_counts(as_levels(sampled.cells))
    unknown = [
        text for text in counts if level_key(text) not in known and text not in USUAL_GAP_MARKS
    ]
    if unknown:
        raise ValueError(
            f"column {column.name!r} has {unknown[0][:40]!r}, which is not among its levels "
            f"{list(column.levels)}; add it, or make it a missing value"
        )
    ranks = np.sort(column.numbers(sampled.cells)[sampled.repeats])
    observed = ranks[~np.isnan(ranks)]
    variance = max(float(observed.var()) if len(observed) else 0, _LEAST_VARIANCE)
    return replace(column, weight=1 / variance, gap_share=1 - len(observed) / len(ranks))
