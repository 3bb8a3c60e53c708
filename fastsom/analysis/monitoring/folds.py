"""Learn what is normal in folds, so that no row is judged by a map that has seen it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsom.analysis.monitoring.noise import cross_fitted, root_mean_squares, sizes_of
from fastsom.analysis.monitoring.normal import Normal, varying, winners
from fastsom.analysis.monitoring.score import Misfits, Scale
from fastsom.analysis.units import column_stats
from fastsom.data.columns.encoding import Encoding
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of
from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.searcher import at_winners
from fastsom.training.sums import CentroidSums

#: Of the map, and of the means around its units. A smaller one lets single rows pass as usual.
RADIUS = 0.7
# Each fold is judged by a map of the others, which has nearly as many rows as the real one.
_FOLDS = 5
# Rows are dealt to the folds in so many runs. Single ones would meet their neighbours in time, and
# with one run for each fold, a sorted table would have whole groups held out.
_RUNS = 20
# The limit for rows with gaps is measured with these shares of the columns hidden.
_HIDDEN = 0.1, 0.25, 0.5, 0.75
# A map fits a few distinct rows exactly, so a residual's size is at least this share of the sd.
_LEAST_SIZE = 1e-3


class Rows(NamedTuple):
    """Normal rows in their given order, as the map reads them and as the monitor does."""

    features: Table
    values: Floats

    def at(self, rows: Indices) -> "Rows":
        """Return some of them."""
        return Rows(self.features.subset(rows), self.values[rows])


def learned(
    som: Map,
    rows: Rows,
    watched: Encoding,
    refit: Callable[[Table], Map],
    false_alarms: float,
    threads: int,
) -> tuple[Normal, Floats]:
    """Return what is normal, and each row's scaled residual from a map made without it."""
    n_rows = len(rows.values)
    folds = np.arange(n_rows) * min(_RUNS, n_rows) // n_rows % _FOLDS
    judges = _Judges(rows, folds, refit, threads)
    centers = _centers(som, rows, threads)
    means = np.ma.masked_invalid(rows.values).mean(axis=0).filled(0)
    sds = sizes_of(rows.values - means, rows.values)
    # Random numbers go to the features by these ranks, so that their order does not matter.
    ranks = np.argsort(np.lexsort([means, sds]))

    residuals = judges.residuals(rows)
    sizes = np.maximum(sizes_of(residuals, rows.values), _LEAST_SIZE * sds)
    residuals /= sizes
    noise, of_others = cross_fitted(_completed(residuals, ranks), folds)

    def misfits(gappy: Rows) -> Misfits:
        scaled = judges.residuals(gappy) / sizes
        is_seen = ~np.isnan(scaled).all(axis=1)
        parts = (scaled[is_seen & (folds == fold)] for fold in range(_FOLDS))
        return Misfits.joined(list(map(partial(Misfits.of, varying(centers)), parts, of_others)))

    levels = map(misfits, _with_more_gaps(rows, encoding_of(som), watched, ranks))
    scale = Scale.of([each for each in levels if len(each.whole)], false_alarms)
    return Normal(means, sds, centers, sizes, noise, scale), residuals


class _Judges:
    """For each fold, a map of the other rows, and its centres."""

    def __init__(
        self, rows: Rows, folds: Indices, refit: Callable[[Table], Map], threads: int
    ) -> None:
        self._threads = threads
        self._judges = []
        for fold in range(_FOLDS):
            others = rows.at(np.flatnonzero(folds != fold))
            som = refit(others.features)
            self._judges.append(
                (np.flatnonzero(folds == fold), som, _centers(som, others, threads))
            )

    def residuals(self, rows: Rows) -> Floats:
        """Return each row's residual from the map that has not seen it."""
        residuals = rows.values.copy()
        for held, som, centers in self._judges:
            units = winners(som, rows.features.subset(held), self._threads)
            residuals[held] -= at_winners(centers, units)
        return residuals


def _with_more_gaps(rows: Rows, own: Encoding, watched: Encoding, ranks: Indices) -> Iterator[Rows]:
    """Yield the rows as they are, and then with more and more random columns of each hidden."""
    yield rows
    names = [column.name for column in watched.columns.used]
    places = {name: place for place, name in enumerate(names)}
    of_features = np.array([places[each.name] for each in own.columns.used])[own.columns.sources]
    column_ranks = np.argsort(np.argsort(watched.per_column(ranks), kind="stable"))
    lots = np.tile(np.arange(len(names)), (len(rows.values), 1))
    lots = np.random.default_rng(0).permuted(lots, axis=1)[:, column_ranks]
    features = rows.features.read(slice(None))
    for count in sorted({round(share * len(names)) for share in _HIDDEN} - {0, len(names)}):
        is_hidden = lots < count
        yield Rows(
            Table(np.where(is_hidden[:, of_features], np.nan, features)),
            np.where(is_hidden[:, watched.columns.sources], np.nan, rows.values),
        )


def _centers(som: Map, rows: Rows, threads: int) -> Floats:
    """Apply Eq. 3 to the monitor's features. A unit that no row reaches gets the mean of all."""
    units = winners(som, rows.features, threads)
    stats = column_stats(som.grid.n_units, units, rows.values, None, threads)
    sums = CentroidSums(stats, threads)
    sums.over_neighborhoods(som.grid, "gaussian", RADIUS)
    return sums.ratios(otherwise=np.tile(stats.mean, (som.grid.n_units, 1)))


def _completed(residuals: Floats, ranks: Indices) -> Floats:
    """Fill each gap with noise of its own, which keeps the variances and weakens correlations."""
    sizes = root_mean_squares(residuals)
    noise = np.random.default_rng(0).standard_normal(residuals.shape)[:, ranks] * sizes
    return np.where(np.isnan(residuals), noise, residuals)
