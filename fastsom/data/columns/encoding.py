"""`Columns`: the way from a table's columns to a map's features, and back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from fastsom.data.columns.column import Column
from fastsom.data.intake import from_slices
from fastsom.data.labels import Names, is_numbered, order_of, respelled
from fastsom.data.table import Table
from fastsom.kernels import encode
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.lazy import lazy

# An empty column is an error if chance would empty it less often than this, at the share of gaps in
# training or else at the second.
_UNLIKELY, _USUAL_GAP_SHARE = 1e-3, 0.2
_LISTED = 60


class Columns(Mapping[str, Column]):
    """The role and transform of each column of a table, by name. Print it to see them."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self._columns = {column.name: column for column in columns}
        #: The columns that give features, and those that are carried to the results.
        self.used = tuple(column for column in self.values() if column.features)
        self.carried = tuple(c for c in self.values() if c.role in ("identifier", "date"))
        if not self.used:
            raise ValueError(f"there is no numeric column or category to train on:\n{self}")

    def __getitem__(self, name: str) -> Column:
        return self._columns[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        rows = [(c.name, c.role, c.transform, c.reason) for c in list(self.values())[:_LISTED]]
        rows.insert(0, ("column", "role", "transform", "why"))
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + [f"and {len(self) - _LISTED:,} more"] * (len(self) > _LISTED))

    @lazy
    def feature_names(self) -> Names:
        """A name for each feature."""
        return tuple(name for column in self.used for name in column.features)

    @lazy
    def sources(self) -> Indices:
        """For each feature, the place of its column among the `used`."""
        return np.repeat(np.arange(len(self.used)), [len(column.features) for column in self.used])

    @property
    def weights(self) -> Floats:
        """The weight of each feature."""
        return np.array([column.weight for column in self.used])[self.sources]

    @lazy
    def _recipe(self) -> tuple[Floats, Indices]:
        recipe = np.array([
            (place if c.levels else -1, c.knee, *(c.fences or (-np.inf, np.inf, 1)))
            for c in self.used
            for place in range(len(c.features))
        ], float).T.copy()  # fmt: skip
        curved = (
            (recipe[encode.LEVEL] >= 0) | (recipe[encode.KNEE] > 0) | (recipe[encode.HIGH] < np.inf)
        )
        return frozen(recipe), frozen(np.flatnonzero(curved))

    def positions(self, table: Table) -> list[int]:
        """Find the used columns in a table: by name, or else among all or the used, by position."""
        used = tuple(column.name for column in self.used)
        have = respelled(table.names or (), used)
        if set(used) <= set(have):
            if len(set(have)) < len(have) and any(have.count(name) > 1 for name in used):
                raise ValueError(
                    "the columns of X cannot be matched to the map's: a name is repeated"
                )
            places = {name: place for place, name in enumerate(have)}
            return [places[name] for name in used]
        if not is_numbered(have):
            known = tuple(name for name in have if name in set(used)) or have
            wanted = tuple(self) if is_numbered(tuple(self)) else used
            order_of(known, wanted, "the columns of X", "the map's")
        if table.n_features == len(self):
            return [place for place, column in enumerate(self.values()) if column.features]
        if table.n_features != len(used):
            raise ValueError(f"X has {table.n_features} features, but the map has {len(used)}")
        return list(range(len(used)))

    def encode(self, table: Table, *, is_part: bool = False) -> Table:
        """Return the table's features. Where it can, this copies nothing until rows are read."""
        if table.columns is self or table.columns == self:
            return table
        if table.is_mapped and any(column.levels for column in self.used):
            table = replace(from_slices(table.values), weights=table.weights)
        return table.apply(partial(self._encoded, is_whole=table.is_resident and not is_part))

    def _encoded(self, piece: Table, *, is_whole: bool) -> Table:
        positions, (recipe, curved) = self.positions(piece), self._recipe
        if piece.is_sparse:
            return self._encoded_sparse(piece, positions)
        values = None if any(column.levels for column in self.used) else piece.matrix()
        if values is None:
            values = np.empty((piece.n_rows, len(positions)), order="F")
            for i, (column, position) in enumerate(zip(self.used, positions, strict=True)):
                cells = piece.cells(position)
                values[:, i] = column.numbers(cells)
                _require_some(column, cells.is_missing if is_whole else np.empty(0, bool))
            positions = list(range(len(positions)))
        elif is_whole:
            for i in np.flatnonzero(np.isnan(values[0, positions])).tolist():
                _require_some(self.used[i], np.isnan(values[:, positions[i]]))
        order = np.array(positions)[self.sources]
        return replace(
            piece.with_values(values, self.feature_names),
            order=None if np.array_equal(order, np.arange(values.shape[1])) else order,
            scalings=(partial(_encode, recipe, curved),) * bool(len(curved)),
            columns=self,
        )

    def _encoded_sparse(self, piece: Table, positions: list[int]) -> Table:
        if len(self._recipe[1]):
            return self._encoded(
                piece.with_values(piece.values.toarray(), piece.names), is_whole=False
            )
        is_all = positions == list(range(piece.n_features))
        values = piece.values if is_all else piece.values[:, positions].sorted_indices()
        return replace(piece, values=values, names=self.feature_names, columns=self)

    def restored(self, points: Floats) -> Floats:
        """Bring features back to the user's units. Those of a category stay the levels' shares."""
        restored = np.array(points, float)
        for feature in self._recipe[1]:
            restored[:, feature] = self.used[self.sources[feature]].restored(restored[:, feature])
        return restored

    def decoded(self, points: Floats) -> list[Array]:
        """Turn features into the values of each used column."""
        parts = np.split(points, np.flatnonzero(np.diff(self.sources)) + 1, axis=1)
        return [column.decoded(part) for column, part in zip(self.used, parts, strict=True)]


def _encode(recipe: Floats, curved: Indices, rows: Array, out: Floats) -> None:
    encode.encode_rows(rows, frozen(recipe), frozen(curved), out)


def _require_some(column: Column, is_missing: Array) -> None:
    if max(column.gap_share, _USUAL_GAP_SHARE) ** len(is_missing) < _UNLIKELY and is_missing.all():
        raise ValueError(
            f"column {column.name!r} of X is wholly empty, though the map was trained on it; "
            "check how the table was read or joined"
        )
