"""Compile all kernels ahead of their first use, by running a small job of each kind."""

import numpy as np

from fastsom import quality
from fastsom.analysis.diagnosis.diagnose import diagnose
from fastsom.analysis.segments.clustering import cluster_units
from fastsom.data.digest import digest
from fastsom.data.table import Table
from fastsom.decomposition import decompose
from fastsom.model.map import Map
from fastsom.training.batch import train
from fastsom.training.online import train_online


def warmup() -> None:
    """Compile every kernel, for every type of input, and store it in Numba's cache.

    Call it while building a container image, or before a server takes requests. No later call then
    waits for the compiler. The cache lies beside the package, or in ``NUMBA_CACHE_DIR``, and holds
    code for this model of CPU.
    """
    from scipy import sparse

    rng = np.random.default_rng(0)
    # Many rows near a plane, for which the search finds groups and a projection worth having.
    plane = 1 + 100 * rng.random((60_000, 2)) @ rng.random((2, 48))
    som = train(plane, (32, 32), 1, n_jobs=1)
    X = plane[:200]
    for dtype in (np.float64, np.float32, np.uint8):
        for metric in ("euclidean", "cosine", "correlation", "manhattan"):
            decompose(Map(som.codebook, som.grid, metric=metric), X.astype(dtype))
        train(X.astype(dtype), (2,), 1, columns="auto", feature_weights="standardize")
        diagnose(som, X.astype(dtype))
        quality.summary(som, X.astype(dtype))
        in_columns = np.asfortranarray(plane[:400], dtype)
        for rows in (in_columns, in_columns[1:]):
            som.bmus(rows, n_jobs=1)
    for dtype in (np.float64, np.float32):
        som.bmus(np.where(X > 100, X, np.nan).astype(dtype))
        matrix = sparse.csr_array(X.astype(dtype))
        for index in (np.int32, np.int64):
            matrix.indices = matrix.indices.astype(index)
            matrix.indptr = matrix.indptr.astype(index)
            som.voronoi(matrix)
    train(matrix, (2,), 1, columns="auto", feature_weights="standardize")
    for shape in ((2, 2), (32, 32)):  # one step at a time, and in blocks
        train_online(X, shape, 1)
    digest(Table(X), 1)
    diagnose(som, X)
    cluster_units(som, 2, X)
    cluster_units(som, 2, method="ward")
    quality.summary(som, X)
    quality.trustworthiness(som, X)
