"""The pass over a sparse matrix.

``|x - m|² = |x|² + |m|² - 2 x · m`` needs only the stored entries of x. Where rounding could change
the order of the nearest units or spoil a distance, the row is made dense and searched as any other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastsom.data.table import Table
from fastsom.kernels.pairs import keep_nearest
from fastsom.kernels.sparse import STRIP, Rows, accumulate_units, add_products
from fastsom.kernels.tile import CHUNK
from fastsom.kernels.voronoi import N_MOMENTS
from fastsom.runtime import pool
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, aligned, frozen, round_up
from fastsom.search import dense
from fastsom.search.prototypes import Prototypes
from fastsom.search.stats import VoronoiStats

# A thread's scores take a few megabytes at most.
_SCORES_AT_ONCE = 2**20
# A distance is taken from the expansion only if that is good to this share of its square.
_DISTANCE_ERROR = 1e-9


def _rows(table: Table) -> Rows:
    return Rows(*map(frozen, (table.values.indptr, table.values.indices, table.values.data)))


class _Expansion:
    """The prototypes, laid out for the squared distances of sparse rows."""

    def __init__(self, prototypes: Prototypes, table: Table, threads: int) -> None:
        codebook = prototypes.codebook
        self._weights = prototypes.weights
        self._table = table
        self._n_units = len(codebook)
        self._rows = _rows(table)
        self._strips = np.zeros((-(-len(codebook) // STRIP), table.n_features, STRIP))
        self._lengths = np.full(len(self._strips) * STRIP, np.inf)

        def lay_out(s: int) -> None:
            some = codebook[s * STRIP : (s + 1) * STRIP]
            weighted = some * self._weights
            self._lengths[s * STRIP :][: len(some)] = (weighted * some).sum(axis=1)
            np.multiply(weighted.T, -2, out=self._strips[s, :, : len(some)])

        pool.run(lay_out, range(len(self._strips)), threads)
        cycles = (len(self._rows.values) / table.n_rows / 2 + 3) * len(codebook)
        self.spans = pool.split(
            table.n_rows, cycles, threads, longest=_SCORES_AT_ONCE // len(codebook) + 1
        )

    def scores(self, span: slice) -> tuple[Floats, Floats, Floats]:
        """Return some rows' ``|m|² - 2 x · m``, their ``|x|²``, and the rounding of the sum."""
        scores = np.tile(self._lengths, (span.stop - span.start, 1))
        add_products(span.start, span.stop, self._rows, self._strips, scores)
        part = self._table.values[span]
        lengths = (part.astype(np.float64).power(2) @ self._weights)[:, None]
        # The rounding of a sum over the row's entries, and of the pairwise sum of a unit's.
        terms = np.diff(part.indptr)[:, None] + 2 * np.log2(self._table.n_features) + 128
        return (
            scores,
            lengths,
            2.0**-51 * terms * (lengths + self._lengths[: self._n_units].max()) + 1e-290,
        )


def sums(prototypes: Prototypes, table: Table, out: Floats, threads: int) -> Indices:
    """Write all squared distances. Return the rows for which they are not good enough."""
    expansion = _Expansion(prototypes, table, threads)
    is_sure = np.empty(table.n_rows, bool)

    def task(span: slice) -> None:
        scores, lengths, error = expansion.scores(span)
        np.add(scores[:, : out.shape[1]], lengths, out=out[span])
        is_sure[span] = out[span].min(axis=1) * _DISTANCE_ERROR > error[:, 0]

    pool.run(task, expansion.spans, threads)
    return np.flatnonzero(~is_sure)


def nearest(
    prototypes: Prototypes,
    k: int,
    table: Any,
    threads: int,
    *,
    measure: bool,
    search_densely: Callable[[Table], dense.Nearest],
) -> dense.Nearest:
    """Find each row's k nearest units and, if asked to `measure`, its distances to them."""
    units = np.empty((table.n_rows, k), np.intp)
    distances = np.empty((table.n_rows, k))
    is_sure = np.empty(table.n_rows, bool)

    def search(expansion: _Expansion, span: slice) -> None:
        scores, lengths, error = expansion.scores(span)
        found = np.zeros((len(scores), k + 1), np.intp)
        lowest = np.empty((len(scores), k + 1))
        keep_nearest(scores, found, lowest)
        units[span] = found[:, :k]
        distances[span] = lowest[:, :k] + lengths
        with np.errstate(invalid="ignore"):  # a stored NaN makes its row unsure
            is_sure[span] = (np.diff(lowest, axis=1) > 2 * error).all(axis=1)
        if measure:
            is_sure[span] &= (distances[span] * _DISTANCE_ERROR > error).all(axis=1)

    expansion = _Expansion(prototypes, table, threads)
    pool.run(partial(search, expansion), expansion.spans, threads)
    del expansion  # its memory is better spent on the dense search

    has_gaps = bool(np.isnan(table.values.data).any())
    distances[~is_sure] = 0
    prototypes.metric.finish(np.abs(distances, out=distances))
    if table.is_blank is not None and table.is_blank.any():
        has_gaps, is_sure = True, is_sure | table.is_blank
        units[table.is_blank] = NO_UNIT
        distances[table.is_blank] = np.nan
    unsure = np.flatnonzero(~is_sure)
    if len(unsure):
        rest = replace(table, values=table.values[unsure], is_blank=None, weights=None)
        units[unsure], distances[unsure], _ = search_densely(rest)
    return dense.Nearest(units, distances, has_gaps)


def assigned(
    prototypes: Prototypes, table: Table, units: Indices, has_gaps: bool, threads: int
) -> VoronoiStats:
    """Return the statistics of rows whose units are known."""
    n_units, n_features = prototypes.codebook.shape
    weights = table.weights_of(slice(0, table.n_rows))
    weights = frozen(np.ones(table.n_rows)) if weights is None else weights
    units = np.where(weights > 0, units, NO_UNIT)
    order = np.argsort(units, kind="stable")
    members = (order, np.searchsorted(units[order], np.arange(n_units + 1)))
    rows = _rows(table)
    hits = np.empty(n_units)
    moments = aligned((n_units, N_MOMENTS, round_up(n_features, CHUNK)), np.float64)

    def task(span: slice) -> None:
        outputs = hits, moments, np.empty(n_features)
        accumulate_units(span.start, span.stop, rows, members, weights, n_features, *outputs)

    cycles = 10 * n_features + 30 * len(rows.values) / n_units
    pool.run(task, pool.split(n_units, cycles, threads), threads)
    return VoronoiStats(hits, moments, prototypes, has_gaps)
