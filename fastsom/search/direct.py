"""All distances from some rows to some points, in float64: the search where no screen applies."""

import numpy as np

from fastsom.kernels.pairs import ROWS, distance_sums, keep_nearest
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, padded
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.search.block import InvalidValueError, Work
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes


class Points:
    """Points laid out for the kernel, to be compared under a metric."""

    def __init__(self, points: Array, metric: Metric) -> None:
        self.count, n_features = points.shape
        by_strip = padded(points, (CHUNK, 1)).reshape(-1, CHUNK, n_features)
        self._strips = padded(by_strip.transpose(0, 2, 1), (1, 1, 1), np.float64)
        self._metric, self._factors = metric.code, metric.factors
        self._plain = not metric.is_weighted and not np.isnan(points).any()

    def sums(self, rows: Array) -> Floats:
        """Return the sums that `Metric.finish` turns into distances, (rows, points)."""
        block = padded(rows, (ROWS, 1), np.float64)
        out = np.empty((len(block), len(self._strips) * CHUNK))
        plain = self._plain and not np.isnan(block).any()
        distance_sums(block, self._strips, self._metric, self._factors, plain, out)
        return np.ascontiguousarray(out[: len(rows), : self.count])


class DirectSearch:
    """Finds the nearest units by measuring all of them."""

    def __init__(self, prototypes: Prototypes) -> None:
        self._points = Points(prototypes.points, prototypes.metric)
        self._counted = prototypes.weights > 0

    def __call__(
        self, X: Array, units: Indices, distances: Floats | None, rows: Indices | None = None
    ) -> Work:
        """Fill `units` and any `distances`, as a `BlockSearch` does, for all rows."""
        is_complete = X.dtype.kind != "f" or max(-float(X.min()), float(X.max())) <= MAX_MAGNITUDE
        if not is_complete and (np.abs(X) > np.float64(MAX_MAGNITUDE)).any():
            raise InvalidValueError
        distances = np.empty(units.shape) if distances is None else distances
        keep_nearest(self._points.sums(X), units, distances)
        if not is_complete:
            unobserved = np.isnan(X[:, self._counted]).all(axis=1)
            units[unobserved], distances[unobserved] = NO_UNIT, np.nan
        return Work(len(X), 0, 0, np.empty(0, np.intp), not is_complete)
