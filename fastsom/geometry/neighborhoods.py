"""The names of the neighbourhood functions, which `fastsom.kernels.neighborhood` defines."""

import numpy as np

from fastsom.data import checks
from fastsom.kernels import neighborhood as kernels
from fastsom.runtime.arrays import Floats

KINDS = {
    "gaussian": kernels.GAUSSIAN,
    "cut_gaussian": kernels.CUT_GAUSSIAN,
    "bubble": kernels.BUBBLE,
    "epanechnikov": kernels.EPANECHNIKOV,
}
NEIGHBORHOODS = tuple(KINDS)


def check_neighborhood(neighborhood: object) -> str:
    """Check the name of a neighbourhood function."""
    return checks.option(neighborhood, "neighborhood", NEIGHBORHOODS)


def default_radius(neighborhood: str) -> float:
    """Return the smallest whole radius at which a unit's neighbours have weight."""
    return 2.0 if neighborhood == "epanechnikov" else 1.0


def strength(neighborhood: str, squared_distances: Floats, radius: float) -> Floats:
    """Return h for a 2-D table of squared distances."""
    out = np.empty(squared_distances.shape)
    kernels.strengths(KINDS[neighborhood], squared_distances, radius, out)
    return out
