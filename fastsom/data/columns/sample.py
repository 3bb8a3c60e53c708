"""The cells from which roles and scales are inferred.

They are those of an even sample of the rows. A sample cannot show that a column never changes, or
never repeats. One that seems so is looked at in all rows, and what speaks against that is added.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.cells import Cells, cells_of_array
from fastsom.data.rows import added
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Source
from fastsom.runtime.arrays import Indices

# So many values are sorted in a twentieth of a second.
_SAMPLE_VALUES = 2**22
# However wide the table, the ends of a column need so many rows.
_MIN_ROWS = 500
# More than so many no longer move them.
_MAX_ROWS = 20_000
# Of the texts that a sample missed, so many tell levels from notes.
_RARE_TEXTS = 100

type _Look = Callable[[Cells], Cells]


class Sample:
    """Some rows of a table.

    Attributes
    ----------
    step : float
        How many of the table's rows each stands for.
    n_drawn : int
        How many there are, with the repeats of heavy ones.
    """

    def __init__(self, source: Source) -> None:
        count = min(max(_SAMPLE_VALUES // source.n_columns, _MIN_ROWS), _MAX_ROWS)
        sampler = RowSampler(source)
        rows, self._repeats = np.unique(sampler.draw(count), return_inverse=True)
        self._rows = source.subset(rows)
        self.step = max(sampler.n_positive / len(rows), 1)
        self.n_drawn = len(self._repeats)
        self.is_sparse = self._rows.is_sparse
        self._rare: dict[int, Cells] = {}
        if self.step > 1:
            self._rare = self._rare_cells(source)

    def _rare_cells(self, source: Source) -> dict[int, Cells]:
        looks: dict[int, _Look] = {}
        for position, cells in enumerate(self._rows.each_cells(range(source.n_columns))):
            if _is_steady(cells):
                looks[position] = _few_of
            elif not self.is_sparse and _are_distinct_wholes(cells):
                looks[position] = _a_repeat_of
        if not looks:
            return {}
        found = source.fold(partial(_looked_at, looks), 1, added)
        return {position: _joined(parts) for position, parts in zip(looks, found, strict=True)}

    def columns(self, positions: Sequence[int]) -> Iterator["Sampled"]:
        """Read some columns."""
        for position, cells in zip(positions, self._rows.each_cells(positions), strict=True):
            rare = self._rare.get(position)
            if rare is not None and len(rare.values):
                added_rows = len(cells.values) + np.arange(len(rare.values))
                yield Sampled(_joined([cells, rare]), np.append(self._repeats, added_rows))
            else:
                yield Sampled(cells, self._repeats)


class Sampled(NamedTuple):
    """A column's `cells`, one for each row, and their places when each counts as its weight."""

    cells: Cells
    repeats: Indices


def _is_steady(cells: Cells) -> bool:
    filled = cells.values[~cells.is_missing]
    return not cells.order and bool((filled == filled[:1]).all())


def _are_distinct_wholes(cells: Cells) -> bool:
    values = cells.values[~cells.is_missing]
    are_whole = cells.kind == "number" and (values == np.floor(values)).all()
    return bool(are_whole) and len(np.unique(values)) == len(values)


def _looked_at(looks: dict[int, _Look], piece: Source, _: int) -> list[list[Cells]]:
    """Return what each look finds in its column."""
    positions = list(looks)
    if piece.weights is not None:
        piece = piece.subset(np.flatnonzero(piece.weights))
    if not piece.n_rows:
        return [[] for _ in positions]
    if piece.is_sparse:
        by_column = piece.values.tocsc()[:, positions]
        ends = np.column_stack([by_column.nanmin(0).toarray(), by_column.nanmax(0).toarray()])
        return [[Cells("number", each)] for each in ends]
    columns = piece.each_cells(positions)
    return [[look(cells)] for look, cells in zip(looks.values(), columns, strict=True)]


def _a_repeat_of(cells: Cells) -> Cells:
    """Return a number twice if it repeats, and else nothing."""
    ordered = np.empty(0) if cells.is_coded else np.sort(cells.values)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return Cells("number", np.repeat(repeated[:1], 2))


def _few_of(cells: Cells) -> Cells:
    """Return some of a column's texts, or else its least and its greatest number."""
    if cells.is_coded:
        codes = np.unique(cells.values[~cells.is_missing])[:_RARE_TEXTS]
        return Cells(cells.kind, np.arange(len(codes)), cells.levels[codes])
    return Cells(cells.kind, np.array([np.fmin.reduce(cells.values), np.fmax.reduce(cells.values)]))


def _joined(parts: list[Cells]) -> Cells:
    """Put cells end to end. A part that is all gaps says nothing of their kind."""
    telling = [part for part in parts if not part.is_missing.all()] or parts
    if not any(part.is_coded for part in telling):
        values = [np.full(len(p.values), np.nan) if p.is_coded else p.values for p in parts]
        return Cells(telling[0].kind, np.concatenate(values))
    return cells_of_array(np.concatenate([_objects(part) for part in parts]))


def _objects(cells: Cells) -> Any:
    if not cells.is_coded:
        return cells.values.astype(object)
    return np.append(np.array([None]), cells.levels)[cells.values + 1]
