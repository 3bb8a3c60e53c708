"""A codebook together with everything else that decides the winners."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastsom.runtime.arrays import Floats, frozen, restored
from fastsom.search.metric import Metric


@dataclass(frozen=True, eq=False)
class Prototypes:
    """The part of a map that knows nothing of its grid."""

    codebook: Floats
    metric: Metric
    #: By k, what searches for the k nearest have prepared. No thread count is part of it.
    planners: dict[int, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.codebook, self.metric)

    @classmethod
    def blank(cls, n_units: int, n_features: int, weights: Floats | None = None) -> "Prototypes":
        """Return units at the origin. A single one wins all of the data."""
        metric = Metric.of("euclidean", n_features, weights)
        return cls(frozen(np.zeros((n_units, n_features))), metric)

    @property
    def weights(self) -> Floats:
        """What each feature counts."""
        return self.metric.weights

    def same_as(self, other: "Prototypes") -> bool:
        """Tell whether both give every sample the same winner."""
        return self is other or (
            type(self.metric) is type(other.metric)
            and np.array_equal(self.codebook, other.codebook)
            and np.array_equal(self.weights, other.weights)
        )


def _unpickled(codebook: Floats, metric: Metric) -> Prototypes:
    return Prototypes(
        restored(codebook), type(metric)(restored(metric.weights), metric.is_weighted)
    )
