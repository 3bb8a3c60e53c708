"""Other maps of the same grid, to compare a faulty one with or to replace it."""

from fastsom.data.table import Table
from fastsom.decomposition import decompose
from fastsom.model.map import Map, moved, prototypes_of, searcher_of
from fastsom.training.batch import fit
from fastsom.training.problem import Problem
from fastsom.training.start import pca_codebook
from fastsom.training.summary import FeatureSummary

#: New training must lower the distortion by this share, or what it would mend is no fault.
GAIN = 0.02


def retrained(som: Map, features: Table, threads: int) -> list[Map]:
    """Return the map as training leaves it, from where it is and from a new start."""
    return [_trained_again(som, features, threads), trained_afresh(som, features, threads)]


def _trained_again(som: Map, features: Table, threads: int) -> Map:
    """Stiffen the map, and let it settle again."""
    return fit(Problem.of(som, features, threads), init=som)


def trained_afresh(som: Map, features: Table, threads: int) -> Map:
    """Start over, on the principal axes."""
    summary = FeatureSummary(prototypes_of(som).metric.rows(features), som.feature_weights, threads)
    return _trained_again(moved(som, pca_codebook(summary, som.grid)), features, threads)


def distortion(som: Map, table: Table, threads: int) -> float:
    """Return the distortion of rows that are prepared for the map's metric."""
    return decompose(som, searcher_of(som, threads).voronoi(table), n_jobs=threads).total
