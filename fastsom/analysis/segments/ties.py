"""Equal values and equal rows. Taken at face value, they are peaks with valleys between them."""

import numpy as np

from fastsom.runtime.arrays import Array, Floats, Indices, even_fractions, ranks_within

# A feature of fewer values, or of evenly spaced ones, has gaps that are no valleys.
_FEW_VALUES = 40
# Blurring it by this share of its step closes them.
_STEP_BLUR = 0.5
# And so does this much for a category's level.
_LEVEL_BLUR = 0.6
# Values are evenly spaced if adjacent steps are at least this alike.
_EVEN = 0.8
# A row with so many times the copies of nearly every other is a peak of the data's own.
_SPIKE = 10


def row_keys(rows: Array) -> Floats:
    """Return a number for each row, which only equal rows share."""
    factors = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    return np.asarray(np.einsum("rf,f->r", np.nan_to_num(rows, nan=np.pi), factors))


class Lattice:
    """The features that go in steps, as some of the rows show them."""

    def __init__(self, rows: Array, is_level: Array) -> None:
        gaps = np.diff(np.sort(rows.astype(np.float64), axis=0), axis=0)
        counts = np.count_nonzero(gaps > 0, axis=0)
        self._blur = np.zeros(rows.shape[1])
        for feature in np.flatnonzero((counts > 0) & (counts < len(rows) / 4)):
            steps = gaps[gaps[:, feature] > 0, feature]
            ratios = np.minimum(steps[1:], steps[:-1]) / np.maximum(steps[1:], steps[:-1])
            if len(steps) < _FEW_VALUES or np.median(ratios) > _EVEN:
                self._blur[feature] = _STEP_BLUR * np.median(steps)
        self._blur[is_level] = _LEVEL_BLUR
        # The logarithm of the number of rows that can differ.
        self._room = np.log1p(counts).sum() if self._blur[counts > 0].all() else np.inf

    def blur(self, keys: Floats) -> Floats:
        """Return the sd of the noise that keeps each single feature from parting the rows."""
        # A few kinds of row, where the values would allow many more, are groups and no lattice.
        kinds = len(np.unique(keys))
        are_groups = kinds < _FEW_VALUES and np.log(2 * kinds) <= self._room + 1e-9 < np.inf
        return self._blur / 5 if are_groups else self._blur

    def without_copies(self, keys: Floats) -> Indices:
        """Return the rows that are evidence: a copy is none, unless the lattice makes it likely."""
        _, kinds, copies = np.unique(keys, return_inverse=True, return_counts=True)
        if not _FEW_VALUES <= len(copies) < len(keys) or self._room < np.log(10 * len(keys)):
            return np.arange(len(keys))
        is_spike = copies > _SPIKE * np.quantile(copies, 0.99)
        due = copies / copies[~is_spike].mean()
        due = np.where(is_spike, due, np.minimum(due, 1))
        kept = np.floor(due + even_fractions(np.arange(len(due))))
        return np.flatnonzero(ranks_within(kinds) < kept[kinds])
