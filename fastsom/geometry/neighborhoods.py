"""The neighbourhood functions h, of the grid distance g and the radius r."""

from collections.abc import Callable

import numpy as np

from fastsom.data import checks
from fastsom.runtime.arrays import Floats

#: h as a function of g / r. Each is 1 at 0, and all but the Gaussian are 0 beyond 1.
_PROFILES: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": lambda t: np.exp(-t * t / 2),  # Eq. 2
    "cut_gaussian": lambda t: np.where(t <= 1, np.exp(-t * t / 2), 0.0),
    "bubble": lambda t: np.where(t <= 1, 1.0, 0.0),
    "epanechnikov": lambda t: np.maximum(1 - t * t, 0.0),
}
NEIGHBORHOODS = tuple(_PROFILES)


def check_neighborhood(neighborhood: object) -> str:
    """Check the name of a neighbourhood function."""
    return checks.option(neighborhood, "neighborhood", NEIGHBORHOODS)


def default_radius(neighborhood: str) -> float:
    """Return the smallest whole radius at which a unit's neighbours have weight."""
    return 2.0 if neighborhood == "epanechnikov" else 1.0


def strength(neighborhood: str, squared_distances: Floats, radius: float) -> Floats:
    """Return h. At radius 0 only the winner itself counts."""
    if radius == 0:
        return np.where(squared_distances == 0, 1.0, 0.0)
    with np.errstate(over="ignore", under="ignore"):
        return _PROFILES[neighborhood](np.sqrt(squared_distances) / radius)
