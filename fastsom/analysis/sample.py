"""A sample of distinct rows, in an order that only their values decide."""

from dataclasses import dataclass

import numpy as np

from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.runtime.arrays import Array, Floats, Indices, bits_of

# So many rows show a population of one in a few thousand.
_ROWS = 60_000
# The sample is held in memory, so wide rows are bounded by their values.
_VALUES = 2**24
# Groups need so many rows to show, however wide those are.
_LEAST_ROWS = 4000
# An odd number without a pattern, which spreads each bit of a word over the higher ones.
_ODD = np.uint64(0x9E3779B97F4A7C15)
# Weights that differ after so many digits do so by the order of a sum.
_DIGITS = 7


def sample_size(n_features: int) -> int:
    """Return the most rows from which segments are found."""
    return max(min(_ROWS, _VALUES // n_features), _LEAST_ROWS)


@dataclass(frozen=True)
class Sample:
    """Distinct rows, sorted by a hash. So any run of them is a random draw."""

    table: Table
    copies: Floats  #: what each row weighs, together with its equals
    order: Indices  #: the features, sorted by a hash too
    is_whole: bool  #: whether these are all the rows

    @staticmethod
    def of(table: Table, threads: int) -> "Sample":
        """Take all rows of a small table, and draw from a large one."""
        sampler = RowSampler(table)
        n_rows = table.numbered().n_rows
        size = sample_size(table.n_features)
        is_whole = n_rows <= size
        if is_whole and table.weights is not None:
            weights = np.asarray(table.weights, np.float64)
            rows = np.flatnonzero(weights)
            weights = weights[rows]
        else:
            rows, weights = np.unique(sampler.draw(size), return_counts=True)
        drawn = table.subset(rows)
        order = _feature_order(drawn, threads)
        salts = _mixed(np.argsort(order).astype(np.uint64) + 1)
        keys = drawn.in_blocks(lambda _, block: _mixed(_hashes(block) ^ salts).sum(axis=1), threads)
        _, firsts, kinds = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
        return Sample(drawn.subset(firsts), settled(np.bincount(kinds, weights)), order, is_whole)


def settled(values: Floats) -> Floats:
    """Round off the digits that depend on the order in which numbers were added up."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(fractions.round(_DIGITS), exponents))


def _feature_order(table: Table, threads: int) -> Indices:
    """Sort the features by a hash of their values and those values' rows, and then by name."""

    def hashes(_: slice, block: Array) -> Array:
        words = _hashes(block)
        of_rows = words.sum(axis=1, keepdims=True)
        return np.asarray(_mixed(words ^ of_rows).sum(axis=0))

    keys = np.sum(table.in_blocks(hashes, threads), axis=0)
    return np.lexsort([np.array(table.names), keys] if table.names else [keys])


def _hashes(block: Array) -> Array:
    return _mixed(bits_of(block))


def _mixed(words: Array) -> Array:
    words = (words ^ (words >> 32)) * _ODD
    return np.asarray(words ^ (words >> 29))
