"""The rows of the epochs before the last, when their number is left to us.

At radius r a map has about ``units / r²`` degrees of freedom, so a few rows for each will do. They
come from one pool, drawn evenly from the table by weight, which a file yields in a single pass.
"""

from dataclasses import replace

import numpy as np

from fastsom.data.sampling import Population
from fastsom.data.table import Table
from fastsom.runtime.arrays import Floats, Indices, spread_indices
from fastsom.training.survey import Survey

#: A table that stands for no more rows is trained in full.
SMALL = 10_000
_ROWS_PER_FREEDOM, _FEWEST_ROWS, _ROWS_AT_RADIUS_1 = 10, 2000, 6000
# The last samples, whose noise stays in the map, are so many times larger.
_LAST_FACTORS = 1.5, 2.0
# Below this radius the units move alone, and need no more rows.
_SMALLEST_RADIUS = 0.4
# The pool has so many rows per unit, but no more values than the third number unless that leaves it
# fewer per unit than the second.
_POOL_PER_UNIT, _LEAST_PER_UNIT, _POOL_VALUES, _POOL_ROWS = 64, 16, 2**24, 2**16
_START_VALUES, _START_ROWS = 2**17, 400


def rows_needed(n_units: int, radii: Floats) -> Indices:
    """Return the number of rows for an epoch at each radius."""
    freedom = np.maximum(radii, _SMALLEST_RADIUS) ** -2
    rows = max(_ROWS_PER_FREEDOM * n_units, _ROWS_AT_RADIUS_1) * freedom
    rows[-1 - len(_LAST_FACTORS) : -1] *= _LAST_FACTORS
    return np.array(np.maximum(rows, _FEWEST_ROWS), np.intp)


class Pool:
    """Rows drawn from a table. They carry no weights, since a heavy row is drawn more often."""

    def __init__(self, whole: Survey, population: Population, n_units: int) -> None:
        table = whole.table
        width = table.values.nnz / table.n_rows if table.is_sparse else table.n_features
        most = max(int(_POOL_VALUES / max(width, 1)), _LEAST_PER_UNIT * n_units, _FEWEST_ROWS)
        self._rows = population.draw(min(max(_POOL_PER_UNIT * n_units, _POOL_ROWS), most))
        self._table, self.population = table, population
        if not table.is_resident:
            self._table, self._rows = whole.gather(self._rows), np.arange(len(self._rows))

    def rows(self, count: int, turn: int) -> Table:
        """Return up to `count` rows. Each `turn` has others."""
        if count >= len(self._rows) == self._table.n_rows and self._table.weights is None:
            return self._table
        return self._table.subset(self._rows[spread_indices(len(self._rows), count, turn)])

    def for_start(self, at_least: int) -> Table:
        """Return enough rows to find the principal axes."""
        count = min(max(_START_VALUES // self._table.n_features, _START_ROWS), _FEWEST_ROWS)
        return self.rows(max(count, at_least), -1)


def in_memory(whole: Survey) -> Table:
    """Return a small table, read from its file if it is in one and fits the pool."""
    table = whole.table
    if table.is_resident or table.n_rows * table.n_features > _POOL_VALUES:
        return table
    weights = None if table.weights is None else np.asarray(table.weights)
    return replace(table.subset(np.arange(table.n_rows)), weights=weights)
