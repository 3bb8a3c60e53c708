"""Train a map on the features and the targets together, as R's kohonen does with ``xyf``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastsom.data.intake import from_slices
from fastsom.data.table import Table
from fastsom.model import Map
from fastsom.runtime.arrays import Floats
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.training.features import Features


def shaped_by(
    targets: Floats,
    strength: float,
    source: Table,
    start: Map,
    train: Callable[..., Map],
    init: Any,
    threads: int,
) -> Map:
    """Return the features' part of a map on which the targets hold `strength` times their variance.

    A missing target is a gap like any other. `start` is the untrained map of the features alone.
    """
    if source.is_mapped:
        source = replace(from_slices(source.values), weights=source.weights)
    table = start.table(source).numbered().apply(partial(_with_targets, targets))
    count, own = start.n_features, start.prototypes.weights
    stats = Searcher(Prototypes.blank(1, table.n_features), threads).voronoi(table)
    variances = stats.sds**2
    factor = strength * float(variances[:count] @ own) / (variances[count:].sum() or 1)
    weights = np.append(own, np.full(targets.shape[1], factor or 1.0))
    if not isinstance(init, str):
        init = np.hstack([start.codebook, np.full((len(start.codebook), targets.shape[1]), np.nan)])
    metric = start.metric if start.prototypes.metric.is_triangular else "euclidean"
    settings = {"radius": start.radius, "neighborhood": start.neighborhood, "metric": metric}
    joint = train(Features(table, None, weights, None), start.grid, init=init, **settings)
    return start.moved(joint.codebook[:, :count], joint.radius)


def _with_targets(targets: Floats, piece: Table) -> Table:
    own = targets[piece.first_row :][: piece.n_rows]
    if piece.is_sparse:
        from scipy import sparse

        values = sparse.hstack([piece.values, sparse.csr_array(own)], format="csr")
        return replace(piece, values=values, names=None, order=None, columns=None)
    rows = piece.read(slice(None))
    return piece.with_values(
        np.hstack([rows, own], dtype=np.result_type(rows, np.float32), casting="same_kind"), None
    )
