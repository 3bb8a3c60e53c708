"""From the user's table to the features that a map is trained on, with their names and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.columns import Columns
from fastsom.data.columns.fitting import fit_columns
from fastsom.data.coordinates import Axis
from fastsom.data.cubes import per_feature
from fastsom.data.intake import as_source, as_table
from fastsom.data.labels import Names, as_names, index_of, is_from, order_of
from fastsom.data.table import Table
from fastsom.model.map import Map, checked_weights
from fastsom.runtime.arrays import frozen


@dataclass(frozen=True)
class Features:
    """A table of numbers. `weights` are per feature, or "standardize", or None."""

    table: Table
    names: Names | None
    weights: Any
    axes: tuple[Axis, ...] | None

    @classmethod
    def of(
        cls,
        X: Any,
        sample_weight: Any = None,
        *,
        init: Any = None,
        columns: Any = None,
        sample_dims: Any = None,
        feature_names: Any = None,
        feature_weights: Any = None,
    ) -> "Features":
        """Take `train`'s arguments. A map as `init` decides the features."""
        if isinstance(X, Features):
            return X
        start = init if isinstance(init, Map) else None
        table = as_source(X, sample_weight, sample_dims, start and start.feature_axes)  # type: ignore[arg-type]
        axes, weights = getattr(table.origin, "axes", None), feature_weights
        if isinstance(weights, str):
            checks.option(weights, "feature_weights", ("standardize",))
        if axes and len(axes) > 1 and is_from(weights, "xarray"):
            weights = per_feature(weights, axes, "feature_weights")
        if feature_names is not None:
            table = _renamed(table, feature_names)
        if start and columns is not None and not start.columns:
            raise ValueError("init is a map without columns, so columns cannot be given")
        fitted = start.columns if start else table.columns
        if fitted is None and columns is not None:
            fitted = fit_columns(table, columns, scale=True if isinstance(weights, str) else None)
        if fitted is not None:
            table, weights = fitted.encode(table), _column_weights(fitted, weights, start)
        elif weights is not None and not isinstance(weights, str):
            weights = checked_weights(weights, table.names, table.n_features)
        if start is None:
            return cls(as_table(table), table.names, weights, axes)
        order = order_of(table.names, start.feature_names, "the columns of X", "the map's features")
        if order is not None and isinstance(weights, np.ndarray):
            weights = frozen(weights[order])
        weights = start.feature_weights if weights is None else weights
        names, axes = start.feature_names or table.names, start.feature_axes or axes
        return cls(
            start.matched(table),
            names if feature_names is None or order is not None else table.names,
            weights,
            axes,
        )


def _renamed(table: Table, feature_names: Any) -> Table:
    """Names that X has too say in which order to take its columns. Any others rename them."""
    names = checks.labels(feature_names, "feature_names", table.n_features, "feature")
    if names != table.names and set(names) == set(table.names or ()):
        return as_table(table).matched(len(names), names)
    return table.named(names)


def _column_weights(columns: Columns, given: Any, start: Map | None) -> Any:
    """Multiply the columns' own weights by those that the user gave for each column."""
    weights = columns.weights
    if given is None and start:
        return start.feature_weights
    if given is not None and not isinstance(given, str):
        used = tuple(column.name for column in columns.used)
        if isinstance(given, dict) or index_of(given) is not None:  # any others keep a factor of 1
            named = dict(
                zip(as_names(given.keys()), np.asarray(list(dict(given).values())), strict=True)
            )
            named = {checks.option(name, "column", columns): each for name, each in named.items()}
            given = [named.get(name, 1) for name in used]
        elif np.shape(given) == (len(columns),):
            given = np.asarray(given)[[bool(column.features) for column in columns.values()]]
        weights = (
            weights * checks.weights(given, "feature_weights", len(used), "column")[columns.sources]
        )
    return None if (weights == 1).all() else frozen(weights)
