"""Faults of a map as a whole: it has no order, it has collapsed, or it is for other data."""

from typing import NamedTuple

import numpy as np

from fastsom.analysis.diagnosis.dominance import bulk_variances
from fastsom.analysis.diagnosis.finding import REPAIR, Finding, leading_features, name_features
from fastsom.geometry.neighborhoods import default_radius
from fastsom.model.map import Map, prototypes_of
from fastsom.quality import walks
from fastsom.quality.assessment import Assessment
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.training.batch import batch_step
from fastsom.training.start import is_collapsed

# Disorder.
# Even a sound map of data in many dimensions has a topographic error of up to this.
_SOUND_TOPOGRAPHIC_ERROR = 0.45
# In a sound map, the mean row's detour stays below this share of the prototypes' spread.
_SOUND_DETOUR = 0.8
# A sound map's squared edges stay below this share of the squared distance between any two units.
_SOUND_ROUGHNESS = 0.2
# The edges of a small map span more of it, by this over the number of units.
_SMALL_MAP_ROUGHNESS = 7
# Rows far from a sound map also have their two nearest units apart, so they need a rougher one.
_ROUGHNESS_FOR_OTHER_DATA = 0.8
# So many random partners for each unit give the mean distance between any two.
_PARTNERS = 8

# Collapse.
# A sound map explains at least this share of what its own Voronoi sets could.
_SOUND_EXPLAINED = 0.6
# In noise there is little to explain, and that share is chance. So it must also fall this short.
_SHORTFALL = 0.12
# A map is idle if less than this share of its units is in use, as when its corners win all rows.
_IDLE = 0.25
# A collapsed map lies at the data's mean, and its offset and spread are below this share of theirs.
_COLLAPSED_EXTENT = 0.3
# Only a radius above this share of the longest side draws a map together.
_STIFF = 0.15
# Even then, a map whose variance one more epoch would multiply by this is small as its data were.
_GROWTH = 6.0

# Mismatch. A feature is *off* if a straight line from the map's values to the data's helps much.
# Any smooth map is a little narrow, so the line must remove this share of the prototypes' variance.
_REMOVED_OF_SPREAD = 0.5
# Chance gives few rows such a line, but not with this F statistic.
_SIGNIFICANT = 40
# The features that are off must hold this share of the error, or more than the map's variance.
_OFF_SHARE = 0.25
# One feature is enough if its error is this many times the usual one's. If no line helps, that must
# also be so many times the map's widest variance: a map spends its units where the error is.
_LONE = 4.0
# No line fits data that have shrunk to a speck beside the map. Their error is this many variances.
_SPECK = 3

# Fewer rows than this have no variance to speak of.
_ROWS_TO_JUDGE = 8
# If the bulk of the rows has less than this share of the variance, outliers are to blame.
_BULK_SHARE = 0.2
# A ruined map is never a mild finding.
_LEAST_SEVERITY = 0.5


class _ErrorParts(NamedTuple):
    """Per feature, as means over the rows: the data's variance, the map's error, and its parts."""

    n_rows: float
    observed: Floats  #: the share of the rows that have a value
    variance: Floats
    spread: Floats  #: the variance of the prototypes
    error: Floats
    within: Floats  #: the part of the error that lies within the Voronoi sets
    shift: Floats  #: the part that moving all prototypes together would remove
    left: Floats  #: what a straight line from the prototypes to the data would leave


def find_ruin(assessment: Assessment) -> Finding | None:
    """Return the one fault, if any, that spoils the whole map."""
    misfit = _misfit(assessment)
    roughness = _SOUND_ROUGHNESS + _SMALL_MAP_ROUGHNESS / assessment.som.grid.n_units
    if misfit:
        roughness = max(roughness, _ROUGHNESS_FOR_OTHER_DATA)
    return _disordered(assessment, roughness) or misfit


