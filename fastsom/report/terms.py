"""The figures of a page that depend on the prototypes: the terms of Eq. 6, and the U-matrix.

The prototypes are a linear function of the units' means (Eq. 3). So the neighborhood bias and
variance of the cells are equations in those means, from which a row that is alone in its unit can
be solved, even if they are rounded to one digit. And the data variance of a cell may be that of one
pair of rows, if the others are alone in their units.

Where cells hide rows, these figures are therefore those of a *stand-in*: the map that Eq. 3 makes
of the cells' means, with the cells as its Voronoi sets. Of the true map only each segment's totals
remain, and the cells are scaled to add up to them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastsom import quality
from fastsom.decomposition import Term, decompose
from fastsom.model.map import Map, encoding_of, moved, prototypes_of
from fastsom.quality.assessment import Assessment
from fastsom.report.cells import Cells, Moments
from fastsom.runtime.arrays import Floats, summed
from fastsom.search.stats import VoronoiStats, stats_of_moments
from fastsom.training.batch import batch_step

# One row among a segment's many units does not show in so few digits.
_SEGMENT_DIGITS = 2
# This much of a total is spread by the rows, in case the stand-in has none, as at radius 0.
_EVEN_SHARE = 1e-6


class Terms(NamedTuple):
    """The three terms per unit and column, and the U-matrix per unit."""

    per_column: list[Floats]
    u_matrix: Floats


def terms_of(assessment: Assessment, cells: Cells) -> Terms:
    """Give each unit its share of its cell's figures."""
    som, true = assessment.som, assessment.decomposition

    def pooled(term: Term) -> Floats:
        return cells.spread(
            encoding_of(som).per_column(term.per_unit_feature),
            np.arange(len(encoding_of(som).column_labels)),
        )

    if not cells.hides_rows:
        return Terms(list(map(pooled, true.terms.values())), cells.evenly(quality.u_matrix(som)))

    stand_in, stats = _stand_in(assessment, cells)
    estimate = decompose(stand_in, stats, n_jobs=assessment.threads)
    weights = encoding_of(som).per_column(stats.counts)

    is_placed = ~cells.hides_level[: weights.shape[1]]

    def estimated(name: str) -> Floats:
        totals = _rounded(summed(pooled(true.terms[name]), cells.segments))
        even = _scaled(weights, _EVEN_SHARE * totals, cells)
        return _scaled(pooled(estimate.terms[name]) * is_placed + even, totals, cells)

    per_column = list(map(estimated, true.terms))
    return Terms(per_column, cells.evenly(quality.u_matrix(stand_in)))


def _stand_in(assessment: Assessment, cells: Cells) -> tuple[Map, VoronoiStats]:
    """Return the map of the cells' means, and the cells as its statistics."""
    som, own = assessment.som, assessment.stats
    sources = encoding_of(som).columns.sources
    moments = cells.merged(Moments(own.counts, own.centroids, own.scatter), sources)
    stats = stats_of_moments(prototypes_of(som), cells.tally.hits, *moments)
    # Where no row reaches, a batch step keeps the prototype that it finds.
    blank = moved(
        som, np.tile(np.nan_to_num(stats.mean), (som.grid.n_units, 1)), som.radius, grid=som.grid
    )
    stand_in = batch_step(
        blank, replace(stats, prototypes=prototypes_of(blank)), n_jobs=assessment.threads
    )
    return stand_in, replace(stats, prototypes=prototypes_of(stand_in))


def _scaled(per_unit: Floats, totals: Floats, cells: Cells) -> Floats:
    """Scale amounts so that they add up to each segment's totals."""
    sums = summed(per_unit, cells.segments)
    return np.asarray(per_unit * (totals / np.where(sums > 0, sums, np.inf))[cells.segments])


def _rounded(amounts: Floats) -> Floats:
    first_digit = np.floor(np.log10(np.where(amounts > 0, amounts, 1)))
    last_digit = 10 ** (first_digit + 1 - _SEGMENT_DIGITS)
    return np.asarray(np.round(amounts / last_digit) * last_digit)
