"""Each unit's mean of every column, in the user's own units: the figures that pandas would give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fastsom.data.checks import varies_beyond_rounding
from fastsom.data.columns import Column
from fastsom.data.columns.column import OTHER
from fastsom.data.columns.encoding import Encoding
from fastsom.data.rows import added, require_observed
from fastsom.data.source import Source
from fastsom.data.table import Table
from fastsom.model.map import Map, encoding_of, prototypes_of, searcher_of
from fastsom.runtime.arrays import Array, Floats, Indices, summed
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats


@dataclass(frozen=True)
class Tally:
    """Means per unit. A number is one *variable*, and so is the share of each level."""

    columns: tuple[Column, ...]
    rows: Floats  #: per unit, how many rows count
    hits: Floats  #: and what they weigh
    observed: Floats  #: per unit and variable, how many of them have a value
    weights: Floats  #: and what those weigh
    means: Floats  #: per unit and variable; NaN where nothing is observed
    scatter: Floats  #: and the weighted squared deviations from those
    holders: Floats  #: per unit and variable that is a level, how many rows have it

    @classmethod
    def of(cls, columns: Sequence[Column], weighed: VoronoiStats, counted: VoronoiStats) -> "Tally":
        """Take the statistics of the same rows with their weights, and with weights of 1."""
        return cls(
            columns=tuple(columns),
            rows=counted.hits,
            hits=weighed.hits,
            observed=counted.counts,
            weights=weighed.counts,
            means=weighed.centroids,
            scatter=weighed.scatter,
            holders=np.nan_to_num(counted.centroids * counted.counts).round(),
        )

    @cached_property
    def names(self) -> list[str]:
        """The name of each variable."""
        return [name for column in self.columns for name in column.features]

    @cached_property
    def sources(self) -> Indices:
        """For each variable, the number of its column."""
        widths = [len(column.features) for column in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def firsts(self) -> Indices:
        """For each column, the number of its first variable."""
        return np.searchsorted(self.sources, np.arange(len(self.columns)))

    @cached_property
    def is_level(self) -> Array:
        """For each variable, whether it is a level of a category."""
        return np.array([column.role == "category" for column in self.columns])[self.sources]

    @cached_property
    def whole(self) -> Floats:
        """The mean of each variable over all rows."""
        return np.asarray(self.means_by(np.zeros(len(self.hits), np.intp))[0])

    @cached_property
    def sds(self) -> Floats:
        """The standard deviation of each variable over all rows; 0 for a constant."""
        between = np.nan_to_num(self.means - self.whole) ** 2 * self.weights
        totals = self.weights.sum(axis=0)
        sds = np.sqrt((self.scatter + between).sum(axis=0) / np.where(totals > 0, totals, 1))
        return np.where(varies_beyond_rounding(sds, self.whole, float), sds, 0)

    def means_by(self, groups: Indices) -> Floats:
        """Return the means of groups of units."""
        totals = summed(self.weights, groups)
        sums = summed(np.nan_to_num(self.means) * self.weights, groups)
        means = sums / np.where(totals > 0, totals, np.nan)
        return np.where(self.is_level, np.clip(means, 0, 1), means)

    def scores(self, means: Floats) -> Floats:
        """Return how many standard deviations some means lie from the whole's; 0 if unknown."""
        return np.nan_to_num((means - self.whole) / np.where(self.sds > 0, self.sds, np.inf))

    def spelled(self, variable: int, value: float) -> str:
        """Write a value: as a share for a level, as a date or a duration, or to four digits."""
        column: Column = self.columns[self.sources[variable]]
        if np.isnan(value):
            return "unknown"
        if column.is_date or column.is_duration:
            return column.written(round(value) if column.is_date else value)
        if column.levels:
            return f"{round(value, 9):.0%}"  # so that 57.5% does not depend on the order of a sum
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"

    def beside(self, others: Sequence["Tally"]) -> "Tally":
        """Add more columns of the same rows."""
        parts = [self, *others]
        return replace(
            self,
            columns=tuple(column for part in parts for column in part.columns),
            observed=np.hstack([part.observed for part in parts]),
            weights=np.hstack([part.weights for part in parts]),
            means=np.hstack([part.means for part in parts]),
            scatter=np.hstack([part.scatter for part in parts]),
            holders=np.hstack([part.holders for part in parts]),
        )

    def without(self, is_dropped: Array) -> "Tally":
        """Leave out some levels, names and all. Their rows still count in the others' shares."""
        is_kept = ~is_dropped
        columns = [
            replace(column, levels=tuple(_where(column.levels, is_kept[first:])))
            for column, first in zip(self.columns, self.firsts, strict=True)
        ]
        return replace(
            self,
            columns=tuple(columns),
            observed=self.observed[:, is_kept],
            weights=self.weights[:, is_kept],
            means=self.means[:, is_kept],
            scatter=self.scatter[:, is_kept],
            holders=self.holders[:, is_kept],
        )

    def as_gaps(self, is_dropped: Array) -> "Tally":
        """Count the rows that have some levels as if they had no value in those columns."""
        if not is_dropped.any():
            return self
        sums = np.nan_to_num(self.means) * self.weights

        def dropped(amounts: Floats) -> Floats:
            return np.asarray(summed((amounts * is_dropped).T, self.sources)[self.sources].T)

        observed = self.observed - dropped(self.holders)
        weights = np.where(observed > 0, self.weights - dropped(sums), 0)
        is_changed = np.isin(self.sources, self.sources[is_dropped])
        shares = np.clip(sums / np.where(weights > 0, weights, np.nan), 0, 1)
        return replace(
            self,
            observed=observed,
            weights=weights,
            means=np.where(is_changed, shares, self.means),
            scatter=np.where(
                is_changed, np.nan_to_num(shares * (1 - shares)) * weights, self.scatter
            ),
        )


