"""`Monitor`: a map of normal data, and the questions that it answers about new rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.monitoring.drift import Baseline, Drift, Sums, aspects
from fastsom.analysis.monitoring.normal import Normal, winners
from fastsom.analysis.monitoring.watched import Levels, watching
from fastsom.data import checks
from fastsom.data.columns.encoding import Encoding
from fastsom.data.frames import FrameSource
from fastsom.data.intake import streamed
from fastsom.data.labels import is_from
from fastsom.data.rows import require_observed
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Data, Source
from fastsom.model import results
from fastsom.model.containers import Cube, HasColumns
from fastsom.model.map import Map, encoding_of, searcher_of
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.runtime.extras import require
from fastsom.runtime.pool import thread_count

if TYPE_CHECKING:
    import pandas as pd

type Results = dict[str, Array]
type Row = Mapping[Any, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Monitor:
    """Tells whether new rows are like the normal ones. It is immutable and holds none of those.

    Attributes
    ----------
    map : Map
    false_alarms : float
    """

    map: Map
    false_alarms: float
    _levels: Levels
    _normal: Normal
    _baseline: Baseline

    @overload
    def check[Dataset](self, X: Cube[Dataset], *, n_jobs: int | None = None) -> Dataset: ...
    @overload
    def check[Frame: HasColumns](self, X: Frame, *, n_jobs: int | None = None) -> Frame: ...
    @overload
    def check(self, X: Data | Row, *, n_jobs: int | None = None) -> "pd.DataFrame": ...
    def check(self, X: Any, *, n_jobs: int | None = None) -> object:
        """Return the frame of `Map.assign`, with each row's ``score``, ``alarm`` and ``column``.

        A score above 1 raises the alarm, and the column is the one most to blame. A row with
        nothing observed has a score of NaN, and no alarm. A dict or a Series is one row.
        """
        return self._per_row(X, partial(_checked, self), n_jobs)

    @overload
    def contributions[Dataset](self, X: Cube[Dataset], *, n_jobs: int | None = None) -> Dataset: ...
    @overload
    def contributions[Frame: HasColumns](self, X: Frame, *, n_jobs: int | None = None) -> Frame: ...
    @overload
    def contributions(self, X: Data | Row, *, n_jobs: int | None = None) -> "pd.DataFrame": ...
    def contributions(self, X: Any, *, n_jobs: int | None = None) -> object:
        """Return a frame with each column's part of each row's score. A gap has none."""
        return self._per_row(X, partial(_contributions, self), n_jobs, carries=False)

    def drift(
        self, X: Data, *, sample_weight: ArrayLike | None = None, n_jobs: int | None = None
    ) -> Drift:
        """Tell whether a batch differs from the normal data, in which columns, and where."""
        source = _source(self, X, sample_weight)
        sums = source.fold(partial(_sums, self), thread_count(n_jobs), Sums.merged)
        require_observed(sums.hits.sum())
        if source.weights is not None:  # only whole weights count as copies
            sampler = RowSampler(source)
            sums = Sums(*(each * (sampler.size / sampler.total) for each in sums))
        return self._baseline.drift(sums, self._watched, self.map.grid, self.false_alarms)

    def __repr__(self) -> str:
        n_columns = len(self._watched.columns.used)
        rate = f"{100 * self.false_alarms:g}%"
        used = {column.name for column in encoding_of(self.map).columns.used}
        constants = ", ".join(name for name in self._levels if name not in used)
        also = f". Beside the map's columns, it watches {constants}." if constants else ""
        return f"Monitor of {n_columns} columns, with {rate} false alarms, on {self.map.grid}{also}"

    @cached_property
    def _watched(self) -> Encoding:
        return watching(encoding_of(self.map), self._levels)

    def _per_row(
        self,
        X: Any,
        task: Callable[[Source, int], Results],
        n_jobs: int | None,
        *,
        carries: bool = True,
    ) -> object:
        source = _source(self, X)
        frame = partial(results.frame_of, encoding_of(self.map)) if carries else _bare_frame
        if source.origin.is_lazy_frame:
            return source.origin.per_partition(partial(_of_partition, task, frame))
        return frame(source, _joined(source, task, thread_count(n_jobs)))


def checked(monitor: Monitor, X: Data, n_jobs: int | None) -> Results:
    """Return the columns that `Monitor.check` adds to a row's identifiers."""
    return _joined(_source(monitor, X), partial(_checked, monitor), thread_count(n_jobs))


