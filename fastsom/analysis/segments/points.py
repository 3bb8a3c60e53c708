"""Rows as points of a few dimensions, whose distances are the map's and which have no gaps."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.sample import settled
from fastsom.data.table import Table
from fastsom.model.map import Map, prototypes_of
from fastsom.runtime.arrays import Array, Floats, Indices

# Wider rows are projected on so many principal axes. The rest is mostly noise.
_WIDTH = 32
#: So many rows settle those axes, and show which features go in steps.
LOOKED_AT = 3000
# After so many steps, only axes of about equal variance still mix.
_ITERATIONS = 6
# A feature with fewer steps than this would part the rows at each of them.
_FEW_STEPS = 20
# Noise of this share of a step bridges one feature's gap, but not a gap that several share.
_BLUR = 0.4
# Fill values may be most of the rows, so the nearest fifth sets the scale.
_CORE = 0.2
# Farther out than this, a fill value such as 1e20 would cost the other rows their digits.
_FARTHEST = 1e4


class Points(NamedTuple):
    """A point for each row."""

    values: Floats
    is_filled: Array  #: where a value stands in for a gap; nowhere, if they are projected
    blur: Floats  #: the covariance of the noise that closes the gaps between steps

    def blurred(self, rows: Indices, rng: np.random.Generator) -> Floats:
        """Return some points, so that no category or rating can part them on its own."""
        if not self.blur.any():
            return self.values[rows]
        center = np.zeros(len(self.blur))
        noise = rng.multivariate_normal(center, self.blur, len(rows), check_valid="ignore")
        return self.values[rows] + noise


def points_of(som: Map, table: Table, order: Indices, units: Indices, threads: int) -> Points:
    """Turn rows into points, given their winners and the `order` in which to take the features."""
    prototypes = prototypes_of(som)
    order = order[prototypes.weights[order] > 0]
    roots = np.sqrt(settled(prototypes.weights[order]))
    codebook = prototypes.codebook[:, order] * roots
    first = slice(0, LOOKED_AT)
    some = table.read(first)[:, order] * roots

    residuals = some - codebook[units[first]]
    n_known = np.maximum(np.count_nonzero(~np.isnan(residuals), axis=0), 1)
    gap_sds = np.sqrt(np.nansum(residuals**2, axis=0) / n_known)

    def filled(values: Floats, rows: slice) -> Floats:
        """Draw each gap from around the row's prototype, on which it would make a peak."""
        if not np.isnan(values.min()):
            return values
        noise = np.random.default_rng(rows.start).standard_normal(values.shape)
        return np.where(np.isnan(values), codebook[units[rows]] + gap_sds * noise, values)

    steps = _steps(some)
    some = filled(some, first)
    center = some[np.abs(some).argmin(axis=0), np.arange(len(order))]
    sizes = np.abs(some - center).max(axis=1)
    scale = np.quantile(sizes[sizes > 0], _CORE) if sizes.any() else 1

    def scaled(values: Floats) -> Floats:
        return np.asarray(np.clip((values - center) / scale, -_FARTHEST, _FARTHEST))

    some = scaled(some)
    is_wide = len(order) > _WIDTH
    axes = _principal_axes(some) if is_wide else np.eye(len(order))

    def task(rows: slice, block: Array) -> tuple[Floats, Array]:
        values = block[:, order] * roots
        points = scaled(filled(values, rows))
        if is_wide:
            return points @ axes, np.zeros((len(points), axes.shape[1]), bool)
        return points, np.isnan(values)

    values, is_filled = map(np.concatenate, zip(*table.in_blocks(task, threads), strict=True))
    # A rare level has a step far beyond its sd, which would drown the other features.
    noise = axes * (_BLUR * np.minimum(steps / scale, 2 * some.std(axis=0)))[:, None]
    return Points(values, is_filled, noise.T @ noise)


def _steps(values: Floats) -> Floats:
    """Return the usual step of each feature that has few values, and 0 for the others."""
    rises = np.diff(np.sort(values, axis=0), axis=0)
    counts = np.count_nonzero(rises > 0, axis=0)
    steps = np.zeros(len(counts))
    has_few = (counts > 0) & (counts < _FEW_STEPS)
    for feature in np.flatnonzero(has_few):
        own = rises[:, feature]
        steps[feature] = np.quantile(own[own > 0], 0.5, method="lower")
    return steps


def _principal_axes(values: Floats) -> Floats:
    """Return the leading axes, by subspace iteration."""
    centered = values - values.mean(axis=0)
    rank = min(_WIDTH, max(len(values) - 1, 1))
    axes = np.random.default_rng(0).standard_normal((values.shape[1], rank))
    for _ in range(_ITERATIONS):
        axes = np.linalg.qr(centered.T @ (centered @ axes)).Q
    scores = centered @ axes
    return np.asarray(axes @ np.linalg.eigh(scores.T @ scores).eigenvectors)
