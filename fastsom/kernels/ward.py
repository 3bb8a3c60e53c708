"""Ward's criterion: by how much a merge of two clusters raises the sum of squares."""

from fastsom.kernels.tile import CHUNK
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import kernel
from fastsom.runtime.simd import fma, splat, total
from fastsom.runtime.vector_loads import item, load


@kernel
def merge_costs(points: Array, weights: Array, cluster: int, others: Array, out: Array) -> None:
    """Write the cost of merging a cluster with each of the `others`. Points are whole chunks."""
    own = weights[cluster]
    for i, other in enumerate(others):
        squares = splat(0.0, CHUNK)
        for k in range(0, points.shape[1], CHUNK):
            gap = load(points, (other, k), CHUNK) - load(points, (cluster, k), CHUNK)
            squares = fma(gap, gap, squares)
        out[i] = total(squares) * (own * item(weights, other) / (own + item(weights, other)))
