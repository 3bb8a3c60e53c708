"""Train a map on the features and the targets together, as R's kohonen does with ``xyf``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from fastsom.data.columns.encoding import Encoding
from fastsom.data.table import Table, table_of
from fastsom.model.map import Map, moved, prototypes_of
from fastsom.runtime.arrays import Floats
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.training.problem import Problem
from fastsom.training.start import Init


def shaped_by(
    targets: Floats, strength: float, problem: Problem, train: Callable[..., Map], init: Init
) -> Map:
    """Return the features' part of a map on which the targets hold `strength` times their variance.

    A missing target is a gap like any other.
    """
    start = train(problem, epochs=0)
    prototypes = prototypes_of(start)
    table = prototypes.metric.rows(problem.table).numbered().apply(partial(_with_targets, targets))
    count = start.n_features
    own = prototypes.weights
    threads = problem.threads
    stats = Searcher(Prototypes.blank(1, table.n_features), threads).voronoi(table)
    variances = stats.sds**2
    factor = strength * float(variances[:count] @ own) / (variances[count:].sum() or 1)
    weights = np.append(own, np.full(targets.shape[1], factor or 1.0))
    if not isinstance(init, str):
        init = np.hstack([start.codebook, np.full((len(start.codebook), targets.shape[1]), np.nan)])
    joint = replace(
        problem,
        table=table,
        encoding=Encoding(table.n_features, None),
        feature_weights=weights,
        # Rows that are already scaled to length 1 must not be scaled again with their targets.
        metric=start.metric if prototypes.metric.is_triangular else "euclidean",
    )
    trained = train(joint, init=init, radius=start.radius)
    return moved(start, trained.codebook[:, :count], trained.radius)


def _with_targets(targets: Floats, piece: Table) -> Table:
    own = targets[piece.first_row :][: piece.n_rows]
    if piece.is_sparse:
        from scipy import sparse

        values = sparse.hstack([piece.values, sparse.csr_array(own)], format="csr")
        return replace(piece, values=values, names=None, order=None)
    rows = piece.read(slice(None))
    return table_of(
        piece,
        np.hstack([rows, own], dtype=np.result_type(rows, np.float32), casting="same_kind"),
        None,
    )
