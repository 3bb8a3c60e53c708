"""Put each row's prototype in place of its values, or only of its gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.cells import days
from fastsom.data.columns import Column
from fastsom.data.columns.encoding import Encoding
from fastsom.data.columns.levels import level_key
from fastsom.data.frames import FrameSource
from fastsom.data.source import Data, Source
from fastsom.data.table import Table
from fastsom.runtime import pool
from fastsom.runtime.arrays import Array, Floats
from fastsom.search.searcher import Searcher, at_winners

# A block of so many values stays in cache, together with its winners' prototypes.
_VALUES_AT_ONCE = 2**16


class _Change(NamedTuple):
    """What is to be written into one column of the source."""

    position: int
    column: Column
    is_new: Array  #: for each row
    guesses: Array  #: for each row, in the user's terms


@dataclass(frozen=True)
class Quantizer:
    """Writes a map's prototypes into the user's data. It can be sent to another process."""

    encoding: Encoding
    searcher: Searcher
    codebook: Floats
    keeps_observed: bool

    def __call__(self, X: Data) -> Any:
        """Return a copy of `X`, in the same kind of container."""
        source = self.encoding.source(X)
        table = self.encoding.table(source)
        if source.origin.is_lazy_frame:
            on_one_thread = replace(self, searcher=self.searcher.on(1))
            return source.origin.per_partition(on_one_thread._of_partition)
        return self._of(source, table)

    def _of_partition(self, partition: Any) -> Any:
        source = FrameSource.of(partition)
        return self._of(source, self.encoding.of_piece(source))

    def _of(self, source: Source, table: Table) -> Any:
        has_roles = self.encoding.roles is not None
        threads = self.searcher.threads
        if isinstance(source, FrameSource):
            has_types_to_keep = self.keeps_observed and not source.holds_only_float64
            if has_roles or has_types_to_keep:
                return self._frame(source, table)
        if has_roles and not source.is_sparse:
            parts = source.per_row(self._matrix, threads, np.empty((0, source.n_columns)))
        else:
            parts = table.per_row(self._features, threads, np.empty((0, table.n_features)))
        return source.origin.like(parts[0])

    def _features(self, table: Table, threads: int) -> list[Floats]:
        """Return the new features. Without roles, they are in the order of the user's columns."""
        if table.is_sparse and self.keeps_observed:
            raise TypeError("impute returns a dense array; pass X.toarray() if that fits in memory")
        metric = self.searcher.prototypes.metric
        winners = self.searcher.on(threads).winners(metric.rows(table))
        features = np.empty((table.n_rows, table.n_features))
        columns = slice(None) if table.order is None or self.encoding.roles else table.order

        def task(rows: slice) -> None:
            guesses = at_winners(self.codebook, winners[rows])
            if self.keeps_observed:
                values = table.read(rows)
                guesses = np.where(np.isnan(values), metric.restored(guesses, values), values)
            features[rows, columns] = guesses

        longest = _VALUES_AT_ONCE // table.n_features + 1
        spans = pool.split(table.n_rows, 10 * table.n_features, threads, longest=longest)
        pool.run(task, spans, threads)
        return [features]

    def _changes(self, source: Source, table: Table, threads: int) -> Iterator[_Change]:
        features = self._features(table, threads)[0]
        columns = self.encoding.columns
        positions = list(range(source.n_columns))
        if self.encoding.roles:
            positions = self.encoding.positions(source)
        for position, column, guesses in zip(
            positions, columns.used, columns.decoded(features), strict=True
        ):
            is_new = np.ones(len(guesses), bool)
            if self.keeps_observed:
                is_known = guesses.astype(bool) if column.levels else ~np.isnan(guesses)
                is_new = column.gaps(source.cells(position)) & is_known
            if is_new.any() or not self.keeps_observed:
                yield _Change(position, column, is_new, guesses)

    def _frame(self, source: FrameSource, table: Table) -> Any:
        from fastsom.data.filling import filled  # it imports narwhals, which takes time

        changes = self._changes(source, table, self.searcher.threads)
        return source.replaced({
            position: filled(source.column(position), is_new, guesses, column)
            for position, column, is_new, guesses in changes
        })  # fmt: skip

    def _matrix(self, piece: Source, threads: int) -> list[Floats]:
        values = np.array(piece.table().read(slice(None)), float)
        for change in self._changes(piece, self.encoding.of_piece(piece), threads):
            values[change.is_new, change.position] = _as_numbers(change)[change.is_new]
        return [values]


def _as_numbers(change: _Change) -> Floats:
    if change.column.levels:
        return np.array([level_key(level or "nan") for level in change.guesses], float)
    return days(change.guesses) if change.column.is_date else change.guesses
