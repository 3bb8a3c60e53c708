"""What a start needs to know about the data: means, variances and principal axes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.checks import varies_beyond_rounding
from fastsom.data.digest import digest
from fastsom.data.rows import added, require_observed, subsets
from fastsom.data.table import Table
from fastsom.runtime.arrays import Floats, Indices, frozen, spread_indices
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats
from fastsom.search.subspace import multiply
from fastsom.search.usable import UsableRows

# The principal axes are as good as settled by so many values.
_PCA_VALUES = 2**21
# But they need so many rows, however wide those are.
_PCA_ROWS = 512
#: With more rows and more features than this, an iteration is faster than a full decomposition.
_MAX_DIRECT_SIZE = 400
# A grid has at most so many axes.
_N_AXES = 3


class PrincipalAxes(NamedTuple):
    """The three leading ones under the feature weights. Those that the data lack are zero."""

    axes: Floats  #: each the step, in the data's units, that goes with one sd along it
    sds: Floats


@dataclass(frozen=True)
class FeatureSummary:
    """A table's moments and principal axes, each computed when it is first asked for.

    Rows with nothing observed, or no weight, are left out.
    """

    table: Table
    feature_weights: Floats | None
    threads: int
    #: What a pass for another purpose has already found.
    known_stats: VoronoiStats | None = None
    known_digest: int | None = None

    @cached_property
    def stats(self) -> VoronoiStats:
        """The statistics of all rows, as one unit."""
        stats = self.known_stats or self._searcher.voronoi(self.table)
        require_observed(stats.hits.sum())
        return stats

    @property
    def _searcher(self) -> Searcher:
        one_unit = Prototypes.blank(1, self.table.n_features, self.feature_weights)
        return Searcher(one_unit, self.threads)

    def of(self, table: Table) -> "FeatureSummary":
        """Return the summary of a table under the same weights. It may be this one."""
        return (
            self
            if table is self.table
            else FeatureSummary(table, self.feature_weights, self.threads)
        )

    def gathering(self, rows: Indices, *, wants_digest: bool) -> tuple["FeatureSummary", Table]:
        """Read some ascending rows of a file. Return them with a summary from the same pass."""
        task = partial(_gather, self._searcher, rows, wants_digest)
        parts, stats, summed = self.table.numbered().fold(task, self.threads, added)
        require_observed(stats.hits.sum())
        summary = replace(self, known_stats=stats, known_digest=summed if wants_digest else None)
        return summary, parts[0].joined(parts)

    @cached_property
    def means(self) -> Floats:
        """The mean of each feature; NaN for one that is never observed."""
        return self.stats.centroids.ravel()

    def standardized(self) -> "FeatureSummary":
        """Return the summary under weights of 1 / variance, and 0 for a constant feature."""
        stats = self.stats
        counts, scatter = stats.counts[0], stats.scatter[0]
        varies = varies_beyond_rounding(stats.sds, np.nan_to_num(self.means), self.table.dtype)
        if not varies.any():
            return self  # all rows are equal, and so are all weightings
        if (counts[varies] / MAX_MAGNITUDE > scatter[varies]).any():
            raise ValueError("a feature varies by too little to be standardized; scale it up")
        weights = np.divide(counts, scatter, out=np.zeros_like(scatter), where=varies)
        has_same_rows = varies.all() or not stats.has_gaps
        return FeatureSummary(
            self.table, frozen(weights), self.threads, stats if has_same_rows else None
        )

    @cached_property
    def usable(self) -> UsableRows:
        """The rows that count."""
        is_complete = not self.stats.has_gaps
        return UsableRows(self.table, self.feature_weights, self.threads, is_complete=is_complete)

    @cached_property
    def digest(self) -> str:
        """A hash of the rows with their weights."""
        summed = self.known_digest or self.table.fold(digest, self.threads)
        return f"{summed % 2**64:016x}"

    @cached_property
    def principal(self) -> PrincipalAxes:
        """The leading principal axes."""
        table = self.table
        count = max(_PCA_VALUES // table.n_features, _PCA_ROWS)
        rows, weights = self.usable.locate(spread_indices(self.usable.count, count))
        deviations = table.take(rows) - np.nan_to_num(self.means)
        if self.stats.has_gaps:
            deviations[np.isnan(deviations)] = 0
        deviations *= np.sqrt(weights / weights.sum())[:, None]
        roots = 1.0 if self.feature_weights is None else np.sqrt(self.feature_weights)
        weighted = deviations if self.feature_weights is None else deviations * roots

        axes = np.zeros((_N_AXES, table.n_features))
        sds = np.zeros(_N_AXES)
        scores = _leading_scores(weighted)
        axes[: len(scores)] = np.einsum("ar,rf->af", scores, deviations)
        for i, axis in enumerate(axes):
            size = np.abs(axis * roots)
            sds[i] = np.linalg.norm(size)
            # The sign follows the largest component, or the first of those that nearly tie.
            axes[i] *= np.sign(axis[np.argmax(size >= size.max() * (1 - 1e-6))])
        return PrincipalAxes(axes, sds)


def _gather(
    searcher: Searcher, rows: Indices, wants_digest: bool, piece: Table, threads: int
) -> list[Any]:
    stats = searcher.on(threads).voronoi(piece)
    return [subsets(rows, piece, threads), stats, digest(piece, threads) if wants_digest else 0]


def _leading_scores(matrix: Floats) -> Floats:
    """Return the leading left singular vectors as rows, from the smaller Gram matrix."""
    is_tall = len(matrix) >= matrix.shape[1]
    tall = matrix if is_tall else matrix.T
    size = tall.shape[1]
    if size <= _MAX_DIRECT_SIZE:
        values, vectors = np.linalg.eigh(multiply(tall.T, tall, 1))
    elif tall.any():
        from scipy.sparse.linalg import LinearOperator, eigsh

        scale = np.vdot(matrix, matrix)
        gram = LinearOperator((size, size), lambda v: tall.T @ (tall @ v) / scale, dtype=np.float64)
        values, vectors = eigsh(gram, _N_AXES, v0=np.cos(np.arange(size) ** 2))
        values = values * scale
    else:
        return np.empty((0, len(matrix)))
    leading = np.argsort(values)[::-1][:_N_AXES]
    leading = leading[values[leading] > values.max() * 1e-14]
    scores = (
        np.einsum("rf,fa->ra", tall, vectors[:, leading]) / np.sqrt(values[leading])
        if is_tall
        else vectors[:, leading]
    )
    return np.asarray(scores.T)
