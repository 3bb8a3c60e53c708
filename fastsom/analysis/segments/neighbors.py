"""Each row's nearest rows, and the links that they draw between nodes."""

import math
from typing import NamedTuple

import numpy as np

from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats, Indices

# More neighbours would reach out of a rare population.
_NEIGHBORS = 20
# A small table gets the root of its rows and so many more, or a handful would be a group by chance.
_FEWEST = 3
# A link that is not returned weighs this. Sparse rows then hang on, but tie no groups together.
_ONE_SIDED = 0.05


class Neighbors(NamedTuple):
    """For each row: itself, and then its nearest."""

    rows: Indices
    distances: Floats

    @staticmethod
    def of(points: Floats, threads: int) -> "Neighbors":
        """Search the rows among themselves."""
        n_rows = len(points)
        count = 1 + min(_NEIGHBORS, math.isqrt(n_rows) + _FEWEST, n_rows - 1)
        return Neighbors(*Map(points, n_rows).nearest(points, count, n_jobs=threads))

    def links(self, copies: Floats, nodes: Indices) -> Floats:
        """Link each row to its neighbours, and sum the links between the rows' nodes."""
        near = self.rows
        n_nodes = nodes.max() + 1
        is_mutual = (near[near] == np.arange(len(near))[:, None, None]).any(axis=2)
        strengths = np.where(is_mutual, 1, _ONE_SIDED) * np.minimum(copies[:, None], copies[near])
        pairs = nodes[:, None] * n_nodes + nodes[near]
        links = np.bincount(pairs.ravel(), strengths.ravel(), n_nodes**2).reshape(n_nodes, n_nodes)
        return np.asarray(links + links.T)
