"""What a start needs to know about the data: means, variances and principal axes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fastsom.data.checks import varies_beyond_rounding
from fastsom.data.chunked import subsets
from fastsom.data.digest import digest
from fastsom.data.table import Table, added, require_observed
from fastsom.runtime.arrays import Floats, Indices, frozen, spread_indices
from fastsom.runtime.lazy import lazy
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.search.prototypes import Prototypes
from fastsom.search.searcher import Searcher
from fastsom.search.stats import VoronoiStats
from fastsom.search.subspace import multiply
from fastsom.search.usable import UsableRows

#: Principal axes come from at most this many values, but from no fewer rows than the second.
_PCA_VALUES, _PCA_ROWS = 2**21, 512
#: With more rows and more features than this, an iteration is faster than a full decomposition.
_MAX_DIRECT_SIZE = 400
_N_AXES = 3


@dataclass(frozen=True)
class Survey:
    """A lazy summary of a table. Rows with nothing observed, or no weight, are left out."""

    table: Table
    feature_weights: Floats | None
    threads: int
    wants_digest: bool = False

    @lazy
    def _stats(self) -> VoronoiStats:
        stats = self._searcher.voronoi(self.table)
        require_observed(stats.hits.sum())
        return stats

    @property
    def _searcher(self) -> Searcher:
        return Searcher(
            Prototypes.blank(1, self.table.n_features, self.feature_weights), self.threads
        )

    def gather(self, rows: Indices) -> Table:
        """Read some ascending rows of a file, and in the same pass all else that is asked of it."""
        task = partial(_gather, self._searcher, rows, self.wants_digest)
        parts, stats, summed = self.table.numbered().fold(task, self.threads, added)
        require_observed(stats.hits.sum())
        vars(self).update(_stats=stats, _digest=summed)
        return parts[0].joined(parts)  # type: ignore[no-any-return]

    @lazy
    def means(self) -> Floats:
        """The mean of each feature; NaN for one that is never observed."""
        return self._stats.centroids.ravel()

    @lazy
    def mean(self) -> Floats:
        """The mean of each feature; 0 for one that is never observed."""
        return np.nan_to_num(self.means)

    def standardized(self) -> "Survey":
        """Return the survey under weights of 1 / variance, and 0 for a constant feature."""
        counts, scatter = self._stats.counts[0], self._stats.scatter[0]
        varies = varies_beyond_rounding(self.profile[2], self.mean, self.table.dtype)
        if not varies.any():
            return self  # all rows are equal, and so are all weightings
        if (counts[varies] / MAX_MAGNITUDE > scatter[varies]).any():
            raise ValueError("a feature varies by too little to be standardized; scale it up")
        weights = np.divide(counts, scatter, out=np.zeros_like(scatter), where=varies)
        result = replace(self, feature_weights=frozen(weights))
        if varies.all() or not self._stats.has_gaps:  # the same rows count as before
            vars(result)["_stats"] = self._stats
        return result

    @lazy
    def usable(self) -> UsableRows:
        """The rows that count."""
        is_complete = not self._stats.has_gaps
        return UsableRows(self.table, self.feature_weights, self.threads, is_complete=is_complete)

    @lazy
    def profile(self) -> Floats:
        """Each feature's summed weight, mean and standard deviation, which tell data sets apart."""
        counts, scatter = self._stats.counts[0], self._stats.scatter[0]
        return np.array([counts, self.mean, np.sqrt(scatter / np.where(counts > 0, counts, 1))])

    @lazy
    def _digest(self) -> int:
        return self.table.fold(digest, self.threads)

    @property
    def digest(self) -> str:
        """A hash of the rows with their weights."""
        return f"{self._digest % 2**64:016x}"

    @lazy
    def axes(self) -> tuple[Floats, Floats]:
        """The three leading principal axes under the feature weights, and the sd along each.

        An axis is the step, in the data's units, that goes with one standard deviation along it.
        Axes that the data lack are zero.
        """
        table = self.table
        count = max(_PCA_VALUES // table.n_features, _PCA_ROWS)
        rows, weights = self.usable.locate(spread_indices(self.usable.count, count))
        deviations = table.take(rows) - self.mean
        if self._stats.has_gaps:
            deviations[np.isnan(deviations)] = 0
        deviations *= np.sqrt(weights / weights.sum())[:, None]
        roots = 1.0 if self.feature_weights is None else np.sqrt(self.feature_weights)
        weighted = deviations if self.feature_weights is None else deviations * roots

        axes, sds = np.zeros((_N_AXES, table.n_features)), np.zeros(_N_AXES)
        scores = _leading_scores(weighted)
        axes[: len(scores)] = np.einsum("ar,rf->af", scores, deviations)
        for i, axis in enumerate(axes):
            size = np.abs(axis * roots)
            sds[i] = np.linalg.norm(size)
            # The sign follows the largest component, or the first of those that nearly tie.
            axes[i] *= np.sign(axis[np.argmax(size >= size.max() * (1 - 1e-6))])
        return axes, sds


def _gather(
    searcher: Searcher, rows: Indices, wants_digest: bool, piece: Table, threads: int
) -> list[Any]:
    stats = searcher.on(threads).voronoi(piece)
    return [subsets(rows, piece, threads), stats, wants_digest and digest(piece, threads)]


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
