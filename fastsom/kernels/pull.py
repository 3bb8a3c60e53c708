"""How hard one online step pulls each unit: the learning rate times h."""

from typing import NamedTuple

from fastsom.kernels.neighborhood import GAUSSIAN, strength
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.vector_loads import item, put

# A factor below this is taken as 0. It moves no prototype, and subnormal products would be slow.
_NEGLIGIBLE = 1e-100


class Ruler(NamedTuple):
    """Squared grid distances, split by axis. A move by s along an axis of n is at ``s + n - 1``."""

    kind: int  #: of the neighbourhood
    planes: Array
    rows: Array
    columns: Array  #: by the parity of the starting row, and then of the move across rows
    is_shifted: bool  #: whether those parities matter, as on a hex lattice
    steps: Array  #: a graph's path lengths, with `columns[0, 0]` their squares; else empty
    factors: Array  #: scratch, with room for two rows of `columns`


@inline
def _flushed(factor: float) -> float:
    return factor if factor > _NEGLIGIBLE else 0.0


@inline
def write_pull(winner: int, radius: float, rate: float, ruler: Ruler, out: Array) -> None:
    """Write ``rate * h(winner, j)`` for every unit j."""
    kind, factors = ruler.kind, ruler.factors
    if len(ruler.steps):
        longest = ruler.columns.shape[2] - 1
        for steps in range(longest + 1):
            factors[0, steps] = _flushed(rate * strength(kind, ruler.columns[0, 0, steps], radius))
        for unit in range(len(ruler.steps)):
            put(out, unit, item(factors, (0, min(item(ruler.steps, (winner, unit)), longest))))
        return

    n_planes, n_rows = (len(ruler.planes) + 1) // 2, (len(ruler.rows) + 1) // 2
    n_columns = (ruler.columns.shape[2] + 1) // 2
    line, column = divmod(winner, n_columns)
    plane, row = divmod(line, n_rows)
    across = ruler.columns[row & 1]
    first = n_columns - 1 - column
    for parity in range(1 + ruler.is_shifted if kind == GAUSSIAN else 0):
        for x in range(n_columns):
            h = strength(kind, item(across, (parity, first + x)), radius)
            put(factors, (parity, x), _flushed(h))
    for z in range(n_planes):
        for y in range(n_rows):
            squared = ruler.planes[z - plane + n_planes - 1] + ruler.rows[y - row + n_rows - 1]
            # For the Gaussian this is the line's factor; for the others, 0 rules the line out.
            nearest = _flushed(rate * strength(kind, squared, radius))
            parity, start = (y - row) & ruler.is_shifted, (z * n_rows + y) * n_columns
            if kind == GAUSSIAN:
                for x in range(n_columns):
                    put(out, start + x, nearest * item(factors, (parity, x)))
            else:
                for x in range(n_columns):
                    length = squared + item(across, (parity, first + x))
                    put(out, start + x, rate * strength(kind, length, radius) if nearest else 0.0)
