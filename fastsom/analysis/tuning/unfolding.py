"""A start that follows the data's own shape, from the geodesic distances between k-means centres.

Centres are linked where they are the two nearest of some row. Classical scaling of the paths along
those links gives coordinates in which a rolled-up sheet lies flat, and a loop is a circle.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, moved, prototypes_of, searcher_of
from fastsom.quality import walks
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices
from fastsom.training.batch import fit
from fastsom.training.problem import Problem

# With so many rows for each centre, the two nearest of some row link all true neighbours.
_ROWS_PER_CENTER = 8
# The paths between all centres are held, and so many follow any shape that a map can.
_MAX_CENTERS = 256
# Three coordinates need so many.
_LEAST_CENTERS = 4
# The centres only have to cover the data, and need not have converged.
_EPOCHS = 3
# Centres within this share of the usual distance lie in one layer, and are linked anyway.
_SHORT_LINK = 0.08
# The data's dimension is read from how the paths grow between these two quantiles.
_REACHES = 0.12, 0.5
# Noise raises a curve's dimension up to this.
_CURVE = 1.22
# Clusters in a row are no curve: bridges make up more than this share of their longest path.
_MOST_BRIDGED = 0.05
# A torus takes four coordinates, and its harmonics may come before those.
_N_COORDINATES = 10
# The search for a loop's plane can get stuck, so it starts from each of these pairs of them.
_PLANES = [0, 1], [1, 2], [0, 2]
# Each start has converged after so many steps.
_CIRCLE_STEPS = 15
# This keeps a centre in the very middle of a loop from a division by 0.
_TINY_RADIUS = 1e-12
# This keeps a length from being 0, which to SciPy is no link, and to a grid no side.
_TINY_LENGTH = 1e-9
# In the spanning tree a link costs this share of its length, so that any link beats any bridge.
_LINK_COST = 1e-6


class Unfolding:
    """Coordinates along the data, for some centres.

    Attributes
    ----------
    is_curve : bool
        Whether the data lie along one line or loop, without gaps.
    """

    def __init__(self, problem: Problem, seed: int) -> None:
        count = int(np.clip(problem.table.n_rows // _ROWS_PER_CENTER, _LEAST_CENTERS, _MAX_CENTERS))
        kmeans = replace(problem, neighborhood="gaussian")
        self._centers = fit(kmeans, count, radius=[0] * _EPOCHS, init="sample", seed=seed)
        self._links = _links(self._centers, problem)
        paths, bridged = _paths(self._centers, self._links, problem.threads)
        self._coordinates = _classical_scaling(paths)
        is_whole = bridged < _MOST_BRIDGED * paths.max()
        self.is_curve = bool(is_whole and _dimension(paths) < _CURVE)

    def _circle(self, coordinates: Floats) -> Floats:
        """Return the angles, from 0 to 1, in the plane in which the centres best form a loop."""
        basis = np.linalg.qr(coordinates[:, : len(_PLANES)])[0]
        planes = np.array([np.eye(len(_PLANES))[:, pair] for pair in _PLANES])

        # Turn each plane toward the points' own directions, which makes their radii more even.
        for _ in range(_CIRCLE_STEPS):
            points = basis @ planes
            radii = np.linalg.norm(points, axis=2, keepdims=True) + _TINY_RADIUS
            directions = points / radii
            left, _, right = np.linalg.svd(basis.T @ directions, full_matrices=False)
            planes = left @ right

        ends = directions[:, self._links]
        jumps = np.linalg.norm(np.diff(ends, axis=2), axis=3)
        best = points[np.argmin((jumps**2).mean(axis=(1, 2)))]
        return np.asarray(np.arctan2(best[:, 1], best[:, 0]) / (2 * np.pi) % 1)

    @cached_property
    def _loop(self) -> tuple[Floats, Floats]:
        """The main loop's angles, and the coordinates that are left beside it."""
        angles = self._circle(self._coordinates)
        circle = np.exp(2j * np.pi * angles)
        known = np.column_stack([np.ones(len(angles)), circle.real, circle.imag])
        rest = self._coordinates - known @ np.linalg.lstsq(known, self._coordinates)[0]
        vectors, sizes, _ = np.linalg.svd(rest, full_matrices=False)
        return angles, vectors * sizes

    def places(self, n_axes: int, topology: str) -> Floats:
        """Return each centre's place from 0 to 1 along some axes, in the order of a shape."""
        lines = self._coordinates if topology == "sheet" else self._loop[1]
        ranks = (lines.argsort(axis=0).argsort(axis=0) + 0.5) / len(lines)
        if topology == "sheet":
            return np.asarray(ranks[:, :n_axes])
        across = self._circle(lines) if topology == "torus" else ranks[:, 0]
        return np.column_stack([across, self._loop[0]])[:, -n_axes:]

    def proportions(self, n_axes: int, topology: str) -> Floats:
        """Return the data's extent along each of those axes, up to a common factor."""
        if topology == "sheet":
            return np.asarray(self._coordinates[:, :n_axes].std(axis=0) + _TINY_LENGTH)
        steps = np.diff(self.places(n_axes, topology)[self._links], axis=1)[:, 0]
        loops = slice(None) if topology == "torus" else slice(-1, None)
        steps[:, loops] -= np.round(steps[:, loops])  # the shorter way round
        # The longer the data are along an axis, the less of it one link covers.
        return np.asarray(1 / (np.abs(steps).mean(axis=0) + _TINY_LENGTH))

    def start(self, grid: Grid, radius: float) -> Map:
        """Give each unit the mean of the centres that are placed near it."""
        places = self.places(len(grid.shape), grid.topology) * grid.shape - 0.5
        cells = np.indices(grid.shape).reshape(len(grid.shape), -1).T
        gaps = np.abs(cells[:, None] - places)
        gaps = np.where(grid.wraps, np.minimum(gaps, grid.shape - gaps), gaps)
        squares = (gaps**2).sum(axis=2)
        squares -= squares.min(axis=1, keepdims=True)
        units_per_center = max(grid.n_units / len(places), 1)
        squared_spacing = units_per_center ** (2 / len(grid.shape))
        pull = np.exp(-squares / (2 * squared_spacing))
        codebook = np.einsum(
            "uc,cf->uf", pull / pull.sum(axis=1, keepdims=True), self._centers.codebook
        )
        return moved(self._centers, codebook, radius, grid=grid)


