"""All distances from some rows to some points, and the searches that need no sum of squares."""

import numpy as np

from fastsom.kernels.absolute import STRIPE, Strips, find_nearest_absolute
from fastsom.kernels.metric import MANHATTAN
from fastsom.kernels.pairs import ROWS, distance_sums, keep_nearest
from fastsom.kernels.tile import CHUNK, WIDTH
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, frozen, padded
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.workspace import reused
from fastsom.search.block import InvalidValueError, Work
from fastsom.search.metric import Metric
from fastsom.search.prototypes import Prototypes

# The zoom stops here, where float64 distances would start to underflow.
_SMALLEST_SPREAD = 1e-250


class Points:
    """Points laid out for the kernel, to be compared under a metric."""

    def __init__(self, points: Array, metric: Metric) -> None:
        self.count, n_features = points.shape
        by_strip = padded(points, (CHUNK, 1)).reshape(-1, CHUNK, n_features)
        self._strips = padded(by_strip.transpose(0, 2, 1), (1, 1, 1), np.float64)
        self._metric = metric.code
        self._factors = metric.factors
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
            units[unobserved] = NO_UNIT
            distances[unobserved] = np.nan
        return Work(len(X), 0, 0, np.empty(0, np.intp), not is_complete)


class AbsoluteSearch(DirectSearch):
    """Screens complete rows under the Manhattan or Chebyshev metric, and measures the others."""

    def __init__(self, prototypes: Prototypes) -> None:
        super().__init__(prototypes)
        codebook, metric = prototypes.codebook, prototypes.metric
        center = codebook[0] + (codebook - codebook[0]).mean(axis=0)
        points = (codebook - center) * metric.factors
        zoom = 1 / max(float(np.abs(points).max()), _SMALLEST_SPREAD)
        points *= zoom
        strips = padded(points, (WIDTH, 1), np.float32).reshape(-1, WIDTH, len(center))
        starts = np.full(len(strips) * WIDTH, np.inf, np.float32)
        starts[: len(points)] = -points.sum(axis=1) / 2 if metric.code == MANHATTAN else 0
        values = padded(strips.transpose(0, 2, 1), (1, 1, 1))
        reach = float(np.abs(points).sum(axis=1).max())
        self._strips = Strips(
            metric.code,
            codebook,
            frozen(metric.factors),
            center,
            metric.factors * zoom,
            values,
            starts,
            reach,
        )

    def __call__(
        self, X: Array, units: Indices, distances: Floats | None, rows: Indices | None = None
    ) -> Work:
        """Fill `units` and any `distances` for all rows."""
        nearest = (units, np.empty(units.shape) if distances is None else distances)
        left = np.empty(len(X), np.intp)
        scores = reused("absolute scores", (STRIPE, len(self._strips.starts)), np.float32)
        scratch = np.zeros((STRIPE, X.shape[1]), np.float32), scores, np.empty(STRIPE)
        measure_all = distances is not None or units.shape[1] > 1
        left = left[: find_nearest_absolute(X, self._strips, scratch, nearest, measure_all, left)]
        work = Work(len(X), 0, 0, left[:0], has_gaps=False)
        if len(left):
            found = units[left], nearest[1][left]
            work = super().__call__(frozen(X[left]), *found)
            units[left], nearest[1][left] = found
        return work
