"""What all plots share: their axes, colours and names for the terms."""

from typing import Any

import numpy as np

from fastsom.decomposition import Decomposition, Distortion
from fastsom.runtime.extras import require

TITLES = (
    "Distortion $E_d$",
    "Data variance $E_{qx}$",
    "Neighborhood bias $E_{nb}$",
    "Neighborhood variance $E_{nv}$",
)
#: From Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, VERMILION, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
TERM_COLORS = BLUE, ORANGE, GREEN
EMPTY = "0.85"
#: Keeps a user's text from being read as TeX.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def parts(d: Decomposition) -> list[Distortion]:
    """Return the distortion and its terms, in the order of `TITLES`."""
    if not isinstance(d, Decomposition):
        raise TypeError(f"expected the result of fastsom.decompose, not {type(d).__name__}")
    return [d, *d.terms.values()]


def panels(ax: Any, count: int, columns: int, size: tuple[float, float]) -> list[Any]:
    """Return `count` axes: those given, or new ones of `size` inches each in any given figure."""
    rows = -(-count // columns)
    if ax is None:
        figsize = size[0] * columns, size[1] * rows
        ax = require("matplotlib.pyplot").figure(figsize=figsize, layout="constrained")
    if hasattr(ax, "add_subplot"):
        cells = ax.add_gridspec(rows, columns)
        return [ax.add_subplot(cells[i]) for i in range(count)]
    axes = list(np.ravel(ax))
    if len(axes) < count:
        raise ValueError(f"this plot has {count} panels; pass a figure or that many axes as ax")
    return axes[:count]


def panel(ax: Any, size: tuple[float, float] = (5.5, 4.2)) -> Any:
    """Return the one axes of a simple plot."""
    return panels(ax, 1, 1, size)[0]
