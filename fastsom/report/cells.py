"""Pool the units into *cells* of at least five rows, which are all that a page without rows holds.

Three rules keep a smaller cell from following by subtraction. A cell lies within one segment. A
column with gaps joins whole cells further, until each has five values of it. And every figure for a
segment or for all rows is added up from those cells, never from the rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastsom.analysis.tally import Tally
from fastsom.model.map import Map, encoding_of
from fastsom.quality import walks
from fastsom.runtime.arrays import Floats, Indices, summed

#: The usual threshold of statistical offices for a table's cells.
FEWEST_ROWS = 5


class Moments(NamedTuple):
    """Per unit and feature: the weight of its values, their mean, and their squared deviations."""

    weights: Floats
    means: Floats
    scatter: Floats


class _Pooling(NamedTuple):
    """Per unit and column: the unit's cell, and the portion of that cell's sums that it shows."""

    cells: Indices
    portions: Floats


class Cells:
    """The cells of a map, for some rows. With `fewest` at 0, each unit is a cell of its own.

    Attributes
    ----------
    segments : ndarray of shape (n_units,)
        The segment with which each unit is counted: its own, unless that has too few rows.
    labels : ndarray of shape (n_units,)
        Each unit's cell.
    tally : Tally
        Each unit has the means of its cell, and an even share of its rows.
    hides_rows : bool
        Whether any unit has some rows, or some values of one of the map's columns, but too few.
    hides_level : ndarray of shape (n_columns,)
        Whether a column has unnamed levels whose rows are too few even together. They count as
        gaps, since what the other levels' shares leave would show where they are.
    is_small : ndarray of shape (n_units,)
        Whether a unit has some rows, but too few.
    """

    def __init__(
        self, som: Map, segments: Indices, tally: Tally, fewest: int, threads: int
    ) -> None:
        if tally.rows.sum() < fewest:
            raise ValueError(
                f"X has only {tally.rows.sum():.0f} rows that count, and a report would give them "
                f"away; it needs at least {fewest}, or rows=True"
            )
        self._fewest = fewest
        edges = som.grid.edges[np.argsort(walks.edge_lengths(som, threads), kind="stable")]
        self.segments = _hosts(segments, tally.rows, edges, fewest)
        self._links = _links(edges, self.segments)
        self.labels = _joined(np.arange(len(segments)), tally.rows, self._links, fewest)
        self._portions = 1 / np.bincount(self.labels)[self.labels]

        self.is_small = (tally.rows > 0) & (tally.rows < fewest)

        holders = tally.holders.sum(axis=0)
        is_rare = tally.is_level & (holders < fewest)
        rare_rows = np.bincount(tally.sources, holders * is_rare)
        self.hides_level = (rare_rows > 0) & (rare_rows < fewest)
        tally = tally.as_gaps(is_rare & self.hides_level[tally.sources])

        # All levels of a category are observed in the same rows.
        observed = tally.observed[:, tally.firsts]
        in_cells = summed(observed, self.labels)
        self._has_few = np.asarray(((in_cells > 0) & (in_cells < fewest)).any(axis=0))
        self._with_gaps = self._for_columns(observed[:, self._has_few], tally.rows)
        is_hidden = ((observed > 0) & (observed < fewest)).any(axis=0) | self.hides_level
        self.hides_rows = bool(is_hidden[: len(encoding_of(som).column_labels)].any())
        self.tally = self._pooled(tally).without(is_rare) if fewest else tally

    def around(self, units: Sequence[int]) -> list[int]:
        """Return all units that share a cell with some units."""
        return np.flatnonzero(np.isin(self.labels, self.labels[list(units)])).tolist()

    def evenly(self, per_unit: Floats) -> Floats:
        """Give each unit an even share of its cell's sum."""
        return np.asarray(summed(per_unit, self.labels)[self.labels] * self._portions)

    def spread(self, per_unit: Floats, sources: Indices) -> Floats:
        """Give each unit its portion of its cell's sums. `sources` says which column each is of."""
        spread: Floats = summed(per_unit, self.labels)[self.labels] * self._portions[:, None]
        has_few = self._has_few[sources]
        places = self._has_few.cumsum()[sources[has_few]] - 1
        sums = _cell_sums(per_unit[:, has_few], self._with_gaps.cells[:, places])
        spread[:, has_few] = sums * self._with_gaps.portions[:, places]
        return spread

    def merged(self, moments: Moments, sources: Indices) -> Moments:
        """Give each unit its cell's means, and its portion of that cell's weights and scatter."""
        weights = self.spread(moments.weights, sources)
        sums = self.spread(np.nan_to_num(moments.means) * moments.weights, sources)
        means = sums / np.where(weights > 0, weights, np.nan)
        between = np.nan_to_num(moments.means - means) ** 2 * moments.weights
        return Moments(weights, means, self.spread(moments.scatter + between, sources))

    def _for_columns(self, observed: Floats, rows: Floats) -> _Pooling:
        """Join cells until each has enough values. A segment that has too few shows none."""
        in_cells = summed(observed, self.labels)
        n_cells, n_columns = in_cells.shape
        # Each column gets a copy of the cells and their links, so that one call joins them all.
        firsts = n_cells * np.arange(n_columns)
        links = self.labels[self._links]
        links = links[np.sort(np.unique(links, axis=0, return_index=True)[1])]
        copies = (firsts[:, None, None] + links).reshape(-1, 2)
        joined = _joined(np.arange(in_cells.size), in_cells.T.ravel(), copies, self._fewest)
        cells = (joined.reshape(n_columns, n_cells).T - joined[firsts])[self.labels]

        has_enough = _cell_sums(observed, cells) >= self._fewest
        has_any = in_cells[self.labels] > 0
        sizes = self.evenly(rows)[:, None] * (has_enough & has_any)
        totals = _cell_sums(sizes, cells)
        return _Pooling(cells, sizes / np.where(totals > 0, totals, 1))

    def _pooled(self, tally: Tally) -> Tally:
        own = Moments(tally.weights, tally.means, tally.scatter)
        weights, means, scatter = self.merged(own, tally.sources)
        return replace(
            tally,
            rows=self.evenly(tally.rows),
            hits=self.evenly(tally.hits),
            observed=self.spread(tally.observed, tally.sources),
            weights=weights,
            means=means,
            scatter=scatter,
        )


