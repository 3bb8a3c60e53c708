"""Each row's place on a map, and the prototypes, in the kind of container that the user knows."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.columns.encoding import Encoding
from fastsom.data.coordinates import dimensions
from fastsom.data.frames import FrameSource
from fastsom.data.source import Data, Source
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid
from fastsom.model.outliers import outlier_scores
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices
from fastsom.runtime.extras import require
from fastsom.search.searcher import Searcher, at_winners

_PLACES = "grid_plane", "grid_row", "grid_column"
#: About a unit and its neighbours have a say in a row's segment, or in a prediction.
VOTERS = 6


class Legend(NamedTuple):
    """Each unit's segment, and the segments' names if they have any."""

    unit_labels: Indices
    names: tuple[str, ...]


def assigned(
    encoding: Encoding, searcher: Searcher, grid: Grid, X: Data, segments: Legend | None = None
) -> Any:
    """Return a frame of each row's identifiers and place, and with `segments` its unit's."""
    source = encoding.source(X)
    table = encoding.table(source)
    if source.origin.is_lazy_frame:
        each = partial(_assigned_partition, encoding, searcher.on(1), grid, segments)
        return source.origin.per_partition(each)
    return frame_of(encoding, source, placed(encoding, searcher, grid, table, segments))


def _assigned_partition(
    encoding: Encoding, searcher: Searcher, grid: Grid, segments: Legend | None, partition: Any
) -> Any:
    source = FrameSource.of(partition)
    table = encoding.of_piece(source)
    return frame_of(encoding, source, placed(encoding, searcher, grid, table, segments))


def frame_of(encoding: Encoding, source: Source, results: dict[str, Array]) -> Any:
    """Return the rows' identifiers and some results, in the kind of frame that was given."""
    carried = encoding.carried(source) if source.is_resident else {}
    identifiers = {
        f"{name}_" if name in results else name: source.column(position)
        for name, position in carried.items()
    }
    return source.origin.frame(identifiers | results)


def placed(
    encoding: Encoding,
    searcher: Searcher,
    grid: Grid,
    features: Table,
    segments: Legend | None = None,
) -> dict[str, Array]:
    """Return each row's unit, place on the grid, distance, outlier score and any segment."""
    table = searcher.prototypes.metric.rows(features)
    like = np.empty((0, 1), np.intp), np.empty((0, 3 if segments else 2))
    parts = table.per_row(partial(_measured, encoding, searcher, segments), searcher.threads, *like)
    units = np.asarray(parts[0])[:, 0]
    distances, scores, *confidence = np.asarray(parts[1]).T
    results = {
        "unit": units,
        **_places(grid, units),
        "distance": distances,
        "outlier_score": scores,
    }
    if segments is not None:
        results["segment"] = at_winners(segments.unit_labels, units, NO_UNIT)
        if segments.names:
            results["segment_name"] = at_winners(np.array(segments.names), results["segment"], "")
        results["confidence"] = confidence[0]
    return results


def _measured(
    encoding: Encoding, searcher: Searcher, segments: Legend | None, piece: Table, threads: int
) -> list[Array]:
    k = min(VOTERS, len(segments.unit_labels)) if segments else 1
    searcher = searcher.on(threads)
    nearest = searcher.nearest(piece, k)
    measures = [nearest.distances[:, 0], outlier_scores(encoding, searcher, piece, nearest)]
    if segments:
        measures.append(_confidence(segments.unit_labels, nearest.units, nearest.distances))
    return [nearest.units[:, :1], np.column_stack(measures)]


def votes(distances: Floats) -> Floats:
    """Share each row's vote among its nearest units, by their inverse squared distance."""
    ratios = np.divide(distances[:, :1], distances, np.ones(distances.shape), where=distances != 0)
    return np.asarray(ratios**2 / np.square(ratios).sum(axis=1, keepdims=True))


def _confidence(unit_labels: Indices, units: Indices, distances: Floats) -> Floats:
    """Return the share of the vote that goes to the winner's segment."""
    labels = at_winners(unit_labels, units, NO_UNIT)
    return np.asarray(1 - (votes(distances) * (labels != labels[:, :1])).sum(axis=1))


def _places(grid: Grid, units: Indices) -> dict[str, Array]:
    """Return the row and column of some units, and -1 for `NO_UNIT`."""
    lines = np.indices(grid.shape).reshape(len(grid.shape), -1)
    names = _PLACES[-len(grid.shape) :]
    return {name: at_winners(line, units, NO_UNIT) for name, line in zip(names, lines, strict=True)}


def patterns(encoding: Encoding, codebook: Floats, grid: Grid) -> Any:
    """Return the prototypes in the user's terms."""
    columns, axes = encoding.columns, encoding.axes or ()
    sizes = dimensions(axes)
    if axes and encoding.n_features == math.prod(sizes.values()):
        units = np.arange(grid.n_units)
        coords = {
            "unit": units,
            **{axis.name: (axis.spans or axis.name, axis.labels) for axis in axes},
            **{name: ("unit", line) for name, line in _places(grid, units).items()},
        }
        values = columns.restored(codebook).reshape(-1, *sizes.values())
        return require("xarray").DataArray(values, coords, ["unit", *sizes])
    pandas = require("pandas")
    if encoding.roles is None:
        return pandas.DataFrame(codebook, columns=encoding.feature_names).rename_axis("unit")
    names = [column.name for column in columns.used]
    decoded = dict(zip(names, columns.decoded(codebook), strict=True))
    for column, shares in zip(columns.used, columns.split(codebook), strict=True):
        if column.role == "category" and not column.is_tick_box:
            decoded[column.name][1 - shares.sum(axis=1) > shares.max(axis=1)] = column.other
    return pandas.DataFrame(decoded).rename_axis("unit")
