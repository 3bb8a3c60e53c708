"""`monitor`: learn what is normal from a sample of the rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fastsom.analysis.monitoring.drift import Baseline
from fastsom.analysis.monitoring.folds import RADIUS, Rows, learned
from fastsom.analysis.monitoring.monitor import Monitor
from fastsom.analysis.monitoring.normal import winners
from fastsom.analysis.monitoring.watched import recurring_levels, watching
from fastsom.analysis.request import Request
from fastsom.data import checks
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Data, Source
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, MapLike
from fastsom.runtime.arrays import NO_UNIT
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.training.watching import UNWATCHED

#: One in a hundred can still be looked into, and a few hundred rows can measure it.
FALSE_ALARMS = 0.01
# So many rows settle a rate of 1% to within a tenth.
_ROWS = 20_000
# The sample is held in memory, so wide rows are bounded by their values.
_VALUES = 2**21
# A rate of 1% needs so many rows, however wide those are.
_LEAST_SAMPLED = 1000
# Each fold needs two rows.
_FEWEST_ROWS = 10
# A map this fine finds anomalies as well as a search among the rows themselves.
_ROWS_PER_UNIT = 1.5
# A larger map than this squared finds no more, and slows each check.
_MOST_SIDE = 40


def monitor(
    X: Data, false_alarms: float = FALSE_ALARMS, som: MapLike | None = None, **options: Any
) -> Monitor:
    """Learn what normal rows are like, to check new ones against them.

    A row is judged by its residual from its place on a map, against the residuals of normal rows
    that the map has not seen. Give the rows in the order of time, if they have one.

    Parameters
    ----------
    X, **options
        The normal data, and any arguments of `train`. By default, ``columns="auto"``, and the map
        is a hex sheet of up to 40 × 40 units that ends at a radius of 0.7.
    false_alarms : float
        The share of new normal rows that may raise an alarm.
    som : Map, optional
        Use this map, and train none.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> monitor(X).check([[0, 0, 0], [0, 9, 0]])[["alarm", "column"]].tail(1)
       alarm column
    1   True      1
    """
    return learn(Request.of(X, som, **options), false_alarms)


def learn(request: Request, false_alarms: float) -> Monitor:
    """Make a monitor for a checked request."""
    false_alarms = checks.share(false_alarms, "false_alarms")
    problem = request.problem
    features, sample = _sample(request)
    levels = recurring_levels(problem.encoding, sample)
    watched = watching(problem.encoding, levels)
    rows = Rows(features, watched.of_piece(sample).read(slice(None)).astype(np.float64))
    side = min(round(math.sqrt(len(rows.values) / _ROWS_PER_UNIT)), _MOST_SIDE)
    request = request.with_defaults(Grid((side, side), "hex"), RADIUS)

    def trained(table: Table, by: Request) -> Map:
        return by.som or by.fit(replace(problem, table=table))

    som = trained(rows.features, request)
    unwatched = replace(request, watch=UNWATCHED)
    normal, residuals = learned(
        som, rows, watched, lambda table: trained(table, unwatched), false_alarms, problem.threads
    )
    units = winners(som, rows.features, problem.threads)
    baseline = Baseline.of(normal.z_scores(rows.values), residuals, units, som.grid.n_units)
    return Monitor(som, false_alarms, levels, normal, baseline)


def _sample(request: Request) -> tuple[Table, Source]:
    """Draw rows of which anything is observed: as the map's features, and as they were given."""
    problem = request.problem
    size = max(min(_ROWS, _VALUES // problem.table.n_features), _LEAST_SAMPLED)
    drawn = RowSampler(problem.table).draw(size)
    features = problem.table.subset(drawn)
    blank = Searcher(Prototypes.blank(1, features.n_features), problem.threads)
    usable = np.flatnonzero(blank.winners(features) != NO_UNIT)
    if len(usable) < _FEWEST_ROWS:
        raise ValueError(f"a monitor needs {_FEWEST_ROWS} normal rows or more, not {len(usable)}")
    source = problem.encoding.without_weight_column(request.source)
    return features.subset(usable), source.subset(drawn[usable])
