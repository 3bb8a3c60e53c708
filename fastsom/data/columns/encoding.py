"""`Encoding`: the way from what the user gave to a map's features."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.columns.column import ORDERED, OTHER, Column, unfenced
from fastsom.data.columns.columns import Columns
from fastsom.data.coordinates import AnyAxis
from fastsom.data.frames import FrameSource
from fastsom.data.intake import as_source, streamed
from fastsom.data.labels import (
    Levels,
    Names,
    is_numbered,
    numbered,
    order_of,
    require_levels,
    respelled,
)
from fastsom.data.source import Data, Source
from fastsom.data.sparse import SparseSource
from fastsom.data.table import Table, table_of
from fastsom.kernels import encode
from fastsom.runtime.arrays import Array, Floats, Indices, frozen
from fastsom.runtime.warn import warn

# A warning stays short enough to read.
_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Encoding:
    """Every map has one. Without `roles`, each column is one feature, and stays as it is."""

    n_features: int
    feature_names: Names | None
    axes: tuple[AnyAxis, ...] | None = None  #: of an xarray
    roles: Columns | None = None  #: what the user sees as ``som.columns``
    levels: Levels = ()  #: of the columns' labels

    @staticmethod
    def of(roles: Columns, axes: tuple[AnyAxis, ...] | None = None) -> "Encoding":
        """Return the encoding that gives columns their roles."""
        return Encoding(len(roles.feature_names), roles.feature_names, axes, roles)

    @cached_property
    def columns(self) -> Columns:
        """The roles, or else a plain number for each feature."""
        names = self.feature_names or numbered(self.n_features)
        return self.roles or Columns(Column(name, "number", "") for name in names)

    # From the user's data to features.

    def source(self, X: Data, sample_weight: Any = None) -> Source:
        """Check the shape of some data. An xarray is flattened as the map's own was."""
        source = as_source(X, sample_weight, axes=self.axes)
        if self.levels:
            require_levels(source.origin.column_levels, self.levels, "X's columns", "the map's")
        return source

    def table(self, X: Data, sample_weight: Any = None) -> Table:
        """Return the features of some data. Where it can, this copies nothing until a read."""
        source = self.source(X, sample_weight)
        if self.roles is None:
            return self.without_weight_column(source).converted(self._as_it_is)
        if self._has_levels:
            source = streamed(source)
        return source.converted(partial(self._by_roles, is_whole=source.is_resident))

    def without_weight_column(self, source: Source) -> Source:
        """Drop the column that weighs the rows, which only roles would pass over."""
        name = source.weight_column
        if self.roles or name is None or name in (self.feature_names or ()):
            return source
        return source.selected([each for each in source.names or () if each != name])

    def of_piece(self, piece: Source) -> Table:
        """Return the features of a part of the data, which may have no rows or an empty column."""
        if self.roles is None:
            return self._as_it_is(piece)
        return self._by_roles(piece, is_whole=False)

    def own_columns(self, source: Source) -> Source:
        """Drop a frame's other columns, which only an encoding with roles would pass over."""
        names = self.feature_names or ()
        is_frame = isinstance(source, FrameSource) or source.origin.is_lazy_frame
        if self.roles is None and is_frame and names and set(names) < set(source.names or ()):
            return source.selected(names)
        return source

    def untransformed(self) -> "Encoding":
        """Return the encoding that leaves numbers in the user's units, and counts all levels."""
        if self.roles is None:
            return self
        return Encoding.of(Columns(map(_as_counted, self.roles.values())))

    def positions(self, source: Source) -> list[int]:
        """Find the used columns: by name, or else by position among all or among the used."""
        columns = self.columns
        used = tuple(column.name for column in columns.used)
        have = respelled(source.names or (), used)
        if set(used) <= set(have):
            if len(set(have)) < len(have) and any(have.count(name) > 1 for name in used):
                raise ValueError(
                    "the columns of X cannot be matched to the map's: a name is repeated"
                )
            places = {name: place for place, name in enumerate(have)}
            return [places[name] for name in used]
        if not is_numbered(have):
            known = tuple(name for name in have if name in set(used)) or have
            wanted = tuple(columns) if is_numbered(tuple(columns)) else used
            order_of(known, wanted, "the columns of X", "the map's")
        if source.n_columns == len(columns):
            return [place for place, column in enumerate(columns.values()) if column.features]
        if source.n_columns != len(used):
            raise ValueError(f"X has {source.n_columns} features, but the map has {len(used)}")
        return list(range(len(used)))

    def carried(self, source: Source) -> dict[str, int]:
        """Find the identifiers and dates in a source, by name."""
        if self.roles is None:
            return {}
        names = source.names or ()
        if not names and source.n_columns == len(self.roles):
            names = tuple(self.roles)
        return {c.name: names.index(c.name) for c in self.roles.carried if c.name in names}

    @cached_property
    def _has_levels(self) -> bool:
        return any(column.levels for column in self.columns.used)

    def order_in(self, source: Source) -> Indices | None:
        """Find the features among columns without roles. None says that they are in order."""
        order = order_of(source.names, self.feature_names, "the columns of X", "the map's features")
        if source.n_columns != self.n_features:
            raise ValueError(
                f"X has {source.n_columns} features, but the map has {self.n_features}"
            )
        return order

    def _as_it_is(self, piece: Source) -> Table:
        order = self.order_in(piece)
        return (
            piece.table() if order is None else piece.table().reordered(order, self.feature_names)
        )

    def _by_roles(self, piece: Source, *, is_whole: bool) -> Table:
        positions = self.positions(piece)
        recipe, curved = self._recipe
        if isinstance(piece, SparseSource) and not self._has_levels:
            used = piece if positions == list(range(piece.n_columns)) else piece.at(positions)
            if len(curved):
                used = used.transformed(partial(_transform_entries, recipe))
            return used.named(self.feature_names).table()
        if piece.is_sparse:
            piece = Source(piece.values.toarray(), None, piece.weights, piece.first_row)
            is_whole = False
        values = None if self._has_levels else piece.matrix()
        if values is None:
            values = self._numbers(piece, positions)
            positions = list(range(len(positions)))
        if is_whole:
            self._warn_of_empty(values, positions)
        order = np.array(positions)[self.columns.sources]
        return replace(
            table_of(piece, values, self.feature_names),
            order=None if np.array_equal(order, np.arange(values.shape[1])) else order,
            scalings=(partial(_transform, recipe, curved),) if len(curved) else (),
        )

    def _numbers(self, piece: Source, positions: list[int]) -> Floats:
        """Read each used column as numbers, or as the places of its levels."""
        values = np.empty((piece.n_rows, len(positions)), order="F")
        for i, cells in enumerate(piece.each_cells(positions)):
            values[:, i] = self.columns.used[i].numbers(cells)
        return values

    def _warn_of_empty(self, values: Array, positions: list[int]) -> None:
        used = self.columns.used
        names = [
            repr(used[i].name)
            for i in np.flatnonzero(np.isnan(values[0, positions])).tolist()
            if used[i].gap_share < 1 and np.isnan(values[:, positions[i]]).all()
        ]
        if names:
            more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            which = ", ".join(names[:_MOST_NAMED]) + more
            message = f"column {which} of X is wholly empty, and so counts as gaps"
            warn(message)

    @cached_property
    def _recipe(self) -> tuple[Floats, Indices]:
        """What the kernel does to each feature, and the features to which it does anything."""
        steps = [step for column in self.columns.used for step in _steps_of(column)]
        recipe = np.array(steps, float).T.copy()
        is_curved = self.is_level | (recipe[encode.KNEE] > 0) | (recipe[encode.HIGH] < np.inf)
        return frozen(recipe), frozen(np.flatnonzero(is_curved))

    # From features back to the user's terms.

    @cached_property
    def is_level(self) -> Array:
        """For each feature, whether it is a level of a category."""
        return np.array([column.role == "category" for column in self.columns.used])[
            self.columns.sources
        ]

    @cached_property
    def has_fences(self) -> bool:
        """Whether wild values of any column are drawn in."""
        return self.roles is not None and any(column.fences for column in self.roles.used)

    def is_beyond_fences(self, features: Array) -> Array:
        """Tell which values have been drawn in."""
        recipe = self._recipe[0]
        return np.asarray((features < recipe[encode.LOW]) | (features > recipe[encode.HIGH]))

    def drawn_in(self, features: Array) -> Floats:
        """Return by how much each value has been drawn in."""
        low, high, softness = self._recipe[0][[encode.LOW, encode.HIGH, encode.SOFTNESS]]
        return unfenced(features, low, high, softness) - features

    def per_column(self, per_feature: Array, combine: np.ufunc = np.add) -> Array:
        """Sum the last axis over the features of each column, or `combine` it otherwise."""
        if self.roles is None:
            return per_feature
        firsts = np.flatnonzero(np.diff(self.columns.sources, prepend=-1))
        return combine.reduceat(per_feature, firsts, -1)

    @cached_property
    def column_labels(self) -> list[str]:
        """The name of each used column, or else its number in words."""
        if self.roles is None:
            names = self.feature_names or numbered(self.n_features)
            return [f"feature {name}" for name in names] if is_numbered(names) else list(names)
        prefix = "feature " if is_numbered(tuple(self.roles)) else ""
        return [prefix + column.name for column in self.roles.used]

    def feature_label(self, feature: int) -> str:
        """Return a feature's name, or else its number in words."""
        names = self.feature_names or ()
        return f"feature {feature}" if is_numbered(names) else names[feature]

    def feature_indices(self, features: Iterable[int | str] | None) -> list[int]:
        """Look features up by number, or by their own or their column's name. None is all."""
        if features is None:
            return list(range(self.n_features))
        listed = [features] if isinstance(features, str | int) else features
        return [index for feature in listed for index in self._indices_of(feature)]

    def _indices_of(self, feature: int | str) -> list[int]:
        if feature in self.column_labels:
            column = self.column_labels.index(feature)
            return np.flatnonzero(self.columns.sources == column).tolist()
        if isinstance(feature, str) and self.feature_names:
            return [self.feature_names.index(checks.option(feature, "feature", self.feature_names))]
        return [checks.integer(feature, "a feature's number", 0, self.n_features - 1)]


def _steps_of(column: Column) -> list[tuple[float, ...]]:
    """Return for each of a column's features: its level or else -1, the knee, and the fences."""
    levels = range(len(column.levels)) if column.role == "category" else [-1]
    fences = column.fences or (-np.inf, np.inf, 1)
    return [(level, column.knee, *fences) for level in levels]


def _transform(recipe: Floats, curved: Indices, rows: Array, out: Floats) -> None:
    encode.encode_rows(rows, frozen(recipe), frozen(curved), out)


def _transform_entries(recipe: Floats, values: Array, features: Indices) -> Floats:
    transformed = values.astype(np.float64)
    encode.encode_entries(transformed, features.astype(np.intp), frozen(recipe))
    return transformed


def _as_counted(column: Column) -> Column:
    """Return a column that gives its plain number, or a share for each level and for all others."""
    if column.role == "category" and column.version > 2 and not column.is_tick_box:
        return replace(column, levels=(*column.levels, OTHER))
    if column.role == ORDERED:  # as in version 2, a text that is no level is a gap
        return replace(column, role="category", version=2)
    return replace(column, knee=0.0, fences=None) if column.knee or column.fences else column
