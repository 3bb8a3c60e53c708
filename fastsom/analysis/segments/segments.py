"""`Segments`: a map whose units are grouped, and what can be done with it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import units
from fastsom.analysis.described import annotations, tally_with
from fastsom.analysis.segments import profiles
from fastsom.analysis.segments.grouping import Evidence, Found, Valley
from fastsom.analysis.segments.tree import Tree
from fastsom.analysis.segments.verdict import verdict
from fastsom.data import checks
from fastsom.data.cells import classes
from fastsom.data.source import Data
from fastsom.model import results
from fastsom.model.containers import Cube, HasColumns
from fastsom.model.map import Map, encoding_of, searcher_of, table_for
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices, frozen
from fastsom.runtime.extras import require
from fastsom.runtime.pool import thread_count
from fastsom.search.searcher import at_winners

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """A map whose units are grouped. It is immutable and holds no training data.

    Print it to see the verdict, each segment's stability, and the rival numbers of segments.

    Attributes
    ----------
    map : Map
    """

    map: Map
    _found: Found
    _names: tuple[str, ...] = ()  # none, or one for each segment, which may be empty

    @property
    def n_segments(self) -> int:
        """The number of segments."""
        return self._found.tree.count

    @cached_property
    def unit_labels(self) -> Indices:
        """Each unit's segment, from 0 for the largest."""
        tree = self._found.tree
        return frozen(tree.labels[tree.nodes])

    @property
    def shares(self) -> Floats:
        """Each segment's share of the rows from which they were found."""
        tree = self._found.tree
        return frozen(np.bincount(tree.labels, tree.shares))

    @property
    def names(self) -> tuple[str, ...]:
        """Each segment's name, which is its number until you `rename` it."""
        given = self._names or ("",) * self.n_segments
        return tuple(name or str(number) for number, name in enumerate(given))

    @property
    def stability(self) -> Floats:
        """How much of each segment comes back on resampled rows, from 0 to 1 (Jaccard)."""
        return frozen(self._found.stability)

    @property
    def verdict(self) -> str:
        """Whether these are groups or slices of one cloud, and whether they can be relied on."""
        return verdict(self._found.kind, self.stability)

    @property
    def explained_variance(self) -> float:
        """The share of the features' variance that lies between the segments."""
        tree = self._found.tree
        return tree.explained(tree.labels)

    @property
    def evidence(self) -> tuple[Evidence | Valley, ...]:
        """What spoke for the number that was found, and for its rivals."""
        return self._found.evidence

    @property
    def merges(self) -> Floats:
        """A row for each step toward one segment: two numbers, and the variance lost so far."""
        return frozen(self._found.tree.merges())

    def cut(self, n_segments: int) -> "Segments":
        """Return another level of the same tree. Finer segments lie within the coarser ones."""
        tree = self._found.tree
        count = checks.integer(n_segments, "n_segments", 1, len(tree.shares))
        return self._moved_to(replace(tree, count=count))

    def split(self, segment: int | str) -> "Segments":
        """Return the segments with one of them, given by number or name, cut in two."""
        return self._moved_to(self._found.tree.split(self._number(segment)))

    def merge(self, segments: Iterable[int | str]) -> "Segments":
        """Return the segments with some of them, given by number or name, made one."""
        listed = [cast(str, segments)] if np.isscalar(segments) else segments
        numbers = sorted({self._number(each) for each in listed})
        if len(numbers) < 2:
            raise ValueError("merge needs a list of at least two different segments")
        return self._moved_to(self._found.tree.merged(numbers))

    def rename(self, names: Mapping[Any, str]) -> "Segments":
        """Return the segments with new names, as in ``{0: "students"}``.

        A segment keeps its name for as long as it keeps its units, even if its number changes.
        """
        if not isinstance(names, Mapping):
            raise TypeError("names must be a dict such as {0: 'students'}")
        given = list(self._names or ("",) * self.n_segments)
        for segment, name in names.items():
            if not isinstance(name, str):
                raise TypeError(f"a segment's name must be text, not {name!r}")
            if name.isdecimal() and int(name) < len(self._found.tree.shares):
                raise ValueError(f"the name {name!r} would be mistaken for a segment's number")
            given[self._number(segment)] = name
        renamed = replace(self, _names=tuple(given) if any(given) else ())
        for name in given:
            if renamed.names.count(name) > 1:
                raise ValueError(f"two segments would have the name {name!r}")
        return renamed

    def _number(self, segment: int | str) -> int:
        if isinstance(segment, str):
            return self.names.index(checks.option(segment, "segment", self.names))
        return checks.integer(segment, "segment", 0, self.n_segments - 1)

    def _moved_to(self, tree: Tree) -> "Segments":
        """Return other segments of the same nodes. Those that stay keep name and stability."""
        found = self._found
        stability = np.empty(tree.count)
        names = [""] * tree.count
        kind = found.kind
        for number in range(tree.count):
            is_member = tree.labels == number
            before = np.unique(found.tree.labels[is_member])
            is_whole = np.array_equal(np.isin(found.tree.labels, before), is_member)
            if not is_whole:
                kind = "slices" if kind in ("slices", "cloud") else "unknown"
                stability[number] = tree.stability(is_member)
            elif len(before) > 1:  # it comes back as one branch, or else in its parts
                of_parts = np.average(self.stability[before], weights=self.shares[before])
                stability[number] = np.maximum(tree.stability(is_member), of_parts)
            else:
                stability[number] = self.stability[before[0]]
                names[number] = self._names[before[0]] if self._names else ""
        kept = tuple(names) if any(names) else ()
        return Segments(self.map, Found(tree, stability, kind, found.evidence), kept)

    def predict(self, X: Data, *, n_jobs: int | None = None) -> Indices:
        """Return each row's segment, or -1 if it has no winner."""
        table = table_for(self.map, X)
        labels = searcher_of(self.map, n_jobs).looked_up(table, self.unit_labels[:, None], NO_UNIT)
        return cast(Indices, table.origin.per_row(labels[:, 0]))

    @overload
    def assign[Dataset](self, X: Cube[Dataset], *, n_jobs: int | None = None) -> Dataset: ...
    @overload
    def assign[Frame: HasColumns](self, X: Frame, *, n_jobs: int | None = None) -> Frame: ...
    @overload
    def assign(self, X: Data, *, n_jobs: int | None = None) -> "pd.DataFrame": ...
    def assign(self, X: Any, *, n_jobs: int | None = None) -> object:
        """Return the frame of `Map.assign`, with each row's ``segment`` and ``confidence``.

        The confidence is near 1 inside a segment, and near 0.5 on a border. Segments that have
        names add ``segment_name``.
        """
        som = self.map
        searcher = searcher_of(som, n_jobs)
        return results.assigned(encoding_of(som), searcher, som.grid, X, legend_of(self))

    def profile(
        self,
        X: Data,
        *,
        describe: Any = None,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> "pd.DataFrame":
        """Return a pandas frame with a row for each segment.

        It has the segment's ``size`` and ``share``, and the columns that it is ``set apart by``,
        with its means against the whole's. Then come the mean of each number and the share of each
        level. The whole's are in ``attrs["whole"]``. `describe` adds columns, as for `report`.
        Segments that have names are listed by them.
        """
        som = self.map
        source = encoding_of(som).source(X, sample_weight)
        means = tally_with(som, source, annotations(X, source), describe, thread_count(n_jobs))
        plain_names = None if som.columns else som.feature_names
        found = profiles.Profiles(means, self.unit_labels)
        return found.to_frame(plain_names, legend_of(self).names)

    def counts(
        self, X: Data, by: Any, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
    ) -> "pd.DataFrame":
        """Count the rows of each segment, in a pandas frame with a row for each value of `by`.

        `by` has a value for each row, or names a column of a frame or of an AnnData's ``obs``. A
        row without a value is not counted.
        """
        table = table_for(self.map, X, sample_weight)
        name = by if isinstance(by, str) else None
        frame_of_rows: Any = getattr(X, "obs", X)
        labels = table.origin.paired(frame_of_rows[by] if name else by, "by")
        groups = at_winners(
            self.unit_labels, np.asarray(searcher_of(self.map, n_jobs).winners(table)), NO_UNIT
        )
        found = units.count_labels(self.n_segments, groups, *classes(labels, "by"), table.weights)
        counts = found.counts.T if table.weights is not None else found.counts.T.astype(int)
        frame = require("pandas").DataFrame(counts, found.labels, legend_of(self).names or None)
        return cast("pd.DataFrame", frame.rename_axis(index=name, columns="segment"))

    def __repr__(self) -> str:
        width = max(map(len, ("segment", *self.names)))
        lines = [
            self.verdict,
            f"They explain {self.explained_variance:.1%} of the variance, on {self.map.grid}.",
            f"  {'segment':{width}}   share  stability",
        ]
        for name, share, stability in zip(self.names, self.shares, self.stability, strict=True):
            lines.append(f"  {name:{width}}{share:8.1%}{stability:11.2f}")
        if self.n_segments == 1:
            del lines[1:]
        if len(self.evidence) > 1:
            _, first_name, second_name, _ = self.evidence[0]._fields
            lines.append(f"  segments tried{first_name:>10}{second_name:>12}  explained")
            for count, first, second, explained in self.evidence:
                lines.append(f"  {count:14}{first:10.1f}{second:12.2f}{explained:11.1%}")
        lines += self.map.columns.close_calls if self.map.columns else []
        return "\n".join(lines)


def contents_of(segments: Segments) -> tuple[Found, tuple[str, ...]]:
    """Return all that segments hold beside their map. The names are those that were given."""
    return segments._found, segments._names


def legend_of(segments: Segments) -> results.Legend:
    """Return what turns a row's unit into its segment."""
    return results.Legend(segments.unit_labels, segments.names if segments._names else ())
