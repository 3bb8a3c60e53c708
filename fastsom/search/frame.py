"""The codebook in the frame of the screens, with what every screen of it shares."""

import math
from dataclasses import dataclass

import numpy as np

from fastsom.kernels import codebook as kernels
from fastsom.kernels.screen import Frame
from fastsom.kernels.tile import CHUNK, PANEL
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, Indices, aligned, frozen, padded, round_up
from fastsom.search.prototypes import Prototypes

# The longest prototype is scaled to about 2**30, in the middle of what float32 can square.
_REACH_EXPONENT = 30
# With more zoom, distances that underflow in float64 would no longer vanish in the slack.
_MAX_ZOOM_EXPONENT = 470
# The mean of so many prototypes is near enough to the middle.
_CENTER_SAMPLE = 48


@dataclass(frozen=True)
class FramedCodebook:
    """The prototypes c_j, in float64 and before the frame's zoom."""

    frame: Frame
    points: Floats  #: padded with zeros to whole panels and chunks
    lengths: Floats  #: ``|c_j|²``

    def contenders(self, k: int) -> Indices:
        """List the units that can be among the k nearest: of equal ones, only the first k."""
        units = np.arange(len(self.lengths))
        if np.diff(np.sort(self.lengths)).all():
            return units
        codebook, weights = self.frame.codebook, self.frame.weights
        rows = np.ascontiguousarray(codebook[:, weights > 0])
        keys = rows.view(np.dtype((np.void, rows[0].nbytes))).ravel()
        order = np.argsort(keys, kind="stable")
        repeats = order[k:][keys[order[k:]] == keys[order[:-k]]]
        return np.delete(units, repeats)


def frame_codebook(prototypes: Prototypes, threads: int) -> FramedCodebook:
    """Centre, weigh and scale a codebook."""
    codebook = prototypes.codebook
    weights = frozen(prototypes.weights)
    n_units, n_features = codebook.shape
    roots = padded(np.sqrt(weights), (CHUNK,))
    points = aligned((round_up(n_units, PANEL), len(roots)), np.float64)
    points[n_units:] = 0
    lengths = np.empty(n_units)

    def center_on(rows: Floats, center: Floats) -> None:
        arguments = frozen(rows), center, roots, points, lengths
        pool.run_ranges(kernels.center_prototypes, len(rows), n_features, threads, *arguments)

    # Any centre gives the right winners; one amid the prototypes gives the tightest bounds. The
    # mean of those that are not far out is safe from a few spikes.
    sample = codebook[:: n_units // _CENTER_SAMPLE | 1].copy()
    center = padded(_mean(sample), (CHUNK,))
    center_on(sample, center)
    spread = lengths[: len(sample)]
    inliers = spread <= 4 * np.sort(spread)[len(sample) // 2]
    if not inliers.all():
        center[:n_features] = _mean(sample[inliers])
    center_on(codebook, center)

    reach = math.sqrt(lengths.max())
    zoom = 2.0 ** min(_REACH_EXPONENT - math.frexp(reach)[1], _MAX_ZOOM_EXPONENT) if reach else 1.0
    is_weighted = prototypes.metric.is_weighted
    frame = Frame(codebook, weights, is_weighted, center, roots * zoom, zoom, reach * zoom)
    return FramedCodebook(frame, points, lengths)


def _mean(rows: Floats) -> Floats:
    """Average so that a constant feature comes out exactly."""
    return np.asarray(rows[0] + (rows - rows[0]).sum(axis=0) / len(rows))
