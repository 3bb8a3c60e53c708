"""A codebook together with everything else that decides the winners."""

from dataclasses import dataclass

import numpy as np

from fastsom.runtime.arrays import Floats, frozen


@dataclass(frozen=True, eq=False)
class Prototypes:
    """The part of a map that knows nothing of its grid."""

    codebook: Floats
    feature_weights: Floats | None = None

    @classmethod
    def single(cls, n_features: int, feature_weights: Floats | None) -> "Prototypes":
        """Return one unit, whose Voronoi set is all of the data."""
        return cls(frozen(np.zeros((1, n_features))), feature_weights)

    @property
    def weights(self) -> Floats:
        """The feature weights, as ones if there are none."""
        given = self.feature_weights
        return np.ones(self.codebook.shape[1]) if given is None else given

    def same_as(self, other: "Prototypes") -> bool:
        """Tell whether both give every sample the same winner."""
        return self is other or (
            np.array_equal(self.codebook, other.codebook)
            and np.array_equal(self.weights, other.weights)
        )
