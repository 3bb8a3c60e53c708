"""A codebook together with everything else that decides the winners."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsom.runtime.arrays import Array, Floats, frozen, restored
from fastsom.search.metric import Metric


@dataclass(frozen=True, eq=False)
class Prototypes:
    """The part of a map that knows nothing of its grid."""

    codebook: Floats  #: without NaN
    metric: Metric  #: in which a feature that no unit knows has no weight
    holes: Array | None = None  #: the values that only some units lack

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.codebook, self.metric, self.holes)

    @classmethod
    def of(cls, codebook: Floats, metric: str, weights: Floats | None) -> "Prototypes":
        """Take a map's codebook, in which NaN is an unknown value that counts in no distance."""
        n_features = codebook.shape[1]
        if not np.isnan(codebook.min()):
            return cls(codebook, Metric.of(metric, n_features, weights))
        gaps = np.isnan(codebook)
        counts = len(gaps) - gaps.sum(axis=0)
        filled = np.where(gaps, np.nansum(codebook, axis=0) / np.maximum(counts, 1), codebook)
        weights = (counts > 0) * (1.0 if weights is None else weights)
        holes = gaps & (weights > 0)
        return cls(
            frozen(filled), Metric.of(metric, n_features, weights), holes if holes.any() else None
        )

    @classmethod
    def blank(cls, n_units: int, n_features: int, weights: Floats | None = None) -> "Prototypes":
        """Return units at the origin. A single one wins all of the data."""
        metric = Metric.of("euclidean", n_features, weights)
        return cls(frozen(np.zeros((n_units, n_features))), metric)

    @property
    def weights(self) -> Floats:
        """What each feature counts."""
        return self.metric.weights

    @property
    def points(self) -> Floats:
        """The codebook, with NaN in its holes."""
        return self.codebook if self.holes is None else np.where(self.holes, np.nan, self.codebook)

    @property
    def can_be_screened(self) -> bool:
        """Whether every distance is a sum of squares over the same features."""
        return self.metric.is_quadratic and self.holes is None

    def same_as(self, other: "Prototypes") -> bool:
        """Tell whether both give every sample the same winner."""
        return self is other or (
            type(self.metric) is type(other.metric)
            and np.array_equal(self.codebook, other.codebook)
            and np.array_equal(self.weights, other.weights)
        )


def _unpickled(codebook: Floats, metric: Metric, holes: Array | None) -> Prototypes:
    metric = type(metric)(restored(metric.weights), metric.is_weighted)
    return Prototypes(restored(codebook), metric, holes)
