"""Turn a table's columns into features, as its rows are read."""

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.vector_loads import item, put

#: The rows of a recipe, which has a column for each feature.
LEVEL, KNEE, LOW, HIGH, SOFTNESS = range(5)


@inline
def _encoded(x: float, recipe: Array, f: int) -> float:
    """Treat a value of feature f as `fastsom.data.columns.column` says.

    NaN stays NaN, and an invalid value stays for the search to refuse.
    """
    if not abs(x) <= MAX_MAGNITUDE:
        return x
    level, knee = item(recipe, (LEVEL, f)), item(recipe, (KNEE, f))
    low, high = item(recipe, (LOW, f)), item(recipe, (HIGH, f))
    if level >= 0:
        x = 1.0 if x == level else 0.0
    elif knee > 0:
        x = np.arcsinh(x / knee)
    if x > high or x < low:
        fence, softness = min(max(x, low), high), item(recipe, (SOFTNESS, f))
        x = fence + np.copysign(softness * np.log1p(abs(x - fence) / softness), x - fence)
    return x


@kernel
def encode_entries(values: Array, features: Array, recipe: Array) -> None:
    """Treat the entries of a sparse table in place."""
    for i in range(len(values)):
        values[i] = _encoded(values[i], recipe, features[i])


@kernel
def encode_rows(X: Array, recipe: Array, curved: Array, out: Array) -> None:
    """Copy the rows, and treat the `curved` features."""
    for row in range(len(X)):
        for f in range(X.shape[1]):
            put(out, (row, f), np.float64(item(X, (row, f))))
        for f in curved:
            put(out, (row, f), _encoded(item(out, (row, f)), recipe, f))
