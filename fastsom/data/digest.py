"""Tell one table from another, however either is stored or cut into chunks."""

import numpy as np

from fastsom.data.table import Table
from fastsom.kernels.digest import digest_rows
from fastsom.runtime.arrays import Array, bits_of


def digest(piece: Table, threads: int) -> int:
    """Hash the rows of a piece. The digests of all pieces add up to the table's, modulo 2**64."""
    weights = bits_of(np.ones(piece.n_rows) if piece.weights is None else piece.weights)
    if piece.is_sparse:
        starts = piece.values.indptr.astype(np.intp)
        columns = piece.values.indices.astype(np.intp)
        return int(digest_rows(starts, columns, bits_of(piece.values.data), weights))

    def task(rows: slice, block: Array) -> int:
        starts = np.arange(len(block) + 1) * piece.n_features
        columns = np.tile(np.arange(piece.n_features), len(block))
        return int(digest_rows(starts, columns, bits_of(block).ravel(), weights[rows]))

    return sum(piece.in_blocks(task, threads))
