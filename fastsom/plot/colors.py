"""Colours and scales, for the plots and the report alike."""

import colorsys

import numpy as np

from fastsom.runtime.arrays import Floats

# From the palettes of Okabe and Ito and of Tol, made for colour-blind readers, and four more.
_DISTINCT = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#332288",
    "#999933", "#882255", "#44AA99", "#DDCC77", "#117733", "#AA4499", "#BBCCEE", "#663333",
    "#EE99AA", "#888888", "#AADD66", "#222222",
)  # fmt: skip
# A scale ends at the extremes, unless they lie more than one width of the *bulk* beyond it.
# The bulk leaves out this share of the units at each end, which may be outliers.
_TAIL = 0.02
# On a small map that would be none, so it leaves out a few.
_FEW = 3


def distinct(count: int) -> list[str]:
    """Return colours for groups."""
    extra = (
        colorsys.hls_to_rgb(i * 0.382 % 1, (0.78, 0.3, 0.55)[i % 3], 0.8)
        for i in range(count - len(_DISTINCT))
    )
    return [
        *_DISTINCT[:count],
        *("#" + bytes(int(255 * part) for part in rgb).hex() for rgb in extra),
    ]


def limits(values: Floats) -> Floats:
    """Return the (2, ...) ends of a colour scale for values per unit, outliers aside."""
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan), axis=0)
    counts = np.count_nonzero(~np.isnan(ordered), axis=0)
    trimmed = np.maximum((_TAIL * counts).astype(int), np.minimum(_FEW, counts // 8))
    ranks = np.maximum([0 * counts, trimmed, counts - 1 - trimmed, counts - 1], 0)
    least, low, high, most = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=0))
    width = np.where(high > low, high - low, np.inf)
    return np.array(
        [np.where(least < low - width, low, least), np.where(most > high + width, high, most)]
    )
