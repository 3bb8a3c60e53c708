"""What normal rows are like around each unit, learned so that no row is judged by its own map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastsom.analysis.monitoring.noise import Noise, cross_fitted, root_mean_squares, sizes_of
from fastsom.analysis.monitoring.score import Misfits, Scale
from fastsom.analysis.units import column_stats
from fastsom.data.columns.encoding import Encoding
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.runtime.arrays import Array, Floats, Indices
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
_HIDDEN = 0, 0.1, 0.25, 0.5, 0.75


class Rows(NamedTuple):
    """Normal rows in their given order, as the map reads them and as the monitor does."""

    features: Table
    values: Floats

    def at(self, rows: Indices) -> "Rows":
        """Return some of them."""
        return Rows(self.features.subset(rows), self.values[rows])


@dataclass(frozen=True)
class Normal:
    """All that it takes to score a row whose winner is known."""

    means: Floats  #: of all rows
    sds: Floats
    centers: Floats  #: the mean of the rows around each unit
    sizes: Floats  #: of the residuals from those, for each feature
    noise: Noise
    scale: Scale

    def z_scores(self, values: Array) -> Floats:
        """Return how far values are from the mean of all normal rows."""
        deviations: Floats = values - self.means
        deviations /= self.sds
        return deviations

    def misfits(self, values: Array, units: Indices) -> tuple[Misfits, Floats]:
        """Return the rows' misfits, and the blame that falls on each of their values.

        Of two values that disagree, the less usual one is to blame.
        """
        z_scores = self.z_scores(values)
        misfits = Misfits.of(self.residuals(values, units), self.noise)
        blame = np.fmax(np.abs(z_scores, out=z_scores), 1, out=z_scores)
        blame *= misfits.per_feature
        return misfits, blame

    def residuals(self, values: Array, units: Indices) -> Floats:
        """Return how far rows are from their units' centres, against what is usual."""
        residuals = at_winners(self.centers, units)
        np.subtract(values, residuals, out=residuals)
        residuals /= self.sizes
        return residuals


def winners(som: Map, features: Table, threads: int) -> Indices:
    """Search rows that are not yet prepared for the map's metric."""
    return searcher_of(som, threads).winners(prototypes_of(som).metric.rows(features))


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
    n_runs = min(_RUNS, n_rows)
    folds = np.arange(n_rows) * n_runs // n_rows % _FOLDS
    judges = []
    for fold in range(_FOLDS):
        others = rows.at(np.flatnonzero(folds != fold))
        other_map = refit(others.features)
        held = rows.at(np.flatnonzero(folds == fold))
        judges.append(_Judge(other_map, _centers(other_map, others, threads), held, watched))

    residuals = np.empty(rows.values.shape)
    for fold, judge in enumerate(judges):
        residuals[folds == fold] = judge.residuals(0, threads)
    centers = _centers(som, rows, threads)
    sizes = sizes_of(residuals, rows.values)
    residuals /= sizes
    noise, of_others = cross_fitted(_completed(residuals), folds)

    def misfits(n_hidden: int) -> Misfits:
        parts = []
        for judge, own_noise in zip(judges, of_others, strict=True):
            scaled = judge.residuals(n_hidden, threads) / sizes
            parts.append(Misfits.of(scaled[~np.isnan(scaled).all(axis=1)], own_noise))
        return Misfits.joined(parts)

    n_columns = len(encoding_of(som).columns.used)
    counts = sorted({min(round(share * n_columns), n_columns - 1) for share in _HIDDEN})
    scale = Scale.of([each for each in map(misfits, counts) if len(each.whole)], false_alarms)
    means = np.ma.masked_invalid(rows.values).mean(axis=0).filled(0)
    sds = sizes_of(rows.values - means, rows.values)
    return Normal(means, sds, centers, sizes, noise, scale), residuals


class _Judge(NamedTuple):
    """A map, its centres, and the rows that neither has seen."""

    som: Map
    centers: Floats
    held: Rows
    watched: Encoding

    def residuals(self, n_hidden: int, threads: int) -> Floats:
        """Return those of the rows, with so many random columns of each hidden."""
        features, values = self.held
        if n_hidden:
            own = encoding_of(self.som).columns
            is_hidden = np.arange(len(own.used)) < np.full((len(values), 1), n_hidden)
            is_hidden = np.random.default_rng(0).permuted(is_hidden, axis=1)
            features = Table(
                np.where(is_hidden[:, own.sources], np.nan, features.read(slice(None)))
            )
            names = {column.name: place for place, column in enumerate(own.used)}
            columns = self.watched.columns
            places = np.array([names.get(each.name, 0) for each in columns.used])[columns.sources]
            values = np.where(is_hidden[:, places], np.nan, values)
        return np.asarray(values - at_winners(self.centers, winners(self.som, features, threads)))


def _centers(som: Map, rows: Rows, threads: int) -> Floats:
    """Apply Eq. 3 to the monitor's features. A unit that no row reaches gets the mean of all."""
    units = winners(som, rows.features, threads)
    stats = column_stats(som.grid.n_units, units, rows.values, None, threads)
    sums = CentroidSums(stats, threads)
    sums.over_neighborhoods(som.grid, "gaussian", RADIUS)
    return sums.ratios(otherwise=np.tile(stats.mean, (som.grid.n_units, 1)))


def _completed(residuals: Floats) -> Floats:
    """Fill each gap with noise of its own, which keeps the variances and weakens correlations."""
    sizes = root_mean_squares(residuals)
    noise = np.random.default_rng(0).standard_normal(residuals.shape) * sizes
    return np.where(np.isnan(residuals), noise, residuals)
