"""`cluster_units`: group the units of any map."""

from numpy.typing import ArrayLike

from fastsom.analysis.segments.partition import partition
from fastsom.analysis.segments.points import Space
from fastsom.analysis.segments.ward import ward
from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.model.map import MapLike, map_of, prototypes_of, stats_for, table_for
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
    >>> from fastsom import Map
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
    if method == "valleys" or count is None:
        space = Space(som, threads)
        if X is None or isinstance(X, VoronoiStats):
            points = space.simulated(
                None if X is None else stats_for(som, X, sample_weight, threads)
            )
        else:
            points = space.sampled(table_for(som, X, sample_weight))
        if count is None or count <= len(
            set(points.units.tolist())
        ):  # else empty units must part too
            labels = partition(points, space.of(prototypes_of(som).codebook), count).unit_labels
            if method == "valleys":
                return labels
            count = int(labels.max()) + 1
    hits = None if X is None else stats_for(som, X, sample_weight, threads).hits
    return ward(som, count, hits, connected=connected)
