"""A network of units without a lattice (the paper's footnote 1), and its path lengths."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.labels import as_names, by_label, index_of
from fastsom.kernels.paths import Neighbors
from fastsom.runtime.arrays import Array, Floats, Indices, frozen, spread_indices

#: Path lengths take two bytes for each pair of units.
MAX_GRAPH_UNITS = 30_000
# SciPy gives paths in float64, so only so many rows of them are held at once.
_SOURCES_AT_ONCE = 256
# The paths to so many units fix a layout in the plane.
_LANDMARKS = 100


def list_neighbors(n_units: int, edges: Indices) -> Neighbors:
    """List edges by unit."""
    ends = np.concatenate([edges, edges[:, ::-1]])
    order = np.argsort(ends[:, 0], kind="stable")
    starts = np.searchsorted(ends[order, 0], np.arange(n_units + 1))
    numbers = np.tile(np.arange(len(edges)), 2)[order]
    return Neighbors(frozen(starts), frozen(ends[order, 1]), frozen(numbers))


@dataclass(frozen=True, eq=False)
class Graph:
    """Checked, sorted edges between `n_units` units."""

    n_units: int
    edges: Indices
    positions: Floats | None

    @classmethod
    def from_adjacency(cls, adjacency: Any, positions: ArrayLike | None) -> "Graph":
        """Read the edges from a dense or sparse matrix."""
        from scipy import sparse

        if index_of(adjacency) is not None and hasattr(adjacency, "columns"):
            units = as_names(adjacency.index)
            adjacency = by_label(adjacency.T, units, "the columns of adjacency", "row").T
            positions = by_label(positions, units, "positions", "unit")
        if not sparse.issparse(adjacency):
            adjacency = checks.real_array(adjacency, "adjacency")
        shape = adjacency.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"adjacency must be a square matrix, not of shape {shape}")
        entries = sparse.coo_array(adjacency)
        if (checks.finite_array(entries.data, "adjacency") < 0).any():
            raise ValueError("adjacency has a negative entry; use 1 for neighbours and 0 otherwise")
        return cls.from_edges(shape[0], np.column_stack(entries.nonzero()), positions)

    @classmethod
    def from_edges(cls, n_units: int, edges: Array, positions: ArrayLike | None) -> "Graph":
        """Check the edges, and drop loops and repeats."""
        n_units = checks.integer(n_units, "the number of units in a graph", 1, MAX_GRAPH_UNITS)
        pairs = edges.dtype.kind in "iu" and edges.shape[1:] == (2,)
        if not pairs or not ((edges >= 0) & (edges < n_units)).all():
            raise ValueError(f"edges must be pairs of units from 0 to {n_units - 1}")
        edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]).astype(np.intp), axis=0)
        points = None if positions is None else checks.finite_array(positions, "positions")
        if points is not None and (points.shape[:-1] != (n_units,) or not points.size):
            raise ValueError(
                f"positions must have shape ({n_units}, dimensions), not {points.shape}"
            )
        return cls(n_units, frozen(edges), points)

    @cached_property
    def steps(self) -> Array:
        """(n_units, n_units) path lengths, with `n_units` where there is no path."""
        from scipy.sparse import csgraph, csr_array

        count = self.n_units
        ends = tuple(self.edges.T.astype(np.int32))
        links = csr_array((np.ones(len(self.edges)), ends), shape=(count, count))
        steps = np.empty((count, count), np.uint16)
        for start in range(0, count, _SOURCES_AT_ONCE):
            sources = np.arange(start, min(start + _SOURCES_AT_ONCE, count))
            lengths = csgraph.dijkstra(links, directed=False, indices=sources, unweighted=True)
            steps[sources] = np.minimum(lengths, count)
        return frozen(steps)

    @cached_property
    def diameter(self) -> int:
        """The length of the longest shortest path."""
        return max(int(row.max(where=row < self.n_units, initial=0)) for row in self.steps)

    @cached_property
    def layout(self) -> Floats:
        """Points in [-1, 1]², by classical scaling of the path lengths to some landmarks."""
        landmarks = spread_indices(self.n_units, _LANDMARKS)
        squared = np.minimum(self.steps[:, landmarks], self.diameter + 1).astype(np.float64) ** 2
        squared -= squared.mean(axis=0)
        squared -= squared.mean(axis=1, keepdims=True)
        vectors, sizes, _ = np.linalg.svd(squared, full_matrices=False)
        points = vectors[:, :2] * (sizes[:2] > 1e-9 * sizes[0])
        extent = np.abs(points).max(axis=0)
        return frozen(points / np.where(extent > 0, extent, 1))

    def distances(self, first: Indices, second: Indices) -> Floats:
        """Return the path lengths between two arrays of units; inf where there is no path."""
        steps = self.steps[first, second]
        return np.where(steps < self.n_units, steps, np.inf)

    def _key(self) -> tuple[object, ...]:
        positions = None if self.positions is None else self.positions.tobytes()
        return self.n_units, self.edges.tobytes(), positions

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph.from_edges, (self.n_units, self.edges, self.positions)
