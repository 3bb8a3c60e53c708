"""The rows from which the sampled epochs of a large table are drawn.

They are drawn once, evenly and by weight, so that a file yields them in a single pass.
"""

from dataclasses import dataclass, replace

import numpy as np

from fastsom.data.sampling import RowSampler
from fastsom.data.table import Table
from fastsom.runtime.arrays import Indices, spread_indices

#: A table that stands for no more rows is trained in full, since samples would save little.
SMALL = 10_000
# So many rows per unit give each epoch of a small radius a sample of its own.
_ROWS_PER_UNIT = 64
# A small map gets at least so many, which cost little to hold.
_USUAL_ROWS = 2**16
# A pool from a file lies in memory, so wide rows are held to about 130 MB.
_MOST_VALUES = 2**24
# However wide they are, a unit needs so many rows to find its place.
_LEAST_PER_UNIT = 16
# A map of few units still needs so many rows.
_LEAST_ROWS = 2000
# The principal axes are settled by so many values.
_START_VALUES = 2**17
# However wide the rows are, those axes need so many.
_START_ROWS = 400


@dataclass(frozen=True)
class Pool:
    """Some `rows` of a table in memory. They carry no weights: a heavy row is there more often."""

    table: Table
    rows: Indices
    n_whole: int  #: the rows with weight in the table that it stands for

    def sample(self, count: int, turn: int) -> Table:
        """Return up to `count` rows. Each `turn` has others."""
        is_all = count >= len(self.rows) == self.table.n_rows
        if is_all and self.table.weights is None:
            return self.table
        return self.table.subset(self.rows[spread_indices(len(self.rows), count, turn)])

    def for_start(self, at_least: int) -> Table:
        """Return enough rows to find the principal axes."""
        count = min(max(_START_VALUES // self.table.n_features, _START_ROWS), _LEAST_ROWS)
        return self.sample(max(count, at_least), turn=-1)


def draw_pool(table: Table, sampler: RowSampler, n_units: int) -> Indices:
    """Choose the rows of a pool."""
    width = table.values.nnz / table.n_rows if table.is_sparse else table.n_features
    wanted = max(_ROWS_PER_UNIT * n_units, _USUAL_ROWS)
    allowed = max(int(_MOST_VALUES / max(width, 1)), _LEAST_PER_UNIT * n_units, _LEAST_ROWS)
    return sampler.draw(min(wanted, allowed))


def in_memory(table: Table) -> Table:
    """Return a small table, read from its file if it is in one and is no larger than a pool."""
    if table.is_resident or table.n_rows * table.n_features > _MOST_VALUES:
        return table
    weights = None if table.weights is None else np.asarray(table.weights)
    return replace(table.subset(np.arange(table.n_rows)), weights=weights)
