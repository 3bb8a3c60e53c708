"""Turn a table's columns into features, as its rows are read."""

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import kernel
from fastsom.runtime.limits import MAX_MAGNITUDE
from fastsom.runtime.vector_loads import item, put

#: The rows of a recipe, which has a column for each feature.
LEVEL, KNEE, LOW, HIGH, SOFTNESS = range(5)


@kernel
def encode_rows(X: Array, recipe: Array, curved: Array, out: Array) -> None:
    """Copy the rows, and treat the `curved` features as `fastsom.data.columns.column` says.

    NaN stays NaN, and an invalid value stays for the search to refuse.
    """
    for row in range(len(X)):
        for f in range(X.shape[1]):
            put(out, (row, f), np.float64(item(X, (row, f))))
        for f in curved:
            x = item(out, (row, f))
            if not abs(x) <= MAX_MAGNITUDE:
                continue
            level, knee = item(recipe, (LEVEL, f)), item(recipe, (KNEE, f))
            low, high = item(recipe, (LOW, f)), item(recipe, (HIGH, f))
            if level >= 0:
                x = 1.0 if x == level else 0.0
            elif knee > 0:
                x = np.arcsinh(x / knee)
            if x > high or x < low:
                fence, softness = min(max(x, low), high), item(recipe, (SOFTNESS, f))
                x = fence + np.copysign(softness * np.log1p(abs(x - fence) / softness), x - fence)
            put(out, (row, f), x)
