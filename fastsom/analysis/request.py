"""The arguments of a job that trains a map of its own kind, unless it is given one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fastsom.data.intake import as_source
from fastsom.data.source import Data, Source
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, MapLike, encoding_of, held_map, map_of
from fastsom.runtime.pool import thread_count
from fastsom.training.batch import fit
from fastsom.training.problem import ColumnsRequest, Problem, named, prepare
from fastsom.training.watching import UNWATCHED, Watch

_OF_PREPARE = "feature_weights", "metric", "neighborhood"
# Of these, None is no request. Of a seed or a radius, it means what it does to `train`.
_UNSET = "grid", "feature_weights", "feature_names"
_OF_WATCH = "progress", "callback", "checkpoint"
_OF_FIT = "grid", "epochs", "radius", "start_radius", "init", "seed"


@dataclass(frozen=True)
class Request:
    """Checked data, and either a map or the way to train one."""

    source: Source
    problem: Problem
    options: Mapping[str, Any] = field(default_factory=dict)  #: of `fit`, as far as they are given
    watch: Watch = UNWATCHED
    som: Map | None = None

    @staticmethod
    def of(
        X: Data,
        som: MapLike | None,
        *,
        columns: ColumnsRequest = "auto",
        sample_weight: Any = None,
        sample_dims: Any = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> "Request":
        """Sort the arguments of `train`."""
        if unknown := set(options).difference(["feature_names"], _OF_PREPARE, _OF_WATCH, _OF_FIT):
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = options.items()
        options = {name: each for name, each in given if each is not None or name not in _UNSET}
        start = held_map(options.get("init")) if som is None else map_of(som)
        source = as_source(X, sample_weight, sample_dims, start.feature_axes if start else None)
        if start and som is not None:
            if options:
                raise ValueError("som is already trained, so no options for training can be given")
            table = encoding_of(start).table(source)
            return Request(source, Problem.of(start, table, thread_count(n_jobs)), som=start)

        def among(names: tuple[str, ...]) -> dict[str, Any]:
            return {name: options[name] for name in names if name in options}

        names = options.get("feature_names")
        problem = prepare(
            source,
            columns=None if start and isinstance(columns, str) else columns,
            feature_names=names,
            init=start,
            n_jobs=n_jobs,
            **among(_OF_PREPARE),
        )
        source = source if names is None else named(source, names)
        return Request(source, problem, among(_OF_FIT), Watch(**among(_OF_WATCH)))

    @property
    def has_own_start(self) -> bool:
        """Whether training starts from a codebook that was given."""
        return not isinstance(self.options.get("init", "pca"), str)

    def with_defaults(self, grid: Grid, radius: float) -> "Request":
        """Take the job's own grid and radius, where none was asked for."""
        defaults = {"grid": None if self.has_own_start else grid, "radius": radius}
        return replace(self, options={**defaults, **self.options})

    def fit(self, problem: Problem) -> Map:
        """Train as asked, on the problem or on a part of it."""
        return fit(problem, watch=self.watch, **self.options)
