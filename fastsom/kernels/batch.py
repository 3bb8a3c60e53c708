"""The two ends of the batch update (Eq. 3). `fastsom.kernels.smooth` runs between them."""

import numpy as np

from fastsom.kernels.tile import CHUNK
from fastsom.kernels.voronoi import ANCHOR, OFFSET, WEIGHT
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import kernel
from fastsom.runtime.simd import maximum, minimum, where
from fastsom.runtime.vector_loads import item, load, store

# The heaviest unit's weight is scaled to this, so that a product with the faintest h cannot
# underflow. A sum that would be below the normal float64 range without it counts as zero.
_HEAVIEST = 2.0**500
_FAINTEST = _HEAVIEST * 2.0**-1022


@kernel
def weigh_centroids(
    start: int, stop: int, moments: Array, heaviest: float, gaps: bool, out: Array, extremes: Array
) -> None:
    """Write N_i n_i and behind it N_i, for a range of chunks. Note each feature's extreme n_i.

    Without `gaps` all features have the same N_i, which then takes one column.
    """
    n_features = moments.shape[2]
    extremes[0, start * CHUNK : stop * CHUNK] = np.inf
    extremes[1, start * CHUNK : stop * CHUNK] = -np.inf
    for unit in range(len(moments)):
        for f in range(start * CHUNK, stop * CHUNK, CHUNK):
            weight = load(moments, (unit, WEIGHT, f), CHUNK) / heaviest * _HEAVIEST
            centroid = load(moments, (unit, ANCHOR, f), CHUNK)
            centroid += load(moments, (unit, OFFSET, f), CHUNK)
            store(out, (unit, f), weight * centroid)
            if gaps or f == 0:
                store(out, (unit, n_features + f), weight)
            centroid = where(weight > 0, centroid, np.nan)
            store(extremes, (0, f), minimum(centroid, load(extremes, (0, f), CHUNK)))
            store(extremes, (1, f), maximum(centroid, load(extremes, (1, f), CHUNK)))


@kernel
def divide_sums(
    start: int, stop: int, sums: Array, gaps: bool, extremes: Array, codebook: Array, out: Array
) -> None:
    """Compute ``m_j = sum h_ij N_i n_i / sum h_ij N_i``. What no weight reaches stays as it was.

    A mean cannot lie outside the centroids. Holding it to that keeps a constant feature constant,
    where the rounding of a large constant could otherwise outweigh all other features.
    """
    for unit in range(start, stop):
        for f in range(codebook.shape[1]):
            weight = item(sums, (unit, extremes.shape[1] + f * gaps))
            mean = min(max(sums[unit, f] / weight, extremes[0, f]), extremes[1, f])
            out[unit, f] = mean if weight > _FAINTEST else codebook[unit, f]
