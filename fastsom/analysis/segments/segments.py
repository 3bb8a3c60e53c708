"""`Segments`, and `segment`, which finds them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis import units
from fastsom.analysis.described import annotations, tally_with
from fastsom.analysis.segments import profiles
from fastsom.analysis.segments.partition import Evidence, partition
from fastsom.analysis.segments.points import Points, Space
from fastsom.data import checks
from fastsom.data.cells import classes
from fastsom.data.intake import as_source
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Data
from fastsom.data.table import Table
from fastsom.geometry.grid import Grid, GridLike
from fastsom.model import results
from fastsom.model.containers import Cube, HasColumns
from fastsom.model.map import (
    Map,
    MapLike,
    encoding_of,
    map_of,
    prototypes_of,
    searcher_of,
    table_for,
)
from fastsom.runtime.arrays import NO_UNIT, Floats, Indices
from fastsom.runtime.extras import require
from fastsom.runtime.pool import thread_count
from fastsom.search.searcher import at_winners
from fastsom.training.batch import fit
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.start import usual_units
from fastsom.training.watching import Watch

if TYPE_CHECKING:
    import pandas as pd

# Units must follow small groups, which a larger radius would smooth away.
_RADIUS = 0.3
# More units than this squared only slow the grouping down.
_MOST_SIDE = 18
# A segment that was asked for needs a few units.
_UNITS_PER_SEGMENT = 4


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """A map whose units are grouped. It is immutable and holds no training data.

    Print it to see the evidence for the number of segments, and for its rivals.

    Attributes
    ----------
    map : Map
    unit_labels : ndarray of shape (n_units,)
        Each unit's segment, from 0 for the largest.
    shares : ndarray of shape (n_segments,)
        Of the rows from which they were found.
    evidence : tuple of Evidence
    merges : ndarray of shape (n_segments - 1, 3)
        The order in which segments would merge: their two numbers, and the share of the variance
        that is no longer explained after that merge.
    """

    map: Map
    unit_labels: Indices
    shares: Floats
    evidence: tuple[Evidence, ...]
    merges: Floats

    def __post_init__(self) -> None:
        for name in ("unit_labels", "shares", "merges"):
            getattr(self, name).setflags(write=False)

    @property
    def n_segments(self) -> int:
        """The number of segments."""
        return len(self.shares)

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
        """Return the frame of `Map.assign`, with the column ``segment``."""
        som = self.map
        searcher = searcher_of(som, n_jobs)
        return results.assigned(encoding_of(som), searcher, som.grid, X, self.unit_labels)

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
        """
        som = self.map
        source = encoding_of(som).source(X, sample_weight)
        means = tally_with(som, source, annotations(X, source), describe, thread_count(n_jobs))
        plain_names = None if som.columns else som.feature_names
        return profiles.Profiles(means, self.unit_labels).to_frame(plain_names)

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
        frame = require("pandas").DataFrame(counts, found.labels)
        return cast("pd.DataFrame", frame.rename_axis(index=name, columns="segment"))

    def __repr__(self) -> str:
        shares = ", ".join(f"{share:.1%}" for share in self.shares)
        noun = "segments" if self.n_segments > 1 else "segment"
        lines = [
            f"{self.n_segments} {noun} ({shares}) on {self.map.grid}",
            "  segments  explained  weakest valley: z  depth",
        ]
        for count, z, depth, explained in self.evidence:
            mark = "*" if count == self.n_segments else " "
            valley = f"{z:19.1f}{depth:7.2f}" if count > 1 else ""
            lines.append(f"{mark}{count:9}{explained:11.1%}{valley}")
        lines += self.map.columns.close_calls if self.map.columns else []
        return "\n".join(lines)


def segment(
    X: Data,
    n_segments: int | None = None,
    som: MapLike | None = None,
    *,
    grid: GridLike | None = None,
    columns: ColumnsRequest = "auto",
    sample_weight: ArrayLike | None = None,
    feature_weights: WeightsRequest = None,
    feature_names: Sequence[str] | None = None,
    sample_dims: str | Sequence[str] | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Segments:
    """Find the groups in the data, and how many there are.

    Units are merged until the rows thin out between any two groups. A cloud without such a valley
    is one segment, unless it is so lopsided that it is better read as two.

    Parameters
    ----------
    X, grid, columns, sample_weight, feature_weights, feature_names, sample_dims, n_jobs, **options
        As for `train`. By default the map is a hex sheet of up to 18 × 18 units, and ends at a
        radius of 0.3.
    n_segments : int, optional
    som : Map, optional
        Group the units of this map, and train none.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (900, 3)), rng.normal(8, 1, (100, 3))])
    >>> segment(X).shares
    array([0.9, 0.1])
    """
    n_segments = None if n_segments is None else checks.integer(n_segments, "n_segments", 1)
    if som is not None:
        if options or any(each is not None for each in (grid, feature_weights, feature_names)):
            raise ValueError("som is already trained, so no options for training can be given")
        som = map_of(som)
        source = as_source(X, sample_weight, sample_dims, som.feature_axes)
        return group_units(som, encoding_of(som).table(source), n_segments, thread_count(n_jobs))
    problem = prepare(
        X,
        sample_weight,
        columns=columns,
        feature_weights=feature_weights,
        feature_names=feature_names,
        sample_dims=sample_dims,
        metric=options.pop("metric", None),
        neighborhood=options.pop("neighborhood", None),
        init=options.get("init"),
        n_jobs=n_jobs,
    )
    watch = Watch(
        progress=options.pop("progress", False),
        callback=options.pop("callback", None),
        checkpoint=options.pop("checkpoint", None),
    )
    return find_segments(problem, n_segments, grid, watch=watch, **options)


def find_segments(
    problem: Problem, n_segments: int | None, grid: GridLike | None, **options: Any
) -> Segments:
    """Train a map that suits segments, with any `options` of `fit`, and group its units."""
    if grid is None and isinstance(options.get("init", "pca"), str):
        usual_side = round(math.sqrt(usual_units(RowSampler(problem.table).n_positive)))
        least_side = math.ceil(math.sqrt(_UNITS_PER_SEGMENT * (n_segments or 1)))
        side = max(min(usual_side, _MOST_SIDE), least_side)
        grid = Grid((side, side), "hex")
    options.setdefault("radius", _RADIUS)
    som = fit(problem, grid, **options)
    return group_units(som, problem.table, n_segments, problem.threads)


def group_units(som: Map, features: Table, n_segments: int | None, threads: int) -> Segments:
    """Group a map's units by its rows."""
    space = Space(som, threads)
    points = space.sampled(prototypes_of(som).metric.rows(features))
    return segments_of(som, space, points, n_segments)


def segments_of(som: Map, space: Space, points: Points, n_segments: int | None) -> Segments:
    """Group a map's units by a sample of its rows."""
    labels, evidence, merges = partition(points, space.of(prototypes_of(som).codebook), n_segments)
    shares = np.bincount(labels, points.shares).astype(np.float64)
    return Segments(som, labels, shares, evidence, merges)
