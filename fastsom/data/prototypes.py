"""A codebook together with everything else that decides the winners."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsom.kernels import metric as kernels
from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Floats, frozen, padded, restored

METRICS = {
    "euclidean": kernels.EUCLIDEAN,
    "cosine": kernels.COSINE,
    "manhattan": kernels.MANHATTAN,
    "chebyshev": kernels.CHEBYSHEV,
}


@dataclass(frozen=True, eq=False)
class Prototypes:
    """The part of a map that knows nothing of its grid."""

    codebook: Floats
    feature_weights: Floats | None = None
    metric: str = "euclidean"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, codebook=restored(state["codebook"]))

    @classmethod
    def single(cls, n_features: int, feature_weights: Floats | None) -> "Prototypes":
        """Return one unit, whose Voronoi set is all of the data."""
        return cls(frozen(np.zeros((1, n_features))), feature_weights)

    @property
    def weights(self) -> Floats:
        """The feature weights, as ones if there are none."""
        given = self.feature_weights
        return np.ones(self.codebook.shape[1]) if given is None else given

    @property
    def is_quadratic(self) -> bool:
        """Whether the metric is a sum of squares."""
        return self.metric in ("euclidean", "cosine")

    @property
    def factors(self) -> Floats:
        """What each feature's squared, or else absolute, difference is multiplied by."""
        return frozen(self.weights if self.is_quadratic else np.sqrt(self.weights))

    def finish(self, sums: Floats) -> Floats:
        """Turn the kernels' sums into distances, in place."""
        if self.metric == "cosine":  # |x - m|² = 2 - 2 cos
            return np.multiply(sums, 0.5, out=sums)
        return np.sqrt(sums, out=sums) if self.is_quadratic else sums

    def same_as(self, other: "Prototypes") -> bool:
        """Tell whether both give every sample the same winner."""
        return self is other or (
            self.metric == other.metric
            and np.array_equal(self.codebook, other.codebook)
            and np.array_equal(self.weights, other.weights)
        )


def directions(vectors: Floats, weights: Floats | None) -> Floats:
    """Scale vectors to length 1. A zero vector becomes NaN, and one of length 1 stays as it is."""
    weights = np.ones(vectors.shape[1]) if weights is None else weights
    scaled = np.empty(vectors.shape)
    kernels.scale_to_length_one(frozen(vectors), padded(weights, (CHUNK,)), scaled)
    return scaled
