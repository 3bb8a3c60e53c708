"""The names of the neighbourhood functions, which `fastsom.kernels.neighborhood` defines."""

import numpy as np

from fastsom.data import checks
from fastsom.geometry.grid import Grid
from fastsom.kernels import neighborhood as kernels
from fastsom.runtime.arrays import Floats

KINDS = {
    "gaussian": kernels.GAUSSIAN,
    "cut_gaussian": kernels.CUT_GAUSSIAN,
    "bubble": kernels.BUBBLE,
    "epanechnikov": kernels.EPANECHNIKOV,
}
NEIGHBORHOODS = tuple(KINDS)
# From a square of 5 units a side to one of 8, the final radius rises from the small to the usual.
_SMALL_SIDES = 5, 8
# These keep a small map in order without drawing its border to the middle.
_SMALL_MAP_RADII = {"gaussian": 0.45, "epanechnikov": 1.03}


def check_neighborhood(neighborhood: object) -> str:
    """Check the name of a neighbourhood function."""
    return checks.option(neighborhood, "neighborhood", NEIGHBORHOODS)


def default_radius(neighborhood: str) -> float:
    """Return the smallest whole radius at which a unit's neighbours have weight."""
    return 2.0 if neighborhood == "epanechnikov" else 1.0


def final_radius(neighborhood: str, grid: Grid) -> float:
    """Return the radius at which training ends by default.

    On a small map most units are at the border, and the usual radius would draw them to the middle.
    A cut-off neighbourhood has no smaller radius that keeps the order, and a chain has two ends.
    """
    usual = default_radius(neighborhood)
    if len(grid.shape) == 1 or neighborhood not in _SMALL_MAP_RADII:
        return usual
    return float(
        np.interp(np.sqrt(grid.n_units), _SMALL_SIDES, [_SMALL_MAP_RADII[neighborhood], usual])
    )


def strength(neighborhood: str, squared_distances: Floats, radius: float) -> Floats:
    """Return h for a 2-D table of squared distances."""
    out = np.empty(squared_distances.shape)
    kernels.strengths(KINDS[neighborhood], squared_distances, radius, out)
    return out