def _cell_sums(values: Floats, cells: Indices) -> Floats:
    """Give each unit the sum over its cell, where each column has cells of its own."""
    n_units, n_columns = cells.shape
    distinct = cells + n_units * np.arange(n_columns)
    return np.asarray(np.bincount(distinct.ravel(), values.ravel())[distinct])


def _joined(cells: Indices, counts: Floats, links: Indices, fewest: int) -> Indices:
    """Join each cell of too few to another by its first link, until none is left that has one."""
    from scipy.sparse import coo_array, csgraph

    while True:
        is_small = np.bincount(cells, counts) < fewest
        pairs = cells[links]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        ends, firsts = np.unique(pairs, return_index=True)
        chosen = pairs[firsts[is_small[ends]] // 2]
        if not len(chosen):
            return cells
        graph = coo_array((np.ones(len(chosen)), tuple(chosen.T)), shape=(len(is_small),) * 2)
        merged: Indices = csgraph.connected_components(graph, directed=False)[1].astype(np.intp)
        cells = merged[cells]


def _links(edges: Indices, segments: Indices) -> Indices:
    """List the edges within segments, and then links that tie each segment's patches together."""
    order = np.argsort(segments, kind="stable")
    links = np.vstack([edges, np.column_stack([order[:-1], order[1:]])])
    return np.asarray(links[segments[links[:, 0]] == segments[links[:, 1]]])


def _hosts(segments: Indices, rows: Floats, edges: Indices, fewest: int) -> Indices:
    """Join segments of too few rows to others. Each group goes by the number of its largest."""
    groups = _joined(segments, rows, _links(edges, np.zeros_like(segments)), fewest)
    sizes = np.bincount(segments, rows)[segments]
    largest_first = np.argsort(-sizes, kind="stable")
    firsts = np.unique(groups[largest_first], return_index=True)[1]
    return np.asarray(segments[largest_first[firsts]][groups])