def _links(centers: Map, problem: Problem) -> Indices:
    """Return the pairs of centres that are the two nearest of some row."""
    rows = prototypes_of(centers).metric.rows(problem.table)
    pairs = searcher_of(centers, problem.threads).nearest(rows, 2, measure=False).units
    return np.unique(np.sort(pairs[pairs[:, 0] != NO_UNIT], axis=1), axis=0)


def _paths(centers: Map, links: Indices, threads: int) -> tuple[Floats, float]:
    """Return the shortest paths along the links, and the length of the bridges that join them."""
    from scipy.sparse import csgraph, csr_array

    count = centers.grid.n_units
    pairs = np.column_stack(np.triu_indices(count, 1))
    apart = prototypes_of(centers).metric.lengths(walks.edge_lengths(centers, threads, pairs))
    lengths = np.zeros((count, count))
    lengths[tuple(pairs.T)] = apart + _TINY_LENGTH * (apart.max() or 1)
    is_link = (lengths > 0) & (lengths < _SHORT_LINK * np.sqrt(np.mean(apart**2)))
    is_link[tuple(links.T)] = True

    # A spanning tree in which links cost next to nothing adds the shortest bridges between them.
    costs = np.where(is_link, lengths * _LINK_COST, lengths) / lengths.max()
    is_bridge = (csgraph.minimum_spanning_tree(csr_array(costs)).toarray() > 0) & ~is_link
    paths = csgraph.shortest_path(csr_array((is_link | is_bridge) * lengths), directed=False)
    return paths, float(lengths[is_bridge].sum())


def _dimension(paths: Floats) -> float:
    """Return the power of the reach with which the number of centres within it grows."""
    near, far = np.quantile(paths[np.triu_indices(len(paths), 1)], _REACHES)
    return float(np.log(_REACHES[1] / _REACHES[0]) / np.log(far / near)) if far > near else np.inf


def _classical_scaling(paths: Floats) -> Floats:
    squared = (paths / (paths.max() or 1)) ** 2
    squared -= squared.mean(axis=0)
    sizes, vectors = np.linalg.eigh(squared.mean(axis=1, keepdims=True) - squared)
    return np.asarray(vectors * np.sqrt(np.maximum(sizes, 0)))[:, ::-1][:, :_N_COORDINATES]
