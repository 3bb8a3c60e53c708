"""`cluster_units`: group the units of any map."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.sample import sample_size
from fastsom.analysis.segments.find import group_units
from fastsom.analysis.segments.grouping import TooFewUnitsError
from fastsom.analysis.segments.ward import ward
from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.model.map import Map, MapLike, map_of, prototypes_of, stats_for, table_for
from fastsom.runtime.arrays import Indices
from fastsom.runtime.pool import thread_count
from fastsom.search.stats import VoronoiStats


def cluster_units(
    som: MapLike,
    n_clusters: int | None = None,
    X: Data | VoronoiStats | None = None,
    *,
    method: str | None = None,
    connected: bool = False,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Indices:
    """Return a cluster number for each unit.

    Parameters
    ----------
    som : Map
    n_clusters : int, optional
        By default as many as `segment` would find.
    X : array-like or VoronoiStats, optional
        The rows show best where the borders lie. Statistics stand in for them roughly, and without
        either, each prototype counts as one row.
    method : {"valleys", "ward"}, optional
        That of `segment`, the default, or Ward's on the prototypes, weighted by their hits.
    connected : bool
        Merge only neighbours, by Ward's method, so that each cluster is one patch of the grid.

    Examples
    --------
    >>> som = Map([[0], [1], [9], [0.5]], (4,))
    >>> cluster_units(som, 2), cluster_units(som, 2, connected=True)
    (array([0, 0, 1, 0]), array([0, 0, 1, 1]))
    """
    som = map_of(som)
    n_units = som.grid.n_units
    threads = thread_count(n_jobs)
    count = None if n_clusters is None else checks.integer(n_clusters, "n_clusters", 1, n_units)
    method = checks.option(
        method or ("ward" if connected else "valleys"), "method", ("valleys", "ward")
    )
    if X is None and sample_weight is not None:
        raise ValueError("sample_weight weighs the rows of X, so it needs X")
    if connected and method != "ward":
        raise ValueError('connected clusters come from method="ward"')

    def by_rows(count: int | None) -> Indices:
        if X is None:
            table = Table(prototypes_of(som).codebook)
        elif isinstance(X, VoronoiStats):
            table = _stand_ins(som, stats_for(som, X, sample_weight, threads))
        else:
            table = table_for(som, X, sample_weight)
        return np.array(group_units(som, table, count, threads).unit_labels)

    if method == "valleys":
        with suppress(TooFewUnitsError):  # then units without rows must part too, as Ward's do
            return by_rows(count)
    hits = None if X is None else stats_for(som, X, sample_weight, threads).hits
    return ward(som, count or int(by_rows(None).max()) + 1, hits, connected=connected)


def _stand_ins(som: Map, stats: VoronoiStats) -> Table:
    """Draw rows around each unit's centroid."""
    total = stats.hits.sum()
    n_rows = int(min(total / min(stats.hits[stats.hits > 0].min(), 1), sample_size(som.n_features)))
    units = np.searchsorted(stats.hits.cumsum(), (np.arange(n_rows) + 0.5) * total / n_rows)
    centroids = np.where(stats.counts > 0, stats.centroids, prototypes_of(som).codebook)
    # Twice the variance, so that the draws of neighbouring units run together as their rows do.
    sds = np.sqrt(2 * stats.scatter / np.where(stats.counts > 0, stats.counts, 1))
    noise = np.random.default_rng(0).standard_normal((n_rows, som.n_features))
    return Table(centroids[units] + sds[units] * noise)
