"""The two lowest and the two highest distinct values of each feature."""

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.vector_loads import item

#: The rows of one end's record. The upper end records the values' negatives.
EXTREME, NEXT, COUNT = range(3)


@inline
def _note(ends: Array, end: int, f: int, x: float) -> None:
    if x < ends[end, EXTREME, f]:
        ends[end, NEXT, f], ends[end, EXTREME, f], ends[end, COUNT, f] = ends[end, EXTREME, f], x, 1
    elif x == ends[end, EXTREME, f]:
        ends[end, COUNT, f] += 1
    else:
        ends[end, NEXT, f] = x


@kernel
def note_extremes(X: Array, ends: Array) -> None:
    """Update `ends`, of shape (2, 3, features), which starts out infinite."""
    for row in range(len(X)):
        for f in range(X.shape[1]):
            x = 1.0 * item(X, (row, f))
            if x < item(ends, (0, NEXT, f)):
                _note(ends, 0, f, x)
            if -x < item(ends, (1, NEXT, f)):
                _note(ends, 1, f, -x)
