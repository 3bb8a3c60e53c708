"""Results for each row, in the container that the rows came in."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.data.cells import Cells, days
from fastsom.data.columns import Column
from fastsom.data.columns.column import GAP_MARKS, level_key, level_text
from fastsom.data.coordinates import dimensions
from fastsom.data.frames import FrameTable
from fastsom.data.intake import as_source
from fastsom.data.table import Table
from fastsom.runtime import pool
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.runtime.extras import require
from fastsom.search.searcher import at_winners

if TYPE_CHECKING:
    from fastsom.model.map import Map

_VALUES_AT_ONCE = 2**16
_PLACES = "grid_plane", "grid_row", "grid_column"


def _source(som: "Map", X: Any) -> Table:
    """Take any data, and also a partition of no rows."""
    return X if isinstance(X, Table) else as_source(X, axes=som.feature_axes)


def _on_partition(function: Any, som: "Map", partition: Any, **options: Any) -> Any:
    return function(som, FrameTable.of(partition), 1, is_part=True, **options)


def prototypes_of(
    som: "Map", X: Any, n_jobs: int | None, *, keep_observed: bool, is_part: bool = False
) -> Any:
    """Return `X` with each row's prototype in place of its values, or only of its gaps."""
    source, threads = _source(som, X), pool.thread_count(n_jobs)
    table = som.matched(source, is_part=is_part)
    if source.origin.is_lazy_frame:
        each = partial(_on_partition, prototypes_of, som, keep_observed=keep_observed)
        return source.origin.per_partition(each)
    if isinstance(source, FrameTable):
        has_types_to_keep = keep_observed and not source.holds_only_float64
        if som.columns or has_types_to_keep:
            return _filled_frame(som, keep_observed, source, threads)
    if som.columns and not source.is_sparse:
        task, table = partial(_decoded_matrix, som, keep_observed), source
    else:
        task = partial(_filled, som, keep_observed)
    return source.origin.like(table.per_row(task, threads, np.empty((0, table.n_features)))[0])


def _filled(som: "Map", keep_observed: bool, table: Table, threads: int) -> list[Floats]:
    if table.is_sparse and keep_observed:
        raise TypeError("impute returns a dense array; pass X.toarray() if that fits in memory")
    metric, filled = som.prototypes.metric, np.empty((table.n_rows, table.n_features))
    winners = som.searcher(threads).winners(metric.rows(table))
    columns = slice(None) if table.order is None or som.columns else table.order

    def task(rows: slice) -> None:
        guesses = at_winners(som.codebook, winners[rows])
        if keep_observed:
            values = table.read(rows)
            guesses = np.where(np.isnan(values), metric.restored(guesses, values), values)
        filled[rows, columns] = guesses

    longest = _VALUES_AT_ONCE // table.n_features + 1
    spans = pool.split(table.n_rows, 10 * table.n_features, threads, longest=longest)
    pool.run(task, spans, threads)
    return [filled]


def _guesses(
    som: "Map", keep_observed: bool, source: Table, threads: int
) -> Iterator[tuple[int, Column, Array, Array]]:
    """Yield for each column that changes: its position, itself, its new cells, and all guesses."""
    features = _filled(som, keep_observed, som.matched(source, is_part=True), threads)[0]
    if som.columns:
        positions, columns = som.columns.positions(source), som.columns.used
        decoded = som.columns.decoded(features)
    else:
        positions = list(range(source.n_features))
        columns = tuple(Column(name, "number", "") for name in source.names or ())
        decoded = list(features.T)
    for position, column, guesses in zip(positions, columns, decoded, strict=True):
        is_new = np.ones(len(guesses), bool)
        if keep_observed:
            is_known = guesses.astype(bool) if column.levels else ~np.isnan(guesses)
            is_new = _gaps(column, source.cells(position)) & is_known
        if is_new.any() or not keep_observed:
            yield position, column, is_new, guesses


def _gaps(column: Column, cells: Cells) -> Array:
    if not cells.is_coded:
        return cells.is_missing
    marks = {""} if column.levels else GAP_MARKS
    return np.asarray(cells.per_level([level_text(each) in marks for each in cells.levels]) != 0)


