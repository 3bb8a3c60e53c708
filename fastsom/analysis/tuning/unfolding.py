"""A start that follows the data's own shape, from the geodesic distances between k-means centres.

Centres are linked where they are the two nearest of some row. Classical scaling of the paths along
those links gives coordinates in which a rolled-up sheet lies flat, and a loop is a circle.
"""

from dataclasses import replace

import numpy as np

from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, moved, prototypes_of, searcher_of
from fastsom.quality import walks
from fastsom.runtime.arrays import NO_UNIT, Floats
from fastsom.runtime.lazy import lazy
from fastsom.training.batch import fit
from fastsom.training.problem import Problem

_ROWS_PER_CENTER, _MAX_CENTERS, _EPOCHS = 8, 256, 3
_N_COORDINATES, _N_HARMONICS, _CIRCLE_TRIES, _CIRCLE_STEPS = 10, 3, 8, 15
# A link with less than this share of the usual support may be a short cut between two layers.
# Centres within the second share of the usual distance are linked anyway.
_WEAK_LINK, _SHORT_LINK = 0.2, 0.08
_FLAT = 0.3
_REACHES, _CURVE, _FEW_CENTERS = (0.12, 0.5), (0.75, 1.22), 50


class Unfolding:
    """Coordinates along the data, for some centres."""

    def __init__(self, problem: Problem, seed: int) -> None:
        from scipy.sparse import csgraph, csr_array

        count = int(np.clip(problem.table.n_rows // _ROWS_PER_CENTER, 4, _MAX_CENTERS))
        threads = problem.threads
        som = fit(
            replace(problem, neighborhood="gaussian"),
            count,
            radius=[0] * _EPOCHS,
            init="sample",
            seed=seed,
        )
        rows = prototypes_of(som).metric.rows(problem.table)
        units = searcher_of(som, threads).nearest(rows, 2, measure=False).units
        units = np.sort(units[units[:, 0] != NO_UNIT], axis=1)
        codes, support = np.unique(units[:, 0] * count + units[:, 1], return_counts=True)
        links = np.column_stack(np.divmod(codes, count))

        pairs = np.column_stack(np.triu_indices(count, 1))
        lengths = np.zeros((count, count))
        apart = prototypes_of(som).metric.lengths(walks.edge_lengths(som, threads, pairs))
        lengths[tuple(pairs.T)] = apart + 1e-9 * (apart.max() or 1)
        strong = links[support >= _WEAK_LINK * np.median(support)]
        is_link = (lengths > 0) & (lengths < _SHORT_LINK * np.sqrt(np.mean(apart**2)))
        is_link[tuple(strong.T)] = True
        costs = np.where(is_link, lengths * 1e-6, lengths) / lengths.max()
        bridges = (csgraph.minimum_spanning_tree(csr_array(costs)).toarray() > 0) & ~is_link
        paths = csgraph.shortest_path(csr_array((is_link | bridges) * lengths), directed=False)

        # On a curve, the number of centres within reach grows in step with the reach.
        near, far = np.quantile(paths[tuple(pairs.T)], _REACHES)
        dimension = np.log(_REACHES[1] / _REACHES[0]) / np.log(max(far / near, 1.01))
        is_whole = lengths[bridges].sum() < 0.05 * paths.max()
        #: Whether the data lie along one line or loop, without gaps.
        self.is_curve = bool(
            is_whole and _CURVE[0] < dimension < _CURVE[1] and count > _FEW_CENTERS
        )

        squared = (paths / (paths.max() or 1)) ** 2
        squared -= squared.mean(axis=0)
        sizes, vectors = np.linalg.eigh(squared.mean(axis=1, keepdims=True) - squared)
        self._coordinates = (vectors * np.sqrt(np.maximum(sizes, 0)))[:, ::-1][:, :_N_COORDINATES]
        #: Whether two coordinates hold nearly all of the distances.
        self.is_flat = bool(sizes[-3] < _FLAT * sizes[-2])
        self._som = som
        self._links = strong

    def _circle(self, coordinates: Floats) -> Floats:
        """Return the angles, from 0 to 1, in the plane in which the centres best form a loop."""
        basis = np.linalg.qr(coordinates[:, :4])[0]
        rng = np.random.default_rng(0)
        n_axes = basis.shape[1]
        planes = rng.normal(size=(_CIRCLE_TRIES, n_axes, 2))
        planes[:3] = np.eye(n_axes)[:, [[0, 1], [1, 2], [0, 2]]].transpose(1, 0, 2)
        for _ in range(_CIRCLE_STEPS):
            points = basis @ planes
            radii = np.linalg.norm(points, axis=2, keepdims=True) + 1e-12
            left, _, right = np.linalg.svd(basis.T @ (points / radii), full_matrices=False)
            planes = left @ right
        steps = np.linalg.norm(np.diff((points / radii)[:, self._links], axis=2), axis=3)
        best = points[
            np.argmin(
                (steps**2).mean(axis=(1, 2))
                + 0.3 * radii.var(axis=(1, 2)) / radii.mean(axis=(1, 2)) ** 2
            )
        ]
        return np.asarray(np.arctan2(best[:, 1], best[:, 0]) / (2 * np.pi) % 1)

    @lazy
    def _loop(self) -> tuple[Floats, Floats]:
        """The main loop's angles, and the coordinates that are left beside it."""
        angles = self._circle(self._coordinates)
        waves = np.exp(2j * np.pi * np.outer(angles, np.arange(_N_HARMONICS + 1)))
        known = np.column_stack([waves.real, waves.imag[:, 1:]])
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
            return np.asarray(self._coordinates[:, :n_axes].std(axis=0) + 1e-9)
        steps = np.diff(self.places(n_axes, topology)[self._links], axis=1)[:, 0]
        steps = np.abs(steps - np.round(steps) * Grid((4,) * n_axes, topology=topology).wraps)
        return np.asarray(1 / (steps.mean(axis=0) + 1e-9))

    def start(self, grid: Grid, radius: float) -> Map:
        """Give each unit the mean of the centres that are placed near it."""
        places = self.places(len(grid.shape), grid.topology) * grid.shape - 0.5
        cells = np.indices(grid.shape).reshape(len(grid.shape), -1).T
        gaps = np.abs(cells[:, None] - places)
        gaps = np.where(grid.wraps, np.minimum(gaps, grid.shape - gaps), gaps)
        squares = (gaps**2).sum(axis=2)
        squares -= squares.min(axis=1, keepdims=True)
        pull = np.exp(-squares / (2 * max(grid.n_units / len(places), 1) ** (2 / len(grid.shape))))
        codebook = np.einsum(
            "uc,cf->uf", pull / pull.sum(axis=1, keepdims=True), self._som.codebook
        )
        return moved(self._som, codebook, radius, grid=grid)
