"""What a search costs, in processor cycles per row. Only the ratios matter.

The model counts operations and never reads a clock, so the same input gets the same plan.
"""

import math
import platform

from fastsom.kernels.tile import WIDTH
from fastsom.runtime.arrays import round_up
from fastsom.runtime.simd import LANES

#: The time of an int16 product against a float32 one. Only x86 multiplies and adds int16 pairs.
INT16_SHARE = 0.62 if platform.machine().lower() in ("x86_64", "amd64") else math.inf
_PRODUCTS_PER_CYCLE = 2 * LANES
# Keeping the best two scores costs as much as this many products.
_RACE = 5


def scan(n_places: float, depth: int, *, int16: bool = False) -> float:
    """Estimate scores, and keep the best."""
    return n_places * (depth * (INT16_SHARE if int16 else 1) + _RACE) / _PRODUCTS_PER_CYCLE


def embed(n_features: int, rank: int | None = None) -> float:
    """Read a row into a tile, projected if a `rank` is given."""
    projection = n_features * round_up(rank, WIDTH) / _PRODUCTS_PER_CYCLE if rank else 0
    return 25 + 0.5 * n_features + projection + 0.4 * (rank or n_features)


def measure(n_distances: float, n_features: int) -> float:
    """Compute distances in float64."""
    return n_distances * (45 + 0.45 * n_features)


def direct(n_units: int, n_features: int) -> float:
    """Measure all units in float64."""
    return 4 * n_features + n_units * (3 + 2 * n_features / LANES)


def grouped_scan(
    n_places: int, n_groups: int, depth: int, wanted: float, block_rows: float
) -> float:
    """Sort a row by group, test the groups, and scan those that any row in its tile wants.

    A tile wants more than one row does, and more again if a block has few rows per group.
    """
    homes_per_tile = min(1 + n_groups * WIDTH / block_rows, WIDTH)
    scanned = min(homes_per_tile * (1.5 * wanted + 1.5 * n_places / n_groups), n_places)
    return 25 + 0.4 * depth + scan(2 * n_groups + 1.1 * scanned, depth)


def subspace(n_units: int, n_features: int, rank: int) -> float:
    """Find the codebook's leading directions, once per search."""
    products = (n_units + 13 * rank) * n_features * rank
    return 1e6 + 2 * products / _PRODUCTS_PER_CYCLE + 1.5 * rank**2 * n_features + 6 * rank**3


def grouping(n_units: int, depth: int) -> float:
    """Form the groups, once per search."""
    return 3e5 + n_units * math.log2(n_units) * (40 + depth)


def probe(n_units: int, depth: int, n_rows: int) -> float:
    """Build a screen and try it on a few rows."""
    return 5e5 + 10 * n_units * depth + n_rows * scan(n_units, depth)
