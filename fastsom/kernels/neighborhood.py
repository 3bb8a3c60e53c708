"""The neighbourhood functions h, of the grid distance g and the radius r."""

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel

GAUSSIAN, CUT_GAUSSIAN, BUBBLE, EPANECHNIKOV = range(4)


@inline
def strength(kind: int, squared_distance: float, radius: float) -> float:
    """Return h. It is 1 for the winner itself, which at radius 0 is all that counts."""
    if squared_distance == 0:
        return 1.0
    t = np.sqrt(squared_distance) / radius
    if kind != GAUSSIAN and t > 1:
        return 0.0
    if kind == BUBBLE:
        return 1.0
    return float(1 - t * t if kind == EPANECHNIKOV else np.exp(-t * t / 2))  # Eq. 2


@kernel
def strengths(kind: int, squared_distances: Array, radius: float, out: Array) -> None:
    """Write h for a table of squared distances."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = strength(kind, squared_distances[i, j], radius)
