"""SciPy's sparse matrices. An entry that is not stored is 0; a stored NaN is missing."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastsom.data import checks
from fastsom.data.cells import Cells, cells_of_array
from fastsom.data.labels import Names
from fastsom.data.origin import Origin
from fastsom.data.source import Source
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.runtime.limits import MAX_MAGNITUDE


@dataclass(frozen=True)
class SparseSource(Source):
    """`values` is a CSR array of floats, with valid indices and no repeated entry."""

    is_sparse = True

    @staticmethod
    def of(X: Any) -> "SparseSource":
        """Check a sparse matrix of any format, and leave it as it is."""
        from scipy import sparse

        checks.require_real(X.dtype, "X")
        checks.table_shape(X.shape)
        if X.format in ("csr", "csc"):
            compressed = sparse.csr_array if X.format == "csr" else sparse.csc_array
            X = compressed((X.data, X.indices, X.indptr), shape=X.shape)
            X.check_format()
        values = sparse.csr_array(X, dtype=np.float32 if X.dtype == np.float32 else np.float64)
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        return SparseSource(values)

    def table(self) -> Table:
        """Refuse an infinite or huge value, which the sparse search would not notice."""
        table = SparseTable(self.values, self.names, self.weights, self.first_row, self.origin)
        is_bad = np.abs(self.values.data) > np.float64(MAX_MAGNITUDE)
        if is_bad.any():
            row = int(np.searchsorted(self.values.indptr, is_bad.argmax(), side="right")) - 1
            table.refuse(table.read(slice(row, row + 1)), row)
        return table

    def each_cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        """Make some columns dense, a block at a time."""
        by_column = self.values.tocsc()
        for run in itertools.batched(positions, self.columns_at_once):
            yield from map(cells_of_array, by_column[:, run].toarray(order="F").T)

    def transformed(self, transform: Callable[[Array, Indices], Floats]) -> "SparseSource":
        """Apply a function of values and their columns. A column fills up if it moves its zeros."""
        from scipy import sparse

        stored = self.values
        at_zero = transform(np.zeros(self.n_columns), np.arange(self.n_columns))
        entries = transform(stored.data, stored.indices) - at_zero[stored.indices]
        values = sparse.csr_array((entries, stored.indices, stored.indptr), shape=stored.shape)
        if at_zero.any():
            ones = sparse.csr_array(np.ones((self.n_rows, 1)))
            values = values + ones @ sparse.csr_array(at_zero[None])
        return replace(self, values=values.sorted_indices())

    def at(self, positions: list[int]) -> "SparseSource":
        """Return the columns at some positions, without names."""
        return replace(self, values=self.values[:, positions].sorted_indices(), names=None)

    def subset(self, rows: Indices) -> Source:
        """Return some of the rows, still sparse."""
        return SparseSource(self.values[rows], self.names)

    def joined(self, parts: Sequence[Source]) -> Source:
        """Put subsets end to end."""
        return replace(self, values=_stacked(parts))


@dataclass(frozen=True)
class SparseTable(Table):
    """The checked values of a `SparseSource`, with its columns in the map's order."""

    is_blank: Array | None = None  #: the rows that count as unobserved

    is_sparse = True
    is_ready = False

    def read(self, rows: slice | Indices, out: Array | None = None) -> Array:
        """Return some rows, made dense."""
        return Table(self._stored(rows), scalings=self.scalings).read(slice(None), out)

    def reordered(self, order: Indices, names: Names | None) -> Table:
        """Move the stored entries to other columns."""
        return replace(
            super().reordered(order, names), values=self.values[:, order].sorted_indices()
        )

    def subset(self, rows: Indices) -> Table:
        """Return some of the rows, still sparse."""
        return replace(self._piece(rows), weights=None, first_row=0, origin=Origin())

    def joined(self, parts: Sequence[Any]) -> Table:
        """Put subsets end to end."""
        blanks = None if self.is_blank is None else np.concatenate([p.is_blank for p in parts])
        return replace(self, values=_stacked(parts), is_blank=blanks)

    def _stored(self, rows: slice | Indices) -> Array:
        block: Array = self.values[rows].toarray()
        if self.is_blank is not None:
            block[self.is_blank[rows]] = np.nan
        return block

    def _piece(self, rows: slice | Indices) -> Self:
        is_blank = None if self.is_blank is None else self.is_blank[rows]
        return replace(self, values=self.values[rows], is_blank=is_blank)

    def densified(self) -> Table:
        """Return the table for work that fills in its zeros, a few rows at a time."""
        return _Densified(**vars(self))

    def as_directions(self, weights: Floats) -> "SparseTable":
        """Return the table with each row scaled to length 1."""
        stored = self.values

        def with_entries(entries: Array) -> Any:
            return type(stored)((entries, stored.indices, stored.indptr), shape=stored.shape)

        entries = np.square(stored.data, dtype=np.float64)
        entries[np.isnan(entries)] = 0
        lengths = np.sqrt(with_entries(entries) @ weights)
        entries = np.repeat(np.where(lengths > 0, lengths, 1), np.diff(stored.indptr))
        values = with_entries(np.divide(stored.data, entries, out=entries))
        return replace(self, values=values, is_blank=lengths == 0)


class _Densified(SparseTable):
    is_sparse = False


def _stacked(parts: Sequence[Any]) -> Any:
    from scipy import sparse

    return sparse.vstack([part.values for part in parts], format="csr")
