"""`prepare`: from the user's arguments to the one `Problem` that is trained, tuned or segmented."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.data.columns.encoding import Encoding
from fastsom.data.columns.fitting import fit_columns
from fastsom.data.coordinates import dimensions
from fastsom.data.cubes import CubeOrigin, per_feature
from fastsom.data.frames import PandasOrigin
from fastsom.data.intake import as_source
from fastsom.data.labels import (
    Names,
    as_names,
    index_of,
    is_from,
    is_numbered,
    levels_of,
    order_of,
    require_levels,
    with_levels_of,
)
from fastsom.data.source import Data, Source
from fastsom.data.table import Table
from fastsom.geometry.neighborhoods import check_neighborhood
from fastsom.model.map import Map, checked_weights, encoding_of, held_map
from fastsom.runtime.arrays import Floats, frozen
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import METRICS

type ColumnsRequest = str | Mapping[Any, str | Sequence[Any]] | Columns | None
type WeightsRequest = ArrayLike | Mapping[Any, float] | str | None
#: To standardize takes a pass over the rows, which is left to the start, since that makes one too.
type FeatureWeights = Floats | Literal["standardize"] | None


@dataclass(frozen=True)
class Problem:
    """Checked rows of features, and all that says how near a row is to a prototype."""

    table: Table
    encoding: Encoding  #: which made the table, and will make that of any later data
    feature_weights: FeatureWeights
    metric: str
    neighborhood: str
    threads: int

    @staticmethod
    def of(som: Map, table: Table, threads: int) -> "Problem":
        """Return the problem of fitting a map's own features."""
        weights = som.feature_weights
        return Problem(table, encoding_of(som), weights, som.metric, som.neighborhood, threads)


def prepare(
    X: Data,
    sample_weight: ArrayLike | None = None,
    *,
    columns: ColumnsRequest = None,
    feature_weights: WeightsRequest = None,
    feature_names: Iterable[str] | None = None,
    sample_dims: str | Sequence[str] | None = None,
    metric: str | None = None,
    neighborhood: str | None = None,
    init: object = None,
    n_jobs: int | None = None,
) -> Problem:
    """Check the arguments of `train`. A map as `init` decides all that is not given."""
    inherited = held_map(init)
    source = as_source(X, sample_weight, sample_dims, inherited.feature_axes if inherited else None)
    asked_weights = _matched_by_label(feature_weights, source)
    if feature_names is not None:
        source = named(source, feature_names)

    if inherited:
        encoding = _inherited(inherited, source, columns, is_renamed=feature_names is not None)
    elif columns is None and source.weight_column:
        encoding = Encoding.of(fit_columns(source, _as_numbers(source), scale=False))
    elif columns is None:
        encoding = Encoding(source.n_columns, source.names)
    elif isinstance(asked_weights, str):  # "standardize" overrides what the roles would choose
        encoding = Encoding.of(fit_columns(source, columns, scale=True))
    else:
        encoding = Encoding.of(fit_columns(source, columns))
    if not encoding.axes and isinstance(source.origin, CubeOrigin):
        encoding = replace(encoding, axes=source.origin.axes)
    encoding = replace(encoding, levels=encoding.levels or source.origin.column_levels)
    table = encoding.table(source)

    if inherited and asked_weights is None:
        weights: FeatureWeights = inherited.feature_weights
    elif columns is None and isinstance(asked_weights, str):
        weights = "standardize"
    elif encoding.roles:
        weights = _column_weights(encoding.roles, asked_weights)
    else:
        weights = _plain_weights(asked_weights, source.names, encoding)
    if metric is None:
        metric = inherited.metric if inherited else "euclidean"
    if neighborhood is None:
        neighborhood = inherited.neighborhood if inherited else "gaussian"
    return Problem(
        table=table,
        encoding=encoding,
        feature_weights=weights,
        metric=checks.option(metric, "metric", METRICS),
        neighborhood=check_neighborhood(neighborhood),
        threads=thread_count(n_jobs),
    )


def _as_numbers(source: Source) -> dict[str, str]:
    """Ask for all columns as they are, but for the one that holds the weights."""
    return {name: "number" for name in source.names or () if name != source.weight_column}


def _matched_by_label(weights: WeightsRequest, source: Source) -> WeightsRequest:
    """Match feature weights to an xarray's coordinates, or to the levels of a frame's columns."""
    origin = source.origin
    if isinstance(weights, str):
        return checks.option(weights, "feature_weights", ("standardize",))
    if isinstance(origin, CubeOrigin) and is_from(weights, "xarray"):
        origin.require_levels_in(weights, dimensions(origin.axes), "feature_weights")
        if len(origin.axes) > 1:
            weights = per_feature(weights, origin.axes, "feature_weights")
    elif isinstance(origin, PandasOrigin):
        weights = with_levels_of(origin.given.columns, weights, "feature_weights")
    else:
        have = levels_of(index_of(weights))
        require_levels(have, origin.column_levels, "feature_weights", "X's columns")
    return weights


def named(source: Source, feature_names: Iterable[str]) -> Source:
    """Names that X has too say in which order to take its columns. Any others rename them."""
    names = checks.labels(feature_names, "feature_names", source.n_columns, "feature")
    is_reordered = names != source.names and set(names) == set(source.names or ())
    return source.selected(names) if is_reordered else source.named(names)


def _inherited(som: Map, source: Source, columns: ColumnsRequest, *, is_renamed: bool) -> Encoding:
    """Return a starting map's encoding. If that has no names, it takes those of the data."""
    encoding = encoding_of(som)
    if encoding.roles:
        return encoding
    if columns is not None:
        raise ValueError("init is a map without columns, so columns cannot be given")
    has_no_names = som.feature_names is None or (is_renamed and is_numbered(som.feature_names))
    if encoding.order_in(source) is None and has_no_names:
        return replace(encoding, feature_names=source.names)
    return encoding


def _plain_weights(given: Any, names: Names | None, encoding: Encoding) -> FeatureWeights:
    """Put weights for the columns of these `names` in the order of the features."""
    if given is None:
        return None
    if isinstance(given, str):
        return "standardize"
    weights = checked_weights(given, names, encoding.n_features)
    order = order_of(names, encoding.feature_names, "the columns of X", "the map's features")
    return weights if order is None else frozen(weights[order])


def _column_weights(columns: Columns, given: Any) -> Floats | None:
    """Multiply the columns' own weights by those that the user gave for each column."""
    weights = columns.weights
    if given is not None and not isinstance(given, str):
        weights = weights * _factors(columns, given)[columns.sources]
    return None if (weights == 1).all() else frozen(weights)


def _factors(columns: Columns, given: Any) -> Floats:
    """Take a factor for some columns by name, or for all or all used columns by position."""
    if isinstance(given, dict) or index_of(given) is not None:
        names = [checks.option(name, "column", columns) for name in as_names(given.keys())]
        by_name = dict(zip(names, dict(given).values(), strict=True))
        given = [by_name.get(column.name, 1) for column in columns.used]
    elif np.shape(given) == (len(columns),):
        given = np.asarray(given)[[bool(column.features) for column in columns.values()]]
    return checks.weights(given, "feature_weights", len(columns.used), "column")
