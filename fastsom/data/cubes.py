"""An xarray as a source: some of its dimensions span the samples, and the others the features."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastsom.data.coordinates import (
    AnyAxis,
    Axis,
    Coordinate,
    axes_like,
    axes_of,
    dimensions,
    flattened,
    names_of,
)
from fastsom.data.labels import Levels, by_row, index_of, is_from, levels_of, require_levels
from fastsom.data.origin import Origin
from fastsom.data.source import Source
from fastsom.runtime.arrays import Array
from fastsom.runtime.extras import require


class CubeOrigin(Origin):
    """A DataArray, with its `samples` dimensions moved to the front."""

    def __init__(self, given: Any, samples: Sequence[str], axes: tuple[AnyAxis, ...]) -> None:
        super().__init__(given, given.indexes.get(samples[0]) if len(samples) == 1 else None)
        self.samples = tuple(samples)
        self.moved = given.transpose(*samples, *dimensions(axes))
        self.axes = axes

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(self.moved.shape[: len(self.samples)])

    @property
    def column_levels(self) -> Levels:
        """The levels of those feature dimensions that are stacked."""
        return levels_of(*map(self.given.indexes.get, dimensions(self.axes)))

    def paired(self, values: Any, name: str) -> Any:
        """Match an xarray by its coordinates, and repeat it along dimensions that it lacks."""
        if is_from(values, "xarray"):
            if set(values.dims).isdisjoint(self.samples):
                raise ValueError(f"{name} has none of the sample dimensions {self.samples}")
            self.require_levels_in(values, self.samples, name)
            return flattened(values, self._sample_axes(), name)
        if len(self.samples) > 1 and getattr(index_of(values), "nlevels", 1) > 1:
            levels = [self.given.get_index(dim) for dim in self.samples]
            index = require("pandas").MultiIndex.from_product(levels, names=self.samples)
            return by_row(values, index, name)
        return super().paired(values, name)

    def require_levels_in(self, values: Any, dims: Iterable[str], name: str) -> None:
        """Refuse an xarray that has stacked one of some dimensions in another order."""
        for dim in dims:
            have, want = (levels_of(each.indexes.get(dim)) for each in (values, self.given))
            require_levels(have, want, f"the coordinates of {name}", "those of X")

    def _sample_axes(self) -> list[Axis | Coordinate]:
        """Return the axes of the samples, with each index as it is and not as it is stored."""
        indexes = self.given.indexes
        return [
            axis._replace(labels=indexes[axis.name]) if axis.name in indexes else axis
            for axis in axes_of(self.given, self.samples)
        ]

    def per_row(self, values: Any, axis: str = "") -> Any:
        """Lay a result out on the sample dimensions."""
        coords = {k: c for k, c in self.given.coords.items() if set(c.dims) <= set(self.samples)}
        dims = (*self.samples, axis) if axis else self.samples
        return require("xarray").DataArray(
            values.reshape(self._shape + values.shape[1:]), coords, dims
        )

    def like(self, values: Any) -> Any:
        """Return a DataArray with the same dimensions and coordinates."""
        return self.moved.copy(data=values.reshape(self.moved.shape)).transpose(*self.given.dims)

    def frame(self, columns: Mapping[str, Array]) -> Any:
        """Return a Dataset on the sample dimensions."""
        return require("xarray").Dataset({k: self.per_row(each) for k, each in columns.items()})


class _Unloaded:
    """A DataArray that is still in its file, read a run of samples at a time."""

    def __init__(self, cube: Any) -> None:
        self._cube = cube
        self.dtype = cube.dtype
        self.shape = len(cube), math.prod(cube.shape[1:])

    def __getitem__(self, rows: slice) -> Any:
        return self._cube[rows].to_numpy().reshape(-1, self.shape[1])


def cube_source(
    X: Any,
    adapt: Callable[[Any], Source],
    sample_dims: str | Sequence[str] | None = None,
    axes: Sequence[AnyAxis] | None = None,
) -> Source:
    """Flatten a DataArray, given its sample dimensions or else a map's `axes`."""
    if hasattr(type(X), "data_vars"):
        raise TypeError("X is a Dataset; pass one of its variables, or X.to_dataarray()")
    features = list(dimensions(axes or ()))
    if axes and set(features) <= set(X.dims):
        samples = [dim for dim in X.dims if dim not in features]
        axes = axes_like(X, axes)
    elif sample_dims is None and (X.ndim != 2 or len(features) > 1):
        need = (
            f"the map's dimensions {features}"
            if features
            else "sample_dims to say which are samples"
        )
        raise ValueError(f"X has the dimensions {X.dims}; it needs {need}")
    else:
        given = X.dims[0] if sample_dims is None else sample_dims
        samples = [given] if isinstance(given, str) else list(given)
        if not samples or not set(samples) <= set(X.dims):
            raise ValueError(f"sample_dims must be among X's dimensions {X.dims}, not {samples}")
        features = [dim for dim in X.dims if dim not in samples]
        axes = axes_of(X, features)
    origin = CubeOrigin(X, samples, axes)
    moved = origin.moved
    width = math.prod(X.sizes[dim] for dim in features)
    is_in_file = len(samples) == 1 and not X.chunks and not getattr(X, "_in_memory", True)
    source = adapt(_Unloaded(moved) if is_in_file else moved.data.reshape(-1, width))
    return replace(source.named(names_of(axes)), origin=origin)


def per_feature(values: Any, axes: Sequence[AnyAxis], name: str) -> Any:
    """Match an xarray to the features by its coordinates, and repeat it along the other axes."""
    if not set(values.dims) <= set(dimensions(axes)):
        raise ValueError(
            f"{name} has the dimensions {values.dims}, which are not all the features'"
        )
    return flattened(values, axes, name)
