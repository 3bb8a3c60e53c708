"""Fit `Columns` to a table."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.cells import Cells
from fastsom.data.columns.column import (
    ROLES,
    Column,
    as_levels,
    as_numbers,
    level_key,
    level_text,
)
from fastsom.data.columns.columns import Columns
from fastsom.data.columns.roles import MAX_LEVELS, infer_role, is_date_text
from fastsom.data.columns.scales import scaled
from fastsom.data.frames import FrameSource
from fastsom.data.labels import numbered
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Source
from fastsom.runtime.arrays import Indices

# Roles and scales come from about so many values, which are read in no time.
_SAMPLE_VALUES = 2**18
# However wide the table, the ends of a column need so many rows.
_MIN_ROWS = 500
# More than so many no longer move them.
_MAX_ROWS = 20_000
# A category that was asked for by name may have more levels than one that was inferred.
_MAX_GIVEN_LEVELS = 1000
# A category is weighted to a variance of 1, but a rare level must not lie absurdly far out.
_LEAST_VARIANCE = 0.1
# "west" is a slip for "West", unless it is this common beside it, as "aa" may be beside "AA".
_OWN_SPELLING = 0.2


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
    if source.is_sparse:
        if set(given.values()) - {"number"}:
            raise ValueError("all columns of a sparse matrix are numbers; select them beforehand")
        return Columns([Column(name, "number", "the table is sparse") for name in names])

    count = min(max(_SAMPLE_VALUES // len(names), _MIN_ROWS), _MAX_ROWS)
    sampler = RowSampler(source)
    rows, repeats = np.unique(sampler.draw(count), return_inverse=True)
    sample = source.subset(rows)
    if sample.is_sparse:
        return fit_columns(sample, request)
    cells = [sample.cells(position) for position in range(len(names))]
    step = max(sampler.n_positive / len(rows), 1)
    columns = [
        Column(
            name, *((given[name], "as asked") if name in given else infer_role(name, each, step))
        )
        for name, each in zip(names, cells, strict=True)
    ]
    if isinstance(sample, FrameSource):  # in an array, an empty feature keeps its place
        whole = source if source.is_resident else sample
        columns = [
            Column(c.name, "ignore", c.reason)
            if c.reason == "it is empty" and whole.cells(i).is_missing.all()
            else c
            for i, c in enumerate(columns)
        ]
    if only:
        columns = [
            c if c.name in given else _chosen(c, each, only)
            for c, each in zip(columns, cells, strict=True)
        ]
    if not any(column.role in ("number", "category") for column in columns):
        columns = [
            c
            if c.name in given or each.kind != "number" or source.names
            else Column(c.name, "number", "it is all there is")
            for c, each in zip(columns, cells, strict=True)
        ]
    return Columns(_transformed(columns, cells, repeats, scale, given))


def _chosen(column: Column, cells: Cells, only: Collection[str]) -> Column:
    is_used = column.role in ("number", "category")
    if is_used == (column.name in only):
        return column
    if is_used:
        return Column(column.name, "ignore", "not asked for")
    if cells.is_coded and column.role != "date":
        raise ValueError(f"column {column.name!r} cannot be used: {column.reason}")
    return Column(column.name, "number", "as asked")


def _given_roles(request: Any, names: tuple[str, ...]) -> dict[str, str]:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"two columns are named {name!r}; rename one")
    if not isinstance(request, Mapping):
        if not isinstance(request, str) or request != "auto":
            raise ValueError(f'columns must be "auto" or a dict of roles by name, not {request!r}')
        return {}
    return {
        checks.option(str(name), "column", names): checks.option(role, "role", ROLES)
        for name, role in request.items()
    }


def _transformed(
    columns: list[Column], cells: list[Cells], repeats: Indices, scale: bool | None, given: Any
) -> list[Column]:
    fitted = {}
    numbers = []
    values = []
    for column, each in zip(columns, cells, strict=True):
        whole = as_levels(each) if column.role == "category" else each
        drawn = Cells(whole.kind, whole.values[repeats], whole.levels)
        if column.role == "category":
            limit = _MAX_GIVEN_LEVELS if column.name in given else MAX_LEVELS
            fitted[column.name] = _category(column, drawn, limit)
        elif column.role == "number":
            values.append(as_numbers(column.name, drawn))
            is_date = each.kind == "date" or is_date_text(each)
            numbers.append(
                replace(column, is_date=is_date, gap_share=float(np.isnan(values[-1]).mean()))
            )
    numbers = scaled(numbers, np.array(values), scale, beside_categories=bool(fitted))
    if not any(column.weight for column in (*numbers, *fitted.values())):  # all rows are equal
        numbers = [replace(column, weight=1.0) for column in numbers]
    fitted |= {column.name: column for column in numbers}
    return [fitted.get(column.name, column) for column in columns]


def _category(column: Column, cells: Cells, limit: int) -> Column:
    found = np.bincount(cells.values[~cells.is_missing], minlength=len(cells.levels))
    counts: Counter[str] = Counter()
    usual: dict[str, tuple[str, int]] = {}
    for rarity, level in sorted(zip((-found).tolist(), map(level_text, cells.levels), strict=True)):
        if rarity and level:
            spelling, most = usual.setdefault(level_key(level), (level, -rarity))
            counts[level if -rarity > max(_OWN_SPELLING * most, 1) else spelling] -= rarity
    kept = dict(counts.most_common(limit))
    if not kept:
        return replace(column, role="ignore", reason="it is empty")
    shares = np.array(list(kept.values())) / sum(kept.values())
    weight = 1 / max(1 - float(shares @ shares), _LEAST_VARIANCE)
    gap_share = 1 - counts.total() / len(cells.values)
    return replace(column, levels=tuple(sorted(kept)), weight=weight, gap_share=gap_share)
