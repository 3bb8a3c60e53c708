"""Types that tell a type checker which kind of container a result comes in."""

from typing import Any, Protocol


class HasColumns(Protocol):
    """A frame of any library."""

    @property
    def columns(self) -> Any:
        """Its columns."""


class HasLabels(Protocol):
    """A frame, an xarray, an AnnData, a tensor or a Dask collection."""

    @property
    def shape(self) -> Any:
        """Its shape."""


class Cube[Dataset](Protocol):
    """An xarray's DataArray, which is known by the kind of Dataset that it makes."""

    def to_dataset(self) -> Dataset:
        """Return a Dataset."""