def _where(levels: Sequence[str], is_kept: Array) -> list[str]:
    return [level for level, keep in zip(levels, is_kept, strict=False) if keep]


def tally(som: Map, source: Source, threads: int, winners: Indices | None = None) -> Tally:
    """Average a map's columns over each unit's rows. Known `winners` save a search."""
    encoding = encoding_of(som)
    encoding.table(source)  # a piece is not checked for columns that are wholly empty
    untransformed = encoding.untransformed()
    task = partial(_of_piece, som, untransformed, winners)
    weighed, counted = (source if winners is None else source.numbered()).fold(task, threads, added)
    require_observed(weighed.hits.sum())
    columns = untransformed.columns.used
    labelled = map(_labelled, columns, encoding.columns.used, encoding.column_labels)
    whole = Tally.of(list(labelled), weighed, counted)
    is_other = np.array([level == OTHER for column in columns for level in column.levels or [""]])
    is_unused = is_other & ~whole.holders.any(axis=0)
    return whole.without(is_unused) if is_unused.any() else whole


def _labelled(counted: Column, own: Column, label: str) -> Column:
    levels = tuple(own.other if level == OTHER else level for level in counted.levels)
    return replace(counted, name=label, levels=levels)


def _of_piece(
    som: Map, untransformed: Encoding, winners: Indices | None, piece: Source, threads: int
) -> list[VoronoiStats]:
    if winners is None:
        rows = prototypes_of(som).metric.rows(encoding_of(som).of_piece(piece))
        own = searcher_of(som, threads).winners(rows)
    else:
        own = winners[piece.first_row :][: piece.n_rows]
    return weighed_and_counted(untransformed.of_piece(piece), own, som.grid.n_units, threads)


def weighed_and_counted(
    values: Table, winners: Indices, n_units: int, threads: int
) -> list[VoronoiStats]:
    """Return the statistics of rows in memory with their weights, and with weights of 1."""
    searcher = Searcher(Prototypes.blank(n_units, values.n_features), threads)
    weighed = searcher.stats_by_unit(values, winners, True)
    if values.weights is None:
        return [weighed, weighed]
    ones = replace(values, weights=np.asarray(values.weights) > 0)
    return [weighed, searcher.stats_by_unit(ones, winners, True)]