def _filled_frame(som: "Map", keep_observed: bool, source: FrameTable, threads: int) -> Any:
    from fastsom.data.filling import filled  # it imports narwhals, which takes time

    changed = {
        position: filled(source.column(position), is_new, guesses, column)
        for position, column, is_new, guesses in _guesses(som, keep_observed, source, threads)
    }
    return source.replaced(changed)


def _decoded_matrix(som: "Map", keep_observed: bool, piece: Table, threads: int) -> list[Floats]:
    values = np.array(piece.read(slice(None)), float)
    for position, column, is_new, guesses in _guesses(som, keep_observed, piece, threads):
        if column.levels:
            guesses = np.array([level_key(level or "nan") for level in guesses], float)  # noqa: PLW2901
        values[is_new, position] = (days(guesses) if column.is_date else guesses)[is_new]
    return [values]


def placed(som: "Map", table: Table, threads: int) -> dict[str, Any]:
    """Return each row's unit, place on the grid, distance and outlier score."""
    like = np.empty((0, 1), np.intp), np.empty((0, 2))
    units, distances = table.per_row(partial(_placed, som), threads, *like)
    units, distances = np.asarray(units)[:, 0], np.asarray(distances)
    places = places_of(som, units)
    return {"unit": units, **places, "distance": distances[:, 0], "outlier_score": distances[:, 1]}


def places_of(som: "Map", units: Indices) -> dict[str, Array]:
    """Return the row and column of some units, and -1 for `NO_UNIT`."""
    shape = som.grid.shape
    lines = np.indices(shape).reshape(len(shape), -1)
    names = _PLACES[-len(shape) :]
    return {name: at_winners(line, units, NO_UNIT) for name, line in zip(names, lines, strict=True)}


def _placed(som: "Map", piece: Table, threads: int) -> list[Array]:
    searcher = som.searcher(threads)
    found = searcher.nearest(piece)
    return [found.units, np.column_stack([found.distances, searcher.completed(piece, found)])]


def carried(som: "Map", source: Table, taken: Any) -> dict[str, int]:
    """Return the positions of the identifiers and dates, under names that are not `taken`."""
    names = source.names or (
        tuple(som.columns) if som.columns and len(som.columns) == source.n_features else ()
    )
    wanted = [c.name for c in som.columns.carried if c.name in names] if som.columns else []
    return {f"{name}_" if name in taken else name: names.index(name) for name in wanted}


def assigned(
    som: "Map", X: Any, n_jobs: int | None, *, groups: Indices | None = None, is_part: bool = False
) -> Any:
    """Return a frame of each row's identifiers and place, and its unit's entry in any `groups`."""
    source = _source(som, X)
    table = som.prototypes.metric.rows(som.matched(source, is_part=is_part))
    if source.origin.is_lazy_frame:
        return source.origin.per_partition(partial(_on_partition, assigned, som, groups=groups))
    results = placed(som, table, pool.thread_count(n_jobs))
    if groups is not None:
        results["segment"] = at_winners(groups, results["unit"], NO_UNIT)
    positions = carried(som, source, results) if source.is_resident else {}
    return source.origin.frame({name: source.column(i) for name, i in positions.items()} | results)


def patterns(som: "Map") -> Any:
    """Return the prototypes in the user's terms."""
    units = np.arange(som.grid.n_units)
    axes = som.feature_axes or ()
    sizes = dimensions(axes)
    if axes and len(som.feature_names or ()) == math.prod(sizes.values()):
        values = som.values.reshape(-1, *sizes.values())
        coords = {axis.name: (axis.spans or axis.name, axis.labels) for axis in axes}
        cube = require("xarray").DataArray(values, {"unit": units, **coords}, ["unit", *sizes])
        return cube.assign_coords({k: ("unit", each) for k, each in places_of(som, units).items()})
    pandas = require("pandas")
    if not som.columns:
        return pandas.DataFrame(som.codebook, columns=som.feature_names).rename_axis("unit")
    names = [column.name for column in som.columns.used]
    return pandas.DataFrame(
        dict(zip(names, som.columns.decoded(som.codebook), strict=True))
    ).rename_axis("unit")
