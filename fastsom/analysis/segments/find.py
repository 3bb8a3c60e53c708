"""`segment`: train a map that suits segments, and group its units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.request import Request
from fastsom.analysis.sample import Sample, settled
from fastsom.analysis.segments.grouping import group
from fastsom.analysis.segments.nodes import MOST_SIDE, least_side
from fastsom.analysis.segments.segments import Segments
from fastsom.data import checks
from fastsom.data.columns.encoding import Encoding
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model.map import Map, MapLike, moved, prototypes_of
from fastsom.training.batch import fit
from fastsom.training.problem import ColumnsRequest, WeightsRequest

# A larger radius smooths rare groups away, and a smaller one fits the noise.
_RADIUS = 0.55
# With more rows to a unit, the borders of a small table would be coarse.
_ROWS_PER_UNIT = 1.5
# At that radius, a map of a shorter side would shrink toward the mean.
_LEAST_SIDE = 4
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
    request = Request.of(
        X,
        som,
        grid=grid,
        columns=columns,
        sample_weight=sample_weight,
        feature_weights=feature_weights,
        feature_names=feature_names,
        sample_dims=sample_dims,
        n_jobs=n_jobs,
        **options,
    )
    return find_segments(request, n_segments)


def find_segments(request: Request, n_segments: int | None) -> Segments:
    """Group the units of the map that was given, or of one that suits segments."""
    problem = request.problem
    sample = Sample.of(problem.table, problem.threads)
    som = request.som or _trained(request, sample, n_segments)
    return Segments(som, group(som, sample, n_segments, problem.threads))


def _trained(request: Request, sample: Sample, n_segments: int | None) -> Map:
    n_rows = sample.table.n_rows
    usual_side = np.clip(round(math.sqrt(n_rows / _ROWS_PER_UNIT)), _LEAST_SIDE, MOST_SIDE)
    side = max(int(usual_side), least_side(n_segments))
    request = request.with_defaults(Grid((side, side), "hex"), _RADIUS)
    is_small = sample.is_whole and n_rows * sample.table.n_features <= _MOST_COPIED
    if is_small and not request.has_own_start and not request.watch.wants_maps:
        return _trained_in_order(request, sample)
    return request.fit(request.problem)


def _trained_in_order(request: Request, sample: Sample) -> Map:
    """Train on the sorted rows and features, so that even ties fall the same way for any order."""
    problem = request.problem
    blank = fit(problem, request.options["grid"], epochs=0)
    values = np.ascontiguousarray(sample.table.read(slice(None))[:, sample.order], np.float64)
    in_order = replace(
        problem,
        table=Table(values, weights=sample.copies),
        encoding=Encoding(len(sample.order), None),
        feature_weights=settled(prototypes_of(blank).weights[sample.order]),
    )
    som = request.fit(in_order)
    return moved(blank, som.codebook[:, np.argsort(sample.order)], som.radius)


def group_units(som: Map, features: Table, n_segments: int | None, threads: int) -> Segments:
    """Group a map's units by its rows."""
    return Segments(som, group(som, Sample.of(features, threads), n_segments, threads))
