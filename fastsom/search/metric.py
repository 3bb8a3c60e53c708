"""How rows and prototypes are prepared and compared."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fastsom.data import checks
from fastsom.data.sparse import SparseTable
from fastsom.data.table import Table
from fastsom.kernels import metric as kernels
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array, Floats, frozen, padded


@dataclass(frozen=True, eq=False)
class Metric:
    """The Euclidean distance under feature weights, and the base of the other metrics."""

    weights: Floats
    is_weighted: bool  #: False promises weights of 1

    code: ClassVar[int] = kernels.EUCLIDEAN
    #: Whether it is a sum of squares, which the screens need.
    is_quadratic: ClassVar[bool] = True
    #: Whether no path is shorter than the straight line.
    is_triangular: ClassVar[bool] = True
    #: A distance grows with this power of the number of features.
    growth: ClassVar[float] = 0.5

    @staticmethod
    def of(name: str, n_features: int, weights: Floats | None) -> "Metric":
        """Look a metric up by its name."""
        kind = METRICS[checks.option(name, "metric", METRICS)]
        return kind(
            frozen(np.ones(n_features) if weights is None else weights), weights is not None
        )

    @property
    def factors(self) -> Floats:
        """What each feature's squared, or else absolute, difference is multiplied by."""
        return self.weights if self.is_quadratic else frozen(np.sqrt(self.weights))

    def finish(self, sums: Floats) -> Floats:
        """Turn the kernels' sums into distances, in place."""
        return np.sqrt(sums, out=sums) if self.is_quadratic else sums

    def lengths(self, distances: Floats) -> Floats:
        """Turn distances into lengths that obey the triangle inequality."""
        return distances

    def rows(self, table: Table) -> Table:
        """Return the table as it is compared."""
        return table

    def points(self, codebook: Floats, otherwise: Floats | float = np.nan) -> Floats:
        """Return prototypes as they are compared, and `otherwise` for one that cannot be."""
        return codebook

    def restored(self, points: Floats, rows: Array) -> Floats:
        """Bring one point for each row back to that row's own scale."""
        return points

    def scaled_for_gaps(self, distances: Floats, rows: Array, points: Floats) -> Floats:
        """Estimate the distances from rows to one point each, had the rows no gaps."""
        counted = self.weights > 0
        observed = np.maximum((~np.isnan(rows)) @ counted.astype(float), 1)
        return np.asarray(distances * (counted.sum() / observed) ** self.growth)


class Manhattan(Metric):
    """The sum of the absolute differences."""

    code = kernels.MANHATTAN
    is_quadratic = False
    growth = 1


class Chebyshev(Metric):
    """The largest absolute difference."""

    code = kernels.CHEBYSHEV
    is_quadratic = False
    growth = 0


class Cosine(Metric):
    """``1 - cos``, which is half the squared distance between vectors of length 1."""

    code, is_triangular = kernels.COSINE, False

    def finish(self, sums: Floats) -> Floats:
        """Halve the sums, in place."""
        return np.multiply(sums, 0.5, out=sums)

    def lengths(self, distances: Floats) -> Floats:
        """Return the chords between the directions."""
        return np.sqrt(2 * distances)

    def rows(self, table: Table) -> Table:
        """Scale each row to length 1 as it is read."""
        return table.apply(self._scaled)

    def _scaled(self, piece: Table) -> Table:
        if isinstance(piece, SparseTable):
            return piece.as_directions(self.weights)
        return replace(piece, scalings=(*piece.scalings, self._scale))

    def _scale(self, vectors: Array, out: Floats) -> None:
        kernels.scale_to_length_one(frozen(vectors), padded(self.weights, (CHUNK,)), out)

    def points(self, codebook: Floats, otherwise: Floats | float = np.nan) -> Floats:
        """Scale the prototypes to length 1. One of length 1 stays as it is."""
        scaled = np.empty(codebook.shape)
        self._scale(codebook, scaled)
        return np.where(np.isnan(scaled) & ~np.isnan(codebook), otherwise, scaled)

    def restored(self, points: Floats, rows: Array) -> Floats:
        """Give each point the length of its row, over the features that the row has."""
        weights = self.weights * ~np.isnan(rows)
        own, theirs = (np.nansum(weights * each * each, axis=1) for each in (rows, points))
        return np.asarray(points * np.sqrt(own / np.where(theirs > 0, theirs, 1))[:, None])

    def scaled_for_gaps(self, distances: Floats, rows: Array, points: Floats) -> Floats:
        """Take the cosine over the features that a row has."""
        gaps = np.isnan(rows)
        seen = self.points(np.where(gaps, np.nan, points), otherwise=0)
        own = 1 - np.nansum(rows * seen * self.weights, axis=1)
        return np.where(gaps.any(axis=1) & ~np.isnan(distances), own, distances)


class Correlation(Cosine):
    """``1 - r``, for Pearson's r across the features: the cosine between centred vectors."""

    def _scaled(self, piece: Table) -> Table:
        piece = piece.densified() if isinstance(piece, SparseTable) else piece
        return replace(piece, scalings=(*piece.scalings, self._scale))

    def _scale(self, vectors: Array, out: Floats) -> None:
        kernels.center_rows(frozen(vectors), frozen(self.weights), out)
        super()._scale(out, out)

    def restored(self, points: Floats, rows: Array) -> Floats:
        """Give each point the mean and the spread of its row, over the row's features."""
        weights = self.weights * ~np.isnan(rows)
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        own, theirs = (np.nansum(weights * each, axis=1, keepdims=True) for each in (rows, points))
        return np.asarray(own + super().restored(points - theirs, rows - own))


METRICS = {
    "euclidean": Metric,
    "cosine": Cosine,
    "correlation": Correlation,
    "manhattan": Manhattan,
    "chebyshev": Chebyshev,
}
