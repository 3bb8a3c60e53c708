"""All that a report shows, from one assessment of the map."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.analysis.segments.points import Space, sample_size
from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import Segments, map_of, segments_of
from fastsom.data.columns import Column
from fastsom.data.columns.column import as_levels, as_numbers, level_text
from fastsom.data.columns.roles import infer_role
from fastsom.data.frames import FrameTable
from fastsom.data.intake import as_source
from fastsom.data.table import Table
from fastsom.model import Map, results
from fastsom.quality.assessment import Assessment, Searched
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, ranks_within, spread_indices

#: A page lists at most so many rows: the farthest of each unit.
MAX_ROWS = 20_000
#: Without `rows`, a mean of fewer rows than this is withheld, since it would give them away.
FEWEST_ROWS = 3
_MAX_LEVELS, _MAX_IDENTIFIERS, _INFERRED_FROM = 12, 3, 5000


class Contents:
    """A map with its segments, findings and profiles, and if asked its rows."""

    def __init__(
        self, given: Map | Segments, X: Any, sample_weight: Any, n_jobs: int | None, *, rows: bool
    ) -> None:
        self.som = som = map_of(given)
        self.source = source = as_source(X, sample_weight, axes=som.feature_axes)
        self.has_rows, names = rows, som.feature_names or ()
        if (
            isinstance(source, FrameTable)
            and not som.columns
            and set(names) < set(source.names or ())
            and names
        ):
            source = source.selected(names)
        self._others = self._other_columns(X)
        more = [Searched.outlier_scores] * bool(rows or self._others)
        self.found = found = Assessment(som, source, None, n_jobs, sample_size(som), *more)
        self.findings = findings_of(found)
        if not isinstance(given, Segments):
            space = Space(som, found.threads)
            given = segments_of(som, space, space.of_sample(*found.sample[:2]), None)
        self.segments, self.profiles = given, Profiles(som, found.stats, given.unit_labels)
        if more:
            self._winners, self._scores = map(np.concatenate, zip(*found.more[0], strict=True))

    def _other_columns(self, X: Any) -> list[tuple[Table, int, Column]]:
        """List the numbers and categories that the map was not trained on."""
        som, others = self.som, []
        table = FrameTable.of(X.obs) if hasattr(type(X), "var_names") else self.source
        if (
            not table.is_resident
            or table.is_sparse
            or not table.names
            or not (som.columns or som.feature_names)
        ):
            return []
        known: Mapping[str, Column] = som.columns or {}
        used = (
            set(som.column_labels)
            | {n for n, c in known.items() if c.role != "ignore"}
            | set(som.feature_names or ())
        )
        if table is self.source and used.isdisjoint(table.names):  # it is matched by position
            return []
        sample = None
        for position, name in enumerate(table.names):
            if name not in used:
                sample = sample or table.subset(spread_indices(table.n_rows, _INFERRED_FROM))
                try:
                    role, reason = infer_role(
                        name, sample.cells(position), table.n_rows / sample.n_rows
                    )
                except ValueError:  # numbers mixed with text, which the map does not need
                    continue
                others += [(table, position, Column(name, role, reason))] * (
                    role in ("number", "category")
                )
        return others

    def other_planes(self) -> dict[str, Floats]:
        """Return each unit's mean of the other numbers, and its shares of their levels."""
        planes = {}
        for table, position, column in self._others:
            cells = table.cells(position)
            if column.role == "number":
                planes[column.name] = self._means(as_numbers(column.name, cells))
                continue
            cells = as_levels(cells)
            counts = np.bincount(cells.values[~cells.is_missing], minlength=len(cells.levels))
            for level in np.argsort(-counts, kind="stable")[:_MAX_LEVELS]:
                shares = self._means(cells.per_level(np.arange(len(counts)) == level))
                planes[f"{column.name}={level_text(cells.levels[level])}"] = shares
        return planes

    def _means(self, values: Floats) -> Floats:
        weights = (
            np.ones(len(values)) if self.source.weights is None else np.asarray(self.source.weights)
        )
        counted = (self._winners != NO_UNIT) & np.isfinite(values) & (weights > 0)
        units, n_units = self._winners[counted], self.som.grid.n_units
        sums, totals = (
            np.bincount(units, each[counted], n_units)
            for each in (np.where(counted, values, 0) * weights, weights)
        )
        is_shown = np.bincount(units, minlength=n_units) >= (1 if self.has_rows else FEWEST_ROWS)
        return np.asarray(sums / np.where(is_shown, totals, np.nan))

    def rows(self) -> dict[str, Any] | None:
        """Return the rows that the page lists, farthest first."""
        if not self.has_rows:
            return None
        order = np.flatnonzero(self._winners != NO_UNIT)
        order = _farthest_of_each(
            order[np.argsort(-self._scores[order], kind="stable")], self._winners
        )
        columns = {"row": list(map(self.source.origin.row_name, order.tolist()))}
        carried = results.carried(self.som, self.source, ["row"]) if self.source.is_resident else {}
        for name, position in list(carried.items())[:_MAX_IDENTIFIERS]:
            columns[name] = self.source.texts(position, order)
        return {
            "header": list(columns),
            "cells": list(columns.values()),
            "units": self._winners[order].tolist(),
            "scores": [float(f"{score:.4g}") for score in self._scores[order].tolist()],
            "total": int(np.count_nonzero(self._winners != NO_UNIT)),
        }


def _farthest_of_each(order: Indices, winners: Indices) -> Indices:
    """Keep `MAX_ROWS` of some ordered rows: the first of each unit, then the second, and so on."""
    ranks = ranks_within(winners[order])
    return order[np.sort(np.argsort(ranks, kind="stable")[:MAX_ROWS])]
