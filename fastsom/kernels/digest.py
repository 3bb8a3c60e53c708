"""A digest of rows that does not depend on their order, their chunks or their type."""

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inline
def _mixed(word: np.uint64) -> np.uint64:
    for _ in range(2):
        word = (word ^ (word >> _HALF)) * _ODD
    return word ^ (word >> _HALF)


@kernel
def digest_rows(starts: Array, columns: Array, words: Array, weights: Array) -> int:
    """Sum a hash of each compressed row and its weight. A zero adds nothing, stored or not."""
    whole = np.uint64(0)
    for row in range(len(weights)):
        own = _mixed(weights[row])
        for entry in range(starts[row], starts[row + 1]):
            if words[entry]:
                own += _mixed(words[entry] + _mixed(np.uint64(columns[entry] + 1)))
        whole += _mixed(own)
    return whole  # type: ignore[return-value]