def contents_of(monitor: Monitor) -> tuple[Levels, Normal, Baseline]:
    """Return what a monitor holds beside its map and its rate."""
    return monitor._levels, monitor._normal, monitor._baseline


def _source(monitor: Monitor, X: Any, sample_weight: Any = None) -> Source:
    encoding = encoding_of(monitor.map)
    if isinstance(X, Mapping):
        is_one_row = not any(np.ndim(value) for value in X.values())
        return encoding.source(require("pandas").DataFrame([X] if is_one_row else X))
    if is_from(X, "pandas") and X.ndim == 1:
        return encoding.source(X.to_frame().T.infer_objects())
    source = encoding.source(X, sample_weight)
    encoding.table(source)  # a piece is not checked for columns that are wholly empty
    return streamed(encoding.without_weight_column(source))


def _joined(source: Source, task: Callable[[Source, int], Results], threads: int) -> Results:
    checks.fixed_order(source.origin.given)
    parts = source.fold(partial(_listed, task), threads)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _listed(task: Callable[[Source, int], Results], piece: Source, threads: int) -> list[Results]:
    return [task(piece, threads)]


def _of_partition(
    task: Callable[[Source, int], Results], frame: Callable[[Source, Results], Any], partition: Any
) -> Any:
    source = FrameSource.of(partition)
    return frame(source, task(source, 1))


def _bare_frame(source: Source, columns: Results) -> Any:
    return source.origin.frame(columns)


def _scored(
    monitor: Monitor,
    piece: Source,
    units: Indices,
    threads: int,
    keep: Callable[[Floats, Floats], Array],
) -> tuple[Floats, Array]:
    """Return the rows' scores, and what is to be kept of their features' blame."""
    normal = monitor._normal

    def task(rows: slice, values: Array) -> tuple[Floats, Array]:
        misfits, blame = normal.misfits(values, units[rows])
        scores = normal.scale.scores(misfits)
        return scores, keep(scores, blame)

    table = monitor._watched.of_piece(piece)
    parts = table.in_blocks(task, threads) or [task(slice(0), table.read(slice(0)))]
    scores, kept = map(np.concatenate, zip(*parts, strict=True))
    return scores, kept


def _checked(monitor: Monitor, piece: Source, threads: int) -> Results:
    som = monitor.map
    encoding = encoding_of(som)
    placed = results.placed(encoding, searcher_of(som, threads), som.grid, encoding.of_piece(piece))
    scores, worst = _scored(monitor, piece, placed["unit"], threads, lambda _, z: z.argmax(axis=1))
    columns = monitor._watched.columns
    names = np.array([column.name for column in columns.used], object)[columns.sources]
    blamed = np.where(np.isnan(scores), "", names[worst])
    return placed | {"score": scores, "alarm": scores > 1, "column": blamed}


def _contributions(monitor: Monitor, piece: Source, threads: int) -> Results:
    som = monitor.map
    columns = monitor._watched.columns

    def parts(scores: Floats, per_feature: Floats) -> Floats:
        per_column = monitor._watched.per_column(per_feature, np.maximum)
        totals = per_column.sum(axis=1, keepdims=True)
        return np.asarray(per_column / np.where(totals > 0, totals, 1) * scores[:, None])

    units = winners(som, encoding_of(som).of_piece(piece), threads)
    kept = _scored(monitor, piece, units, threads, parts)[1]
    return {column.name: own for column, own in zip(columns.used, kept.T, strict=True)}


def _sums(monitor: Monitor, piece: Source, threads: int) -> Sums:
    normal = monitor._normal
    units = winners(monitor.map, encoding_of(monitor.map).of_piece(piece), threads)

    def task(rows: slice, values: Array) -> Sums:
        own = aspects(normal.z_scores(values), normal.residuals(values, units[rows]))
        return Sums.of(own, units[rows], piece.weights_of(rows), monitor.map.grid.n_units)

    return reduce(Sums.merged, monitor._watched.of_piece(piece).in_blocks(task, threads))
