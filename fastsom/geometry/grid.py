"""`Grid`: where the units lie, and how far they are from each other."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.labels import by_label
from fastsom.geometry.graph import Graph, list_neighbors
from fastsom.kernels.paths import Neighbors
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.limits import require_memory

LATTICES = ("rect", "hex")
TOPOLOGIES = ("sheet", "cylinder", "torus")
# Far above any real map, so that a mistyped shape is refused before it takes all memory.
MAX_UNITS = 2**24
_MAX_AXES = 3
#: The square of the distance between the rows of a hexagonal lattice. It is exact in binary.
_HEX_ROW_PITCH_SQUARED = 0.75


@dataclass(frozen=True, init=False, repr=False)
class Grid:
    """The arrangement of a map's units, which are numbered in row-major order.

    Parameters
    ----------
    shape : tuple of int
        ``(length,)`` for a chain, ``(rows, columns)``, or ``(planes, rows, columns)``.
    lattice : {"rect", "hex"}
        A hexagonal lattice is 2-D, with its odd rows shifted by half a unit to the right.
    topology : {"sheet", "cylinder", "torus"}
        A cylinder joins the ends of the last axis, a torus those of every axis.

    Examples
    --------
    >>> grid = Grid((4, 4), lattice="hex")
    >>> grid.n_units, len(grid.edges)
    (16, 33)
    """

    shape: tuple[int, ...]
    lattice: str
    topology: str
    graph: Graph | None = field(default=None)

    def __init__(
        self, shape: int | Sequence[int], lattice: str = "rect", topology: str = "sheet"
    ) -> None:
        sides = tuple(shape) if isinstance(shape, tuple | list | np.ndarray) else (shape,)
        sides = tuple(checks.integer(side, "each side of a grid's shape", 1) for side in sides)
        lattice = checks.option(lattice, "lattice", LATTICES)
        topology = checks.option(topology, "topology", TOPOLOGIES)
        if not 1 <= len(sides) <= _MAX_AXES:
            raise ValueError(f"a grid's shape has 1, 2 or 3 sides, not {len(sides)}")
        if math.prod(sides) > MAX_UNITS:
            raise ValueError(
                f"a grid of shape {sides} is too large for memory: the limit is {MAX_UNITS:,} units"
            )
        if lattice == "hex" and len(sides) != 2:
            raise ValueError(f"a hex lattice needs a shape (rows, columns), not {sides}")
        if lattice == "hex" and topology == "torus" and sides[0] % 2:
            raise ValueError(f"a hex torus needs an even number of rows, not {sides[0]}")
        vars(self).update(shape=sides, lattice=lattice, topology=topology, graph=None)

    @classmethod
    def from_graph(cls, adjacency: Any, positions: ArrayLike | None = None) -> "Grid":
        """Make a grid from any network of units. Distance is the number of steps along it.

        Parameters
        ----------
        adjacency : array-like or SciPy sparse matrix of shape (n_units, n_units)
            Units i and j are neighbours if entry (i, j) or (j, i) is not zero.
        positions : array-like of shape (n_units, dimensions), optional
            Where to draw the units. They do not affect distances.

        Examples
        --------
        >>> Grid.from_graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).distances()[0]
        array([0., 1., 2.])
        """
        return cls.of(Graph.from_adjacency(adjacency, positions))

    @classmethod
    def of(cls, grid: "GridLike | Graph") -> "Grid":
        """Return a grid as it is, and make one from a shape or a checked graph."""
        if not isinstance(grid, Graph):
            return grid if isinstance(grid, Grid) else cls(grid)
        result = cls(grid.n_units)
        vars(result).update(lattice="graph", graph=grid)
        return result

    @property
    def n_units(self) -> int:
        """The number of units."""
        return math.prod(self.shape)

    @property
    def longest_side(self) -> int:
        """The most units along one axis, or along a shortest path of a graph."""
        return self.graph.diameter + 1 if self.graph else max(self.shape)

    @property
    def wraps(self) -> tuple[bool, ...]:
        """For each axis, whether its ends are joined."""
        others = (self.topology == "torus",) * (len(self.shape) - 1)
        return (*others, self.topology != "sheet")

    @cached_property
    def positions(self) -> Floats | None:
        """(n_units, dimensions) coordinates, x first. x runs along the shape's last axis."""
        if self.graph:
            return self.graph.positions
        positions = np.indices(self.shape, float).reshape(len(self.shape), -1)[::-1].T.copy()
        if self.lattice == "hex":
            positions[:, 0] += positions[:, 1] % 2 / 2
            positions[:, 1] *= math.sqrt(_HEX_ROW_PITCH_SQUARED)
        return frozen(positions)

    @cached_property
    def edges(self) -> Indices:
        """(n_edges, 2) pairs of neighbours, that is, of units at distance 1. Each is there once."""
        if self.graph:
            return self.graph.edges
        units = np.arange(self.n_units)
        cells = np.array(np.unravel_index(units, self.shape))
        codes = []
        for step in itertools.product((-1, 0, 1), repeat=len(self.shape)):
            if step > (0,) * len(step):
                moved = cells + np.array(step)[:, None]
                others = np.ravel_multi_index(tuple(moved), self.shape, mode="wrap")
                low = np.minimum(units, others)
                high = np.maximum(units, others)
                codes.append((low * self.n_units + high)[self.squared_distances(low, high) == 1])
        return frozen(np.column_stack(np.divmod(np.unique(np.concatenate(codes)), self.n_units)))

    @cached_property
    def neighbors(self) -> Neighbors:
        """The edges, listed by unit."""
        return list_neighbors(self.n_units, self.edges)

    def distances(self) -> Floats:
        """Return the (n_units, n_units) grid distances; inf between a graph's components."""
        require_memory(24 * self.n_units**2, f"the distances between {self.n_units:,} units")
        units = np.arange(self.n_units)
        return np.sqrt(self.squared_distances(units[:, None], units))

    def squared_distances(self, first: Indices, second: Indices) -> Floats:
        """Return the exact squared distances between two arrays of units, broadcast together."""
        if self.graph:
            return self.graph.distances(first, second) ** 2
        return self.squared_length(*self._moves(first, second))

    def steps(self, first: Indices, second: Indices) -> Floats:
        """Return the fewest steps from neighbour to neighbour between two arrays of units."""
        if self.graph:
            return self.graph.distances(first, second)
        lengths = self._lengths(*self._moves(first, second))
        if self.lattice == "hex":  # a step across rows also goes half a unit sideways
            return np.asarray(np.maximum(lengths[0], lengths[0] / 2 + lengths[1]))
        return np.asarray(sum(lengths), np.float64)

    def squared_length(self, moves: Sequence[Array], row: Array | int) -> Floats:
        """Return the squared length of a move along the first axes, from a unit in `row`."""
        squares = [length * length for length in self._lengths(moves, row)]
        if self.lattice == "hex" and squares:
            squares[0] = squares[0] * _HEX_ROW_PITCH_SQUARED
        return np.asarray(sum(squares), np.float64)

    def _moves(self, first: Indices, second: Indices) -> tuple[list[Array], Array]:
        origin = np.unravel_index(first, self.shape)
        target = np.unravel_index(second, self.shape)
        return [b - a for a, b in zip(origin, target, strict=True)], origin[0]

    def _lengths(self, moves: Sequence[Array], row: Array | int) -> list[Array]:
        """Measure a move along each axis, in rows or columns, and the shorter way round."""
        lengths = [np.abs(move) for move in moves]
        if self.lattice == "hex" and len(moves) > 1:
            lengths[1] = np.abs(moves[1] + (moves[0] & 1) * (0.5 - (row & 1)))
        return [
            np.minimum(length, side - length) if wraps else length
            for length, side, wraps in zip(lengths, self.shape, self.wraps, strict=False)
        ]

    def reshape(self, values: ArrayLike) -> Array:
        """Lay per-unit values, of shape (n_units, ...), out as (*shape, ...)."""
        array: Array = np.asanyarray(by_label(values, None, "values", "unit"))
        if array.shape[:1] != (self.n_units,):
            raise ValueError(f"need one value per unit, {self.n_units} in all, not {array.shape}")
        return array.reshape(self.shape + array.shape[1:])

    def __repr__(self) -> str:
        if self.graph:
            return f"Grid(graph of {self.n_units} units and {len(self.edges)} edges)"
        return f"Grid({self.shape}, lattice={self.lattice!r}, topology={self.topology!r})"


type GridLike = Grid | Sequence[int] | int