def _disordered(assessment: Assessment, roughness: float) -> Finding | None:
    """Find that neighbors are hardly more alike than any two units, and rows take long detours."""
    som, apart = assessment.som, assessment.topographic_error
    is_connected = np.isfinite(assessment.mean_detour)
    if apart < _SOUND_TOPOGRAPHIC_ERROR or not is_connected:
        return None

    def mean_square(pairs: Indices) -> float:
        distances = walks.edge_lengths(som, assessment.threads, pairs)
        return float(np.mean(prototypes_of(som).metric.lengths(distances) ** 2))

    n_units = som.grid.n_units
    partners = np.random.default_rng(0).integers(n_units, size=_PARTNERS * n_units)
    any_two = mean_square(np.column_stack([np.tile(np.arange(n_units), _PARTNERS), partners]))
    is_rough = mean_square(som.grid.edges) > roughness * any_two
    has_long_detours = assessment.mean_detour > _SOUND_DETOUR * np.sqrt(any_two / 2) > 0
    if not (is_rough and has_long_detours):
        return None
    message = (
        f"The map is disordered: for {apart:.0%} of the rows the two nearest units are not "
        "neighbors, so places on it say little about likeness."
    )
    return Finding("disordered", (), (), min(apart, 1), message, REPAIR)


def _misfit(assessment: Assessment) -> Finding | None:
    """Find a collapse or a mismatch, unless a few outliers only make it seem so."""
    is_weighted = assessment.table.weights is not None
    n_rows = assessment.sample.table.n_rows if is_weighted else assessment.weight
    if n_rows < _ROWS_TO_JUDGE or not assessment.stats.total_scatter.any():
        return None
    parts = _error_parts(assessment, n_rows)
    finding = _collapsed(assessment, parts) or _mismatch(assessment, parts)
    if finding is None or not assessment.sample.table.n_rows:
        return finding
    is_due_to_outliers = bulk_variances(assessment).sum() < _BULK_SHARE * parts.variance.sum()
    return None if is_due_to_outliers else finding


def _collapsed(assessment: Assessment, parts: _ErrorParts) -> Finding | None:
    """Find a map at the data's mean that explains far less than its own Voronoi sets could."""
    som, variance = assessment.som, parts.variance.sum()
    is_small = parts.spread.sum() <= _COLLAPSED_EXTENT * variance
    is_central = parts.shift.sum() <= _COLLAPSED_EXTENT * variance
    if som.grid.n_units == 1 or not (is_small and is_central):
        return None
    explained = assessment.stats.explained_variance
    message = f"The map has collapsed: it explains {max(explained, 0):.0%} of the variance"
    if not is_collapsed(som):  # the Voronoi sets of one point say nothing
        possible = 1 - _unexplainable(assessment, parts) / variance
        shortfall = 0 if _is_idle(assessment) else _SHORTFALL  # few sets could explain little
        is_sound = explained >= min(_SOUND_EXPLAINED * possible, possible - shortfall)
        if is_sound or not _is_stiff(som) or _would_grow(assessment):
            return None
        message += f", where its own groups of rows could explain {possible:.0%}"
    advice = "Train with a smaller radius, as fastsom.repair(som, X) does."
    severity = float(np.clip(1 - explained, _LEAST_SEVERITY, 1))
    return Finding("collapsed", (), (), severity, message + ".", advice)


def _unexplainable(assessment: Assessment, parts: _ErrorParts) -> float:
    """Return the variance within the Voronoi sets. With few rows in each, a line stands in."""
    freedom = parts.n_rows - np.count_nonzero(assessment.stats.hits)
    if 2 * freedom > parts.n_rows:
        return float(parts.within.sum() * (parts.n_rows - 1) / freedom)
    return float(parts.left.sum())


def _is_idle(assessment: Assessment) -> bool:
    hits = assessment.stats.hits
    n_used = hits.sum() ** 2 / (hits @ hits)
    return bool(n_used < _IDLE * len(hits))


def _is_stiff(som: Map) -> bool:
    """Tell whether the radius can be to blame. If not, the map is small because its data were."""
    return som.radius > _STIFF * default_radius(som.neighborhood) * som.grid.longest_side


