"""The three terms of the distortion (Eq. 6), per unit and feature."""

import numpy as np

from fastsom.kernels.smooth import Spread
from fastsom.kernels.voronoi import ANCHOR, OFFSET, SCATTER, WEIGHT
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import kernel


@kernel
def distortion_terms(
    start: int,
    stop: int,
    moments: Array,
    codebook: Array,
    feature_weights: Array,
    neighborhood: Spread,
    normalize: bool,
    terms: Array,
    unweighted: Array,
) -> None:
    """Write E_qx, E_nb and E_nv to `terms`, and per unit without N_j H_j to `unweighted`."""
    for j in range(start, stop):
        H = 1.0 if normalize else neighborhood.weight[j]
        variances = biases = spreads = hits = 0.0
        for f in range(codebook.shape[1]):
            N, w = moments[j, WEIGHT, f], feature_weights[f]
            variance = bias = 0.0
            if N > 0 and w > 0:
                variance = w * (moments[j, SCATTER, f] / N)  # Var{x|j}
                centroid = (moments[j, ANCHOR, f] - codebook[j, f]) + moments[j, OFFSET, f]
                bias = w * (centroid - neighborhood.offset[j, f]) ** 2  # |n_j - mean m_j|²
            spread = w * neighborhood.variance[j, f]  # Var_h{m|j}
            terms[0, j, f] = N * H * variance
            terms[1, j, f] = N * H * bias
            terms[2, j, f] = N * H * spread
            variances += variance
            biases += bias
            spreads += spread
            hits += N
        unweighted[0, j] = variances if hits > 0 else np.nan
        unweighted[1, j] = biases if hits > 0 else np.nan
        unweighted[2, j] = spreads
