"""How the residuals of normal rows vary together, and how far a residual is from that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastsom.runtime.arrays import Floats, Indices
from fastsom.search.subspace import multiply

# Beyond so many principal axes, the others are taken to be alike. Wide rows then stay cheap.
_MOST_AXES = 128
# The variances that may be added in every direction, since few rows make some too narrow.
_RIDGES = np.logspace(-6, 0, 13)
# So many steps fill as many gaps exactly, and more of them nearly.
_FILLING_STEPS = 10
# The mean of equal values is off by less than this share of them.
_EQUAL = 1e-13
# A constant may be off by this share, as when it comes in float32.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Noise:
    """The covariance of residuals that are scaled to a variance of 1."""

    axes: Floats  #: (features, axes)
    variances: Floats  #: along each axis, and last along any other direction

    @staticmethod
    def of(residuals: Floats) -> "Noise":
        """Find the principal axes of complete residuals."""
        n_rows, width = residuals.shape
        is_wide = n_rows < width
        products = residuals @ residuals.T if is_wide else residuals.T @ residuals
        sums, axes = np.linalg.eigh(products)
        sums = np.maximum(sums[::-1][:_MOST_AXES], 0)
        axes = axes[:, ::-1][:, :_MOST_AXES]
        if is_wide:
            axes = np.linalg.qr(residuals.T @ axes).Q
        left = max(np.trace(products) - sums.sum(), 0) / max(width - len(sums), 1)
        return Noise(np.ascontiguousarray(axes), np.append(sums, left) / n_rows)

    def widened(self, ridge: float) -> "Noise":
        """Add a variance in every direction."""
        return Noise(self.axes, self.variances + ridge)

    def losses(self, residuals: Floats) -> Floats:
        """Return for each ridge how unlikely other residuals are: minus twice the logarithm."""
        width, n_axes = self.axes.shape
        along = np.square(residuals @ self.axes).sum(axis=0)
        squares = np.append(along, max(np.vdot(residuals, residuals) - along.sum(), 0))
        counts = len(residuals) * np.append(np.ones(n_axes), width - n_axes)
        variances = self.variances + _RIDGES[:, None]
        return np.asarray(np.log(variances) @ counts + (squares / variances).sum(axis=1))

    @cached_property
    def _gains(self) -> Floats:
        """The inverse covariance is the last variance's inverse, plus ``axes @ _gains``."""
        return np.asarray((self.axes * (1 / self.variances[:-1] - 1 / self.variances[-1])).T)

    @cached_property
    def precisions(self) -> Floats:
        """The inverse of each feature's variance, given all the others."""
        return np.asarray(np.einsum("fa,af->f", self.axes, self._gains) + 1 / self.variances[-1])

    @cached_property
    def _inverse(self) -> Floats | None:
        """The inverse covariance, unless it is larger than its two factors."""
        width, n_axes = self.axes.shape
        if width > 2 * n_axes:
            return None
        return np.asarray(multiply(self.axes, self._gains, 1) + np.eye(width) / self.variances[-1])

    def pulls(self, residuals: Floats) -> Floats:
        """Multiply by the inverse covariance. That says how far each value is off, given others."""
        if self._inverse is not None:
            return multiply(residuals, self._inverse, 1)
        along = multiply(residuals, self.axes, 1)
        return np.asarray(multiply(along, self._gains, 1) + residuals / self.variances[-1])

    def filled(self, residuals: Floats) -> Floats:
        """Give each gap its likeliest value, by conjugate gradients. It then adds no misfit."""
        is_gap = np.isnan(residuals)
        values = np.where(is_gap, 0, residuals)
        slopes = -self.pulls(values) * is_gap
        directions = np.zeros(values.shape)
        last_sizes = np.full((len(values), 1), np.inf)
        for step in range(min(_FILLING_STEPS, is_gap.sum(axis=1).max(initial=0))):
            downhill = slopes / self.precisions
            sizes = _dots(slopes, downhill) * (is_gap.sum(axis=1, keepdims=True) > step)
            directions = downhill + _ratios(sizes, last_sizes) * directions
            pulls = self.pulls(directions) * is_gap
            lengths = _ratios(sizes, _dots(directions, pulls))
            values += lengths * directions
            slopes -= lengths * pulls
            last_sizes = sizes
        return values


def root_mean_squares(values: Floats) -> Floats:
    """Return that of each column, gaps aside."""
    return np.asarray(np.sqrt(np.ma.masked_invalid(values**2).mean(axis=0).filled(0)))


def sizes_of(deviations: Floats, values: Floats) -> Floats:
    """Return how far each column's values usually deviate. A constant may only be rounded."""
    sizes = root_mean_squares(deviations)
    levels = root_mean_squares(values)
    is_constant = sizes <= _EQUAL * levels
    return np.where(is_constant, _ROUNDING * np.where(levels > 0, levels, 1), sizes)


def cross_fitted(residuals: Floats, folds: Indices) -> tuple[Noise, list[Noise]]:
    """Return the noise of all rows, and for each fold that of the other rows.

    All get the ridge under which the rows of each fold are likeliest.
    """
    masks = [folds == fold for fold in range(folds.max() + 1)]
    others = [Noise.of(residuals[~mask]) for mask in masks]
    losses = [noise.losses(residuals[mask]) for noise, mask in zip(others, masks, strict=True)]
    ridge = float(_RIDGES[np.sum(losses, axis=0).argmin()])
    return Noise.of(residuals).widened(ridge), [noise.widened(ridge) for noise in others]


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("rf,rf->r", first, second)[:, None])


def _ratios(above: Floats, below: Floats) -> Floats:
    return np.asarray(np.divide(above, below, np.zeros(above.shape), where=below > 0))