def _would_grow(assessment: Assessment) -> bool:
    som, stats = assessment.som, assessment.stats
    before, after = (
        _variance(prototypes_of(each).codebook, stats.counts) @ prototypes_of(som).weights
        for each in (som, batch_step(som, stats, n_jobs=assessment.threads))
    )
    return bool(after > _GROWTH * before)


def _mismatch(assessment: Assessment, parts: _ErrorParts) -> Finding | None:
    """Find features that a shift or another scale would bring much nearer to the map."""
    removed = parts.error - parts.left
    is_large = removed > _REMOVED_OF_SPREAD * parts.spread
    is_significant = removed * parts.n_rows * parts.observed > _SIGNIFICANT * parts.left
    off = np.where(is_large & is_significant, removed, 0)

    error = parts.error.sum()
    holds_much = off.sum() > _OFF_SHARE * error
    is_outgrown = off.sum() > parts.spread.sum() and not _is_stiff(assessment.som)
    is_speck = error > _SPECK * parts.variance.sum()
    is_lone = _is_lone(assessment, parts, off)
    if not (holds_much or is_outgrown or is_speck or is_lone.any()):
        return None
    if not holds_much and is_lone.any():
        off = parts.error * is_lone
    features = leading_features(off if off.any() else removed)
    verb = "lie" if len(features) > 1 else "lies"
    message = (
        f"These are not the data that the map fits: {name_features(assessment.som, features)} "
        f"{verb} elsewhere, or on another scale."
    )
    advice = "Check the units and the order of the columns, and then what changed at the source."
    share = np.maximum(removed, off)[list(features)].sum() / error
    severity = float(np.clip(share, _LEAST_SEVERITY, 1))
    return Finding("mismatch", (), features, severity, message, advice)


def _is_lone(assessment: Assessment, parts: _ErrorParts, off: Floats) -> Array:
    """Tell which features have more error than a map of these data would have left them."""
    times = _LONE * (1 + _SIGNIFICANT / np.maximum(parts.n_rows * parts.observed, 1))
    usual = np.median(parts.error[parts.variance > 0])
    limits = times * max(usual, parts.spread.max())
    is_ignored = parts.error > limits
    if is_ignored.any():  # unless by a few outliers
        is_ignored &= bulk_variances(assessment) + parts.shift > limits
    return np.asarray(is_ignored | (off > times * usual))


def _error_parts(assessment: Assessment, n_rows: float) -> _ErrorParts:
    stats = assessment.stats
    prototypes = prototypes_of(assessment.som)
    codebook, weights, counts = prototypes.codebook, prototypes.weights, stats.counts
    totals = np.maximum(counts.sum(axis=0), 1e-300)
    centroids = np.where(counts > 0, stats.centroids, codebook)
    residuals = centroids - codebook
    within = stats.scatter.sum(axis=0) / totals * weights

    # Regress the data on their winners' prototypes.
    own = _variance(codebook, counts)
    theirs = _variance(centroids, counts)
    covariance = (own + theirs - _variance(residuals, counts)) / 2
    slope = covariance / np.where(own > 0, own, np.inf)
    return _ErrorParts(
        n_rows=n_rows,
        observed=totals / assessment.weight,
        variance=stats.total_scatter / totals,
        spread=_variance(codebook, np.ones(codebook.shape)) * weights,
        error=within + (residuals**2 * counts).sum(axis=0) / totals * weights,
        within=within,
        shift=((residuals * counts).sum(axis=0) / totals) ** 2 * weights,
        left=within + np.maximum(theirs - slope * covariance, 0) * weights,
    )


def _variance(points: Floats, weights: Floats) -> Floats:
    """Return the variance of each feature, with a weight for each value."""
    totals = np.maximum(weights.sum(axis=0), 1e-300)
    centered = points - points[0]
    centered = centered - (centered * weights).sum(axis=0) / totals
    return np.asarray((centered * centered * weights).sum(axis=0) / totals)
