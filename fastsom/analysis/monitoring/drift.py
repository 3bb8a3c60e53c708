"""Whether a batch differs from the normal rows, in which columns, and where on the map.

Each feature is tested in three *aspects*: its mean, its spread, and its squared residual, which is
the data variance plus the bias of Eq. 6. All are capped, so that wild values decide nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastsom.data.columns.encoding import Encoding
from fastsom.geometry.grid import Grid
from fastsom.geometry.smoothing import neighborhood_sums, stencils
from fastsom.kernels.smooth import SPAN
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, first_of_each, padded

N_ASPECTS = 3
_MEAN, _SPREAD, _RESIDUAL = range(N_ASPECTS)
# A value counts as at most so many sds off.
_CAP = 3.0
# The runs' means may vary by so many standard errors more than those of independent rows would.
_CHANCE = 2.0
# A single unit has too few rows, so rows are counted over this share of the map's side around it.
_AROUND = 0.08
# A unit has filled or emptied if its count is so many standard errors off.
_UNIT_Z = 3.5
# More columns than this do not fit on a screen.
_MOST_PRINTED = 10


@dataclass(frozen=True, repr=False)
class Drift:
    """How a batch differs from the normal data. Print it to see that in words.

    Attributes
    ----------
    p_value : float
        The chance that a normal batch differs as much in any column.
    has_changed : bool
        Whether that is below the monitor's `false_alarms`.
    columns : tuple of str
        All columns, the most changed first.
    changes : dict
        For each column that has changed, how it has.
    filled, emptied : tuple of int
        The units around which the batch has more rows, or fewer.
    """

    p_value: float
    has_changed: bool
    columns: tuple[str, ...]
    changes: dict[str, str]
    filled: tuple[int, ...]
    emptied: tuple[int, ...]

    def __repr__(self) -> str:
        chance = f"p = {self.p_value:.2g}" if self.p_value else "p = 0"
        if not self.has_changed:
            return f"These rows are like the normal ones ({chance})."
        lines = [f"These rows differ from the normal ones ({chance})."]
        lines += [f"  {name} {how}" for name, how in list(self.changes.items())[:_MOST_PRINTED]]
        if len(self.changes) > _MOST_PRINTED:
            lines.append(f"  and {len(self.changes) - _MOST_PRINTED:,} more columns have changed")
        if self.filled or self.emptied:
            lines.append(f"{len(self.filled)} units filled, and {len(self.emptied)} emptied.")
        return "\n".join(lines)


class Sums(NamedTuple):
    """What some rows add up to. All but `hits` are per aspect and feature."""

    counts: Floats
    totals: Floats
    squares: Floats
    hits: Floats

    @staticmethod
    def of(aspects: Floats, units: Indices, weights: Floats | None, n_units: int) -> "Sums":
        """Add up the rows that have a winner."""
        weights = (units != NO_UNIT) * (1.0 if weights is None else weights)
        is_known = ~np.isnan(aspects)
        known = np.where(is_known, aspects, 0)
        sums = (np.einsum("arf,r->af", each, weights) for each in (is_known, known, known**2))
        counts, totals, squares = sums
        return Sums(counts, totals, squares, np.bincount(np.maximum(units, 0), weights, n_units))

    def merged(self, other: "Sums") -> "Sums":
        """Return the sums of both."""
        return Sums(*map(np.add, self, other))

    @property
    def means(self) -> Floats:
        """The mean of each aspect."""
        return np.asarray(self.totals / np.where(self.counts > 0, self.counts, 1))


@dataclass(frozen=True)
class Baseline:
    """The sums of the normal rows."""

    sums: Sums
    dependence: Floats  #: so many rows in a run count as one, for each feature

    @staticmethod
    def of(z_scores: Floats, residuals: Floats, units: Indices, n_units: int) -> "Baseline":
        """Describe rows in their order."""
        own = aspects(z_scores, residuals)
        return Baseline(Sums.of(own, units, None, n_units), _dependence(own))

    def drift(self, batch: Sums, encoding: Encoding, grid: Grid, false_alarms: float) -> Drift:
        """Test each aspect of each feature, and allow for their number (Bonferroni)."""
        z = self._z_scores(batch)
        # The normal residuals come from maps of fewer rows, so fresh ones are a little smaller.
        z[_RESIDUAL] = np.maximum(z[_RESIDUAL], 0)
        tails = self._tails(z)
        has_changed = tails * z.size < false_alarms

        columns = encoding.columns
        names = []
        changes = {}
        for feature in _most_changed(z, tails, has_changed, columns.sources):
            names.append(columns.used[columns.sources[feature]].name)
            if has_changed[:, feature].any():
                changes[names[-1]] = self._in_words(batch, has_changed, feature, encoding)
        unit_z = _unit_z_scores(self.sums.hits, batch.hits, grid) * bool(changes)
        return Drift(
            p_value=min(float(tails.min()) * z.size, 1.0),
            has_changed=bool(changes),
            columns=tuple(names),
            changes=changes,
            filled=tuple(np.flatnonzero(unit_z > _UNIT_Z).tolist()),
            emptied=tuple(np.flatnonzero(unit_z < -_UNIT_Z).tolist()),
        )

    def _tails(self, z: Floats) -> Floats:
        """Return the chance of each z-score. Dependent rows show their variance only by runs."""
        from scipy.special import stdtr

        n_rows = self.sums.hits.sum()
        freedom = np.where(self.dependence > 1, math.sqrt(n_rows), n_rows)
        return np.asarray(2 * stdtr(freedom, -np.abs(z)))

    def _z_scores(self, batch: Sums) -> Floats:
        """Compare the means of two samples. The difference that one row can make does not count."""
        both = self.sums.merged(batch)
        variances = np.maximum(both.squares / np.maximum(both.counts, 1) - both.means**2, 0)
        with np.errstate(divide="ignore"):
            inverse_size = 1 / self.sums.counts + 1 / batch.counts
        differences = batch.means - self.sums.means
        beyond_one_row = np.maximum(np.abs(differences) - _CAP * inverse_size, 0)
        errors = np.sqrt(variances * self.dependence * np.where(beyond_one_row, inverse_size, 0))
        return np.asarray(np.sign(differences) * beyond_one_row / np.where(errors > 0, errors, 1))

    def _in_words(self, batch: Sums, has_changed: Array, feature: int, encoding: Encoding) -> str:
        shift, spread, _ = (batch.means - self.sums.means)[:, feature]
        if encoding.is_level[feature] and has_changed[_MEAN, feature]:
            column = encoding.columns.used[encoding.columns.sources[feature]]
            level = encoding.columns.feature_names[feature].removeprefix(f"{column.name}=")
            return f"is {'more' if shift > 0 else 'less'} often {level}"
        if has_changed[_MEAN, feature]:
            return f"is {'higher' if shift > 0 else 'lower'}"
        if has_changed[_SPREAD, feature]:
            return f"varies {'more' if spread > 0 else 'less'}"
        return "agrees less with the other columns"


def aspects(z_scores: Floats, residuals: Floats) -> Floats:
    """Return an array of rows and features for each aspect."""
    capped = z_scores.clip(-_CAP, _CAP)
    return np.stack([capped, np.abs(capped), np.minimum(residuals**2 / _CAP, _CAP)])


def _most_changed(z: Floats, tails: Floats, has_changed: Array, sources: Indices) -> Indices:
    """Return the most changed feature of each column, in the order of their changes."""
    # A column that moves takes its rows to other units, which raises others' residuals too.
    has_moved = has_changed & (np.arange(N_ASPECTS) != _RESIDUAL)[:, None]
    order = np.lexsort([-np.abs(z).ravel(), tails.ravel(), ~has_moved.ravel()])
    return first_of_each(order % len(sources), sources)


def _dependence(aspects: Floats) -> Floats:
    """Return how many times more the means of runs vary than they would among independent rows."""
    _, n_rows, width = aspects.shape
    length = math.isqrt(n_rows)
    known = np.ma.masked_invalid(aspects[:, : length**2])
    centered = (known - known.mean(axis=1, keepdims=True)).filled(0)
    of_runs = np.square(centered.reshape(N_ASPECTS, length, length, width).sum(axis=2)).sum(axis=1)
    of_rows = np.square(centered).sum(axis=1)
    ratios = of_runs / np.where(of_rows > 0, of_rows, 1)
    # A feature that wanders slowly in one aspect does so in the others too.
    return np.asarray(np.where(ratios > 1 + _CHANCE * math.sqrt(2 / length), ratios, 1).max(axis=0))


def _unit_z_scores(before: Floats, after: Floats, grid: Grid) -> Floats:
    """Compare the shares of the rows around each unit."""
    radius = max(_AROUND * grid.longest_side, 1)
    total = before.sum() + after.sum()
    differences = after / after.sum() - before / before.sum()
    both = padded(np.column_stack([differences, (before + after) / total]), (1, SPAN))
    difference = neighborhood_sums(both, stencils(grid, "gaussian", radius), 1)[:, 0]
    # The square of a Gaussian is one of half the variance.
    share = neighborhood_sums(both, stencils(grid, "gaussian", radius / math.sqrt(2)), 1)[:, 1]
    errors = np.sqrt(share * (1 / before.sum() + 1 / after.sum()))
    return np.asarray(difference / np.where(errors > 0, errors, np.inf))
