"""What a user could write by hand: a dozen lines around faiss or NumPy's sgemm.

Both search in float32 alone, so neither is exact.
"""

import numpy as np
from scipy import sparse

_SCORES_IN_CACHE = 2**19


def faiss_search(X, codebook):
    import faiss

    return faiss.knn(X, codebook.astype(np.float32), 1)[1][:, 0]


def numpy_search(X, codebook):
    prototypes = np.ascontiguousarray(codebook.T, dtype=np.float32)
    half_lengths = (prototypes**2).sum(axis=0) / 2
    block = max(_SCORES_IN_CACHE // len(codebook), 4 * X.shape[1])
    winners, buffer = np.empty(len(X), np.intp), np.empty((block, len(codebook)), np.float32)
    for start in range(0, len(X), block):
        rows = X[start : start + block]
        scores = np.matmul(rows, prototypes, out=buffer[: len(rows)])
        scores -= half_lengths
        scores.argmax(axis=1, out=winners[start : start + block])
    return winners


def train(search, X, start, shape, radii):
    """Run batch epochs on a rectangular sheet with a Gaussian neighbourhood."""
    codebook = start
    for radius in radii:
        members = np.ones(len(X), np.float32), search(X, codebook), np.arange(len(X) + 1)
        membership = sparse.csc_array(members, shape=(len(codebook), len(X)))
        hits = np.bincount(members[1], minlength=len(codebook))
        sums = np.column_stack([membership @ X, hits]).reshape(*shape, -1)
        down, across = (
            np.exp(-(np.subtract.outer(np.arange(n), np.arange(n)) ** 2) / (2 * radius**2))
            for n in shape
        )
        sums = (down @ (across @ sums).reshape(shape[0], -1)).reshape(len(codebook), -1)
        codebook = np.divide(
            sums[:, :-1], sums[:, -1:], out=codebook.copy(), where=sums[:, -1:] > 0
        )
    return codebook
