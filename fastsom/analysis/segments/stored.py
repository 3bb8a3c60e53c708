"""Segments as the arrays of a file. ``docs/files.md`` lists them."""

from typing import Any, cast, get_args

import numpy as np

from fastsom.analysis.segments.choice import Kind
from fastsom.analysis.segments.grouping import Evidence, Found, Valley
from fastsom.analysis.segments.segments import Segments, contents_of
from fastsom.analysis.segments.tree import Tree
from fastsom.analysis.segments.ward import labels_after
from fastsom.data import checks
from fastsom.model.map import Map
from fastsom.runtime.arrays import Array, Floats, Indices


def arrays_of(segments: Segments) -> dict[str, Any]:
    """Return all that segments hold beside their map."""
    (tree, stability, kind, evidence), names = contents_of(segments)
    return {
        "segments": segments.unit_labels,
        "segment_names": np.array(names, str),
        "stability": stability,
        "kind": kind,
        "evidence": np.array(evidence, float).reshape(-1, len(Evidence._fields)),
        "evidence_fields": np.array(evidence[0]._fields if evidence else (), str),
        "nodes": tree.nodes,
        "node_shares": tree.shares,
        "centroids": tree.centroids,
        "joins": tree.joins,
        "reruns": tree.reruns,
    }


def segments_from(som: Map, arrays: dict[str, Array]) -> Segments:
    """Check the arrays of any format version, and put them together."""
    labels = _whole(arrays["segments"])
    checks.one_per(labels.shape, "segments", som.grid.n_units, "unit")
    found = _found(arrays) if "nodes" in arrays else _of_version_2(labels, arrays)
    tree = found.tree
    n_nodes = len(tree.shares)
    checks.one_per(tree.centroids.shape[:-1], "centroids", n_nodes, "node")
    for joins in (tree.joins, *tree.reruns):
        if joins.shape != (n_nodes - 1, 2) or labels_after(joins, n_nodes).any():
            raise ValueError("its segments form no tree")
    names = tuple(arrays.get("segment_names", np.array([])).astype(str).tolist())
    segments = Segments(som, found, names)
    checks.one_per((len(segments.names),), "segment_names", tree.count, "segment")
    if not (tree.shares > 0).all() or not np.array_equal(segments.unit_labels, labels):
        raise ValueError("its segments are not numbered from 0 on, by their size")
    return segments


def _whole(numbers: Array) -> Indices:
    if (numbers < 0).any():
        raise ValueError("it has a negative index")
    return numbers.astype(np.intp, casting="safe")


def _found(arrays: dict[str, Array]) -> Found:
    stability = arrays["stability"].astype(float).ravel()
    tree = Tree(
        nodes=_whole(arrays["nodes"]),
        shares=checks.finite_array(arrays["node_shares"], "node_shares").ravel(),
        centroids=checks.finite_array(arrays["centroids"], "centroids"),
        joins=_whole(arrays["joins"]),
        count=checks.integer(len(stability), "n_segments", 1, arrays["node_shares"].size),
        reruns=_whole(arrays["reruns"]),
    )
    kind = checks.option(arrays["kind"].item(), "kind", get_args(Kind.__value__))
    return Found(tree, stability, cast(Kind, kind), _evidence(arrays))


def _evidence(arrays: dict[str, Array]) -> tuple[Evidence | Valley, ...]:
    form = Evidence if "contrast" in arrays.get("evidence_fields", ()) else Valley
    return tuple(form(int(n), *rest) for n, *rest in arrays["evidence"].astype(float).tolist())


def _of_version_2(labels: Indices, arrays: dict[str, Array]) -> Found:
    """Version 2 has only the tree above its segments, so they become the nodes."""
    shares = checks.finite_array(arrays["shares"], "shares").ravel()
    count = len(shares)
    merges = checks.finite_array(arrays["merges"], "merges").reshape(count - 1, 3)
    joins = _whole(merges[:, :2].astype(np.intp))
    centroids = _centroids_that_lose(merges[:, 2], joins, shares)
    tree = Tree(labels, shares, centroids, joins, count, np.empty((0, count - 1, 2), np.intp))
    return Found(tree, np.full(count, np.nan), "unknown", _evidence(arrays))


def _centroids_that_lose(lost: Floats, joins: Indices, shares: Floats) -> Floats:
    """Give each join an axis, on which its two sides lie as far apart as its loss says."""
    labels = np.arange(len(shares))
    centroids = np.zeros((len(shares), len(shares)))
    for axis, (cost, join) in enumerate(zip(np.diff(lost, prepend=0), joins, strict=True)):
        is_kept, is_gone = labels == labels[join, None]
        kept = shares[is_kept].sum()
        gone = shares[is_gone].sum()
        distance = np.sqrt(max(cost, 0) * (1 / kept + 1 / gone))
        centroids[:, axis] = distance * (is_gone * kept - is_kept * gone) / (kept + gone)
        labels[is_gone] = labels[join[0]]
    return centroids
