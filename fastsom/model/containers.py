"""Types that tell a type checker which kind of container a result comes in."""

from typing import Any, Protocol, TypeVar

_Dataset = TypeVar("_Dataset", covariant=True)


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


class _HasLabels(Protocol):
    @property
    def shape(self) -> Any: ...


class Cube(Protocol[_Dataset]):
    """An xarray's DataArray, which is known by the kind of Dataset that it makes."""

    def to_dataset(self) -> _Dataset:
        """Return a Dataset."""


#: A frame of any library.
Frame = TypeVar("Frame", bound=_HasColumns)
#: A frame, an xarray, an AnnData, a tensor or a Dask collection.
Container = TypeVar("Container", bound=_HasLabels)
Dataset = TypeVar("Dataset")
