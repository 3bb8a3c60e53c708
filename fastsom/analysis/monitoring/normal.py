"""`Normal`: what normal rows are like around each unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsom.analysis.monitoring.noise import Noise
from fastsom.analysis.monitoring.score import Misfits, Scale
from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.search.searcher import at_winners


@dataclass(frozen=True)
class Normal:
    """All that it takes to score a row whose winner is known."""

    means: Floats  #: of all rows
    sds: Floats
    centers: Floats  #: the mean of the rows around each unit
    sizes: Floats  #: of the residuals from those, for each feature
    noise: Noise
    scale: Scale

    @cached_property
    def _is_varying(self) -> Array:
        return varying(self.centers)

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
        misfits = Misfits.of(self._is_varying, self.residuals(values, units), self.noise)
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


def varying(centers: Floats) -> Array:
    """Tell which features are no constants."""
    return np.asarray(np.ptp(centers, axis=0) > 0)
