"""A row's outlier score: its distance to its winner, had it no gaps and were nothing drawn in."""

from functools import partial
from typing import Any

import numpy as np

from fastsom.data.columns.encoding import Encoding
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Floats
from fastsom.search.dense import Nearest
from fastsom.search.searcher import Searcher, at_winners


def outlier_scores(
    encoding: Encoding, searcher: Searcher, piece: Table, nearest: Nearest
) -> Floats:
    """Score rows in memory, given their winners."""
    scores = searcher.scaled_for_gaps(piece, nearest)
    prototypes = searcher.prototypes
    # Under the cosine, rows are scaled to length 1, and no distance can grow.
    if not encoding.has_fences or not prototypes.metric.is_triangular:
        return scores
    own = encoding.drawn_in(prototypes.codebook)

    def add(span: slice, block: Array) -> None:
        rows = np.flatnonzero(encoding.is_beyond_fences(block).any(axis=1))
        units = nearest.units[span, 0][rows]
        hidden = np.nan_to_num(encoding.drawn_in(block[rows]) - at_winners(own, units))
        scores[span][rows] += np.sqrt(np.einsum("rf,rf,f->r", hidden, hidden, prototypes.weights))

    piece.in_blocks(add, searcher.threads)
    return scores


def all_outlier_scores(encoding: Encoding, searcher: Searcher, table: Table) -> Any:
    """Search and score any table; lazily for Dask."""
    task = partial(_of_piece, encoding, searcher)
    return table.per_row(task, searcher.threads, np.empty((0, 1)))[0][:, 0]


def _of_piece(encoding: Encoding, searcher: Searcher, piece: Table, threads: int) -> list[Floats]:
    searcher = searcher.on(threads)
    return [outlier_scores(encoding, searcher, piece, searcher.nearest(piece))[:, None]]
