"""`segment`: train a map that suits segments, and group its units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.sample import Sample, settled
from fastsom.analysis.segments.grouping import group
from fastsom.analysis.segments.nodes import MOST_SIDE, least_side
from fastsom.analysis.segments.segments import Segments
from fastsom.data import checks
from fastsom.data.columns.encoding import Encoding
from fastsom.data.intake import as_source
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model.map import Map, MapLike, encoding_of, held_map, map_of, moved, prototypes_of
from fastsom.runtime.pool import thread_count
from fastsom.training.batch import fit
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.watching import Watch

# A larger radius smooths rare groups away, and a smaller one fits the noise.
_RADIUS = 0.55
# With more rows to a unit, the borders of a small table would be coarse.
_ROWS_PER_UNIT = 1.5
# A table of more values than this is not copied, which for a sparse one would mean to fill it.
_MOST_COPIED = 2**25


def segment(
    X: Data,
    n_segments: int | None = None,
    som: MapLike | None = None,
    *,
    grid: GridLike | None = None,
    columns: ColumnsRequest = "auto",
    sample_weight: ArrayLike | None = None,
    feature_weights: WeightsRequest = None,
    feature_names: Sequence[str] | None = None,
    sample_dims: str | Sequence[str] | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Segments:
    """Find the groups in the data, and how many there are.

    Near rows link the units of a map, and the map is cut where few links cross. Data without such
    groups are cut into compact slices, and plain noise is one segment. The verdict says which.

    Parameters
    ----------
    X, grid, columns, sample_weight, feature_weights, feature_names, sample_dims, n_jobs, **options
        As for `train`. By default the map is a hex sheet of up to 24 × 24 units, and ends at a
        radius of 0.55.
    n_segments : int, optional
    som : Map, optional
        Group the units of this map, and train none.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (900, 3)), rng.normal(8, 1, (100, 3))])
    >>> segment(X).shares
    array([0.9, 0.1])
    """
    n_segments = None if n_segments is None else checks.integer(n_segments, "n_segments", 1)
    if som is not None:
        if options or any(each is not None for each in (grid, feature_weights, feature_names)):
            raise ValueError("som is already trained, so no options for training can be given")
        som = map_of(som)
        source = as_source(X, sample_weight, sample_dims, som.feature_axes)
        return group_units(som, encoding_of(som).table(source), n_segments, thread_count(n_jobs))
    inherits_columns = isinstance(columns, str) and held_map(options.get("init")) is not None
    problem = prepare(
        X,
        sample_weight,
        columns=None if inherits_columns else columns,
        feature_weights=feature_weights,
        feature_names=feature_names,
        sample_dims=sample_dims,
        metric=options.pop("metric", None),
        neighborhood=options.pop("neighborhood", None),
        init=options.get("init"),
        n_jobs=n_jobs,
    )
    watch = Watch(
        progress=options.pop("progress", False),
        callback=options.pop("callback", None),
        checkpoint=options.pop("checkpoint", None),
    )
    return find_segments(problem, n_segments, grid, watch=watch, **options)


def find_segments(
    problem: Problem, n_segments: int | None, grid: GridLike | None, *, watch: Watch, **options: Any
) -> Segments:
    """Train a map that suits segments, with any `options` of `fit`, and group its units."""
    sample = Sample.of(problem.table, problem.threads)
    n_rows = sample.table.n_rows
    has_own_start = not isinstance(options.get("init", "pca"), str)
    if grid is None and not has_own_start:
        usual_side = min(round(math.sqrt(n_rows / _ROWS_PER_UNIT)), MOST_SIDE)
        side = max(usual_side, least_side(n_segments))
        grid = Grid((side, side), "hex")
    options = {"radius": _RADIUS, "watch": watch, **options}

    is_small = sample.is_whole and n_rows * sample.table.n_features <= _MOST_COPIED
    if is_small and not has_own_start and not watch.wants_maps:
        som = _trained_in_order(problem, sample, grid, options)
    else:
        som = fit(problem, grid, **options)
    return Segments(som, group(som, sample, n_segments, problem.threads))


def _trained_in_order(
    problem: Problem, sample: Sample, grid: GridLike | None, options: dict[str, Any]
) -> Map:
    """Train on the sorted rows and features, so that even ties fall the same way for any order."""
    blank = fit(problem, grid, epochs=0)
    values = np.ascontiguousarray(sample.table.read(slice(None))[:, sample.order], np.float64)
    in_order = replace(
        problem,
        table=Table(values, weights=sample.copies),
        encoding=Encoding(len(sample.order), None),
        feature_weights=settled(prototypes_of(blank).weights[sample.order]),
    )
    som = fit(in_order, grid, **options)
    return moved(blank, som.codebook[:, np.argsort(sample.order)], som.radius)


def group_units(som: Map, features: Table, n_segments: int | None, threads: int) -> Segments:
    """Group a map's units by its rows."""
    return Segments(som, group(som, Sample.of(features, threads), n_segments, threads))
