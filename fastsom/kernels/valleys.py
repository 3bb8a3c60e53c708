"""How far the rows of two groups thin out between them, along one line."""

import numpy as np

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline, kernel

# The stretch between the groups' medians is cut into so many steps.
_STEPS = 16
# A valley is a run of at least so many, since a single one is often empty by chance.
_NARROWEST = 2


@inline
def _count_below(ordered: Array, value: float) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@inline
def _surprise(peak: float, peak_width: float, valley: float, valley_width: float) -> float:
    """Return the z-score of a likelihood-ratio test that a peak is denser than a valley."""
    density = (peak + valley) / (peak_width + valley_width)
    if peak <= density * peak_width:
        return 0.0
    ratio = peak * np.log(peak / (density * peak_width))
    if valley > 0:
        ratio += valley * np.log(valley / (density * valley_width))
    return float(np.sqrt(2 * max(ratio, 0.0)))


@kernel
def deepest_valley(
    ordered: Array, medians: tuple[float, float], widths: tuple[float, float], shallowest: float
) -> tuple[float, float, float]:
    """Return the z-score, relative density and middle of the surest valley between two peaks.

    A peak is a window of one of the `widths` around its median. The test is whether the valley has
    less than `shallowest` times the density of both.
    """
    low, high = medians
    left = _count_below(ordered, low + widths[0] / 2) - _count_below(ordered, low - widths[0] / 2)
    right = _count_below(ordered, high + widths[1] / 2) - _count_below(
        ordered, high - widths[1] / 2
    )
    peak, step = min(left / widths[0], right / widths[1]), (high - low) / _STEPS
    best, depth, middle = 0.0, np.inf, (low + high) / 2
    for first in range(1, _STEPS - _NARROWEST):
        before = _count_below(ordered, low + first * step)
        for last in range(first + _NARROWEST, _STEPS):
            count, width = _count_below(ordered, low + last * step) - before, (last - first) * step
            z = min(
                _surprise(left, widths[0], count, width * shallowest),
                _surprise(right, widths[1], count, width * shallowest),
            )
            if z > best or (best == 0 and count / width / peak < depth):
                best, depth, middle = z, count / width / peak, low + (first + last) / 2 * step
    return best, depth, middle
