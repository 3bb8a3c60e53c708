"""The coordinates of an xarray, as labels that can be stored with a map and matched."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.labels import Names, as_names, is_numbered, order_of
from fastsom.runtime.arrays import Array, frozen

# Labels can be equal across the NumPy kinds of one group: numbers, dates, durations or text.
_COMPARABLE_KINDS = {"i", "u", "f"}, {"M"}, {"m"}, {"S", "U"}


class Axis(NamedTuple):
    """A dimension, with the labels of its index or else 0, 1, 2 and so on."""

    name: str
    labels: Array

    @property
    def spans(self) -> tuple[str, ...]:
        """Nothing, since it does not run along other dimensions."""
        return ()


class Coordinate(NamedTuple):
    """Labels for dimensions without an index: station names, or a curvilinear grid's latitudes."""

    name: str
    labels: Array
    spans: tuple[str, ...]


type AnyAxis = Axis | Coordinate


def dimensions(axes: Sequence[AnyAxis]) -> dict[str, int]:
    """Return the length of each dimension."""
    return {axis.name: len(axis.labels) for axis in axes if not axis.spans}


def axes_of(cube: Any, dims: Sequence[str]) -> tuple[AnyAxis, ...]:
    """Return some dimensions of a DataArray, and the coordinates of those without an index."""
    unindexed = set(dims) - set(cube.indexes)
    others = [
        _axis(cube, name, tuple(dim for dim in dims if dim in coordinate.dims))
        for name, coordinate in cube.coords.items()
        if set(coordinate.dims) <= set(dims) and unindexed.intersection(coordinate.dims)
    ]
    # A station's name is enough. Its height or its count of readings may change between files.
    keys = [axis for axis in others if set(axis.spans) == unindexed and _is_key(axis.labels)]
    keys.sort(key=lambda axis: axis.labels.dtype.kind not in "SU")
    return (*(_axis(cube, dim) for dim in dims), *(keys[:1] or others))


def axes_like(cube: Any, known: Sequence[AnyAxis]) -> tuple[AnyAxis, ...]:
    """Return the axes of a DataArray that answer to some known ones, spelled as those are."""
    own = axes_of(cube, list(dimensions(known)))
    known_others = [axis for axis in known if axis.spans]
    others = [axis for axis in own if axis.spans]
    if not known_others:  # a dimension that was known without labels goes by position
        labelled = {axis.name for axis in known if not is_numbered(as_names(axis.labels))}
        others = [axis for axis in others if labelled.intersection(axis.spans)]
    elif all(_has(cube, axis) for axis in known_others):
        others = [_axis(cube, axis.name, axis.spans) for axis in known_others]
    elif not others and dimensions(own) == dimensions(known):  # and so does a bare one here
        others = [axis for axis in known_others if set(axis.spans).isdisjoint(cube.indexes)]
    labels = {axis.name: axis.labels for axis in known}
    return tuple(
        _respelled(axis, labels.get(axis.name, axis.labels))
        for axis in (*own[: len(dimensions(own))], *others)
    )


def names_of(axes: Sequence[AnyAxis]) -> Names:
    """Name each point of the axes, in row-major order. A name that repeats gets a number."""
    sizes = dimensions(axes)
    spanned = {dim for axis in axes for dim in axis.spans}
    telling = [axis for axis in axes if axis.spans or axis.name not in spanned]
    parts = []
    for axis in telling:
        prefix = f"{axis.name}=" if len(telling) > 1 else ""
        texts = np.array([prefix + str(label) for label in axis.labels.flat], object)
        spans = axis.spans or (axis.name,)
        shape = [size if dim in spans else 1 for dim, size in sizes.items()]
        parts.append(np.broadcast_to(texts.reshape(shape), list(sizes.values())).flat)
    names = tuple(map(", ".join, zip(*parts, strict=True)))
    return _told_apart(names) if spanned else names


def _told_apart(names: Names) -> Names:
    """Count the repeats. Ocean grids have points twice, and points on land without a place."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(numbered)


def flattened(values: Any, axes: Sequence[AnyAxis], name: str) -> Any:
    """Return the data of a DataArray with one row for each point of the axes.

    It is matched by its coordinates, and repeated along the dimensions that it lacks.
    """
    sizes = dimensions(axes)
    spanned = {dim for axis in axes for dim in axis.spans}
    indexed = [axis for axis in axes if axis.name in values.indexes and axis.name not in spanned]
    try:
        values = values.sel({axis.name: axis.labels for axis in indexed if not axis.spans})
    except KeyError as error:
        raise ValueError(f"{name} lacks some of the coordinates of X: {error}") from None
    values = values.expand_dims({dim: sizes[dim] for dim in sizes if dim not in values.dims})
    data = values.transpose(*sizes, ...).data
    data = data.reshape(-1, *data.shape[len(sizes) :])
    if not any(axis.spans for axis in axes_of(values, list(sizes))):
        return data
    own = axes_like(values.assign_coords(_index_labels(axes, spanned)), axes)
    order = order_of(names_of(own), names_of(axes), f"the coordinates of {name}", "those of X")
    return data if order is None else data[order]


def _index_labels(axes: Sequence[AnyAxis], spanned: set[str]) -> dict[str, Array]:
    return {axis.name: axis.labels for axis in axes if not axis.spans and axis.name not in spanned}


def _axis(cube: Any, name: str, spans: tuple[str, ...] = ()) -> AnyAxis:
    labels = cube[name].transpose(*spans).to_numpy()
    if labels.dtype == object:
        labels = np.array(as_names(labels.flat)).reshape(labels.shape)
    labels = frozen(labels.copy())
    return Coordinate(name, labels, spans) if spans else Axis(name, labels)


def _has(cube: Any, axis: AnyAxis) -> bool:
    return axis.name in cube.coords and set(cube[axis.name].dims) == set(axis.spans)


def _is_key(labels: Array) -> bool:
    return labels.dtype.kind != "f" and len(np.unique(labels)) == labels.size


def _respelled(axis: AnyAxis, known: Array) -> AnyAxis:
    """Replace labels by the known ones that they equal, as 5 does 5.0."""
    dtypes = {axis.labels.dtype, known.dtype}
    kinds = {dtype.kind for dtype in dtypes}
    if len(dtypes) == 1 or not any(kinds <= group for group in _COMPARABLE_KINDS):
        return axis
    common = np.float32 if np.dtype(np.float32) in dtypes else np.result_type(*dtypes)
    spellings = dict(zip(known.astype(common).ravel().tolist(), known.flat, strict=True))
    equals = axis.labels.astype(common).ravel().tolist()
    labels = np.fromiter(map(spellings.get, equals, axis.labels.flat), object)
    return axis._replace(labels=labels.reshape(axis.labels.shape))
