"""Sums over the rows of a piece, of what their two nearest units say about fit and order."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of, searcher_of
from fastsom.quality import walks
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices

# Counting in a table of all pairs beats sorting while that has at most so many cells per row.
_PAIRS_PER_ROW = 4


class _Pairs(NamedTuple):
    """The distinct pairs of winner and runner-up, and the weight of the rows that have each."""

    units: Indices
    weights: Floats


class NearestUnits:
    """A piece of the data with its k nearest units. Its methods sum over the rows that count."""

    def __init__(self, som: Map, k: int, piece: Table, threads: int) -> None:
        self._som = som
        self._metric = prototypes_of(som).metric
        self._threads = threads
        self.nearest = searcher_of(som, threads).nearest(piece, min(k, som.grid.n_units))
        units, distances, has_gaps = self.nearest
        weights = piece.weights
        if has_gaps or weights is not None:
            counts = (units[:, 0] != NO_UNIT) & (weights is None or weights > 0)
            units, distances = units[counts], distances[counts]
            weights = None if weights is None else weights[counts]
        self._units = units
        self._distances = distances[:, 0]
        self._weights = weights

    def weight(self) -> float:
        """Sum the weights."""
        return len(self._units) if self._weights is None else float(self._weights.sum())

    def distance(self) -> float:
        """Sum the distances to the winners."""
        return self._total(self._distances)

    def length(self) -> float:
        """Sum the same, as the lengths in which a detour is measured."""
        return self._total(self._metric.lengths(self._distances))

    def apart(self) -> float:
        """Count the rows whose two units are not neighbours."""
        return float(self._pairs.weights[self._is_apart].sum())

    def detour(self) -> float:
        """Sum how much longer the path from winner to runner-up is than the straight line."""
        return float((self._detours * self._pairs.weights[self._is_apart]).sum())

    def path(self) -> float:
        """Sum the shortest paths along the grid from winner to runner-up."""
        weights = self._pairs.weights
        if self._metric.is_triangular:
            return float((self._direct * weights).sum()) + self.detour()
        return float((self._walked(np.asarray, weights > 0) * weights).sum())

    def _total(self, values: Array) -> float:
        return float(values.sum() if self._weights is None else (values * self._weights).sum())

    @cached_property
    def _pairs(self) -> _Pairs:
        n_units = self._som.grid.n_units
        codes = self._units[:, 0] * n_units + self._units[:, -1]
        if n_units**2 <= _PAIRS_PER_ROW * len(codes):
            weights = np.bincount(codes, self._weights)
            distinct = np.flatnonzero(weights)
            weights = weights[distinct]
        else:
            distinct, places = np.unique(codes, return_inverse=True)
            weights = np.bincount(places, self._weights)
        return _Pairs(np.column_stack(np.divmod(distinct, n_units)), weights.astype(np.float64))

    @cached_property
    def _is_apart(self) -> Array:
        pairs = self._pairs.units
        has_no_edge = walks.joining_edges(self._som, pairs, self._threads) < 0
        return np.asarray(has_no_edge & (pairs[:, 0] != pairs[:, 1]))

    @cached_property
    def _direct(self) -> Floats:
        return walks.edge_lengths(self._som, self._threads, self._pairs.units)

    def _walked(self, lengths: Callable[[Floats], Floats], which: Array) -> Floats:
        edges = lengths(walks.edge_lengths(self._som, self._threads))
        pairs = self._pairs.units[which]
        return walks.path_lengths(self._som.grid.neighbors, pairs, edges, self._threads)

    @cached_property
    def _detours(self) -> Floats:
        apart, lengths = self._is_apart, self._metric.lengths
        return np.maximum(self._walked(lengths, apart) - lengths(self._direct[apart]), 0)
