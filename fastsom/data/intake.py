"""Turn whatever the user passes as `X` into a source. Each kind of array has one adapter."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import methodcaller
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.chunked import ChunkedSource
from fastsom.data.columns import Column
from fastsom.data.coordinates import AnyAxis
from fastsom.data.cubes import cube_source
from fastsom.data.dask import DaskSource
from fastsom.data.frames import FrameSource
from fastsom.data.labels import as_names, is_from
from fastsom.data.origin import AnnotatedOrigin, TensorOrigin
from fastsom.data.source import Data, Source
from fastsom.data.sparse import SparseSource
from fastsom.data.table import Table


def as_source(
    X: Data,
    sample_weight: Any = None,
    sample_dims: str | Sequence[str] | None = None,
    axes: Sequence[AnyAxis] | None = None,
) -> Source:
    """Check the shape of the data, and the sample weights. A frame may still hold text.

    The last two arguments say how an xarray is to be flattened.
    """
    if isinstance(X, Source):
        source = X
    elif (sample_dims is not None or axes) and is_from(X, "xarray"):
        source = cube_source(X, _adapted, sample_dims, axes)
    elif sample_dims is not None:
        raise TypeError(f"sample_dims names dimensions of an xarray, but X is {type(X).__name__}")
    else:
        source = _adapted(X)
    checks.table_shape(tuple(source.values.shape))
    if isinstance(sample_weight, str):
        return _weighted_by(source, sample_weight)
    return source if sample_weight is None else source.with_weights(sample_weight)


def _weighted_by(source: Source, name: str) -> Source:
    """Take the weights from a column, or from an AnnData's ``obs``."""
    given = source.origin.given
    if isinstance(source.origin, AnnotatedOrigin) and name in given.obs:
        return source.with_weights(given.obs[name])
    if not source.names:
        raise ValueError(f"sample_weight names the column {name!r}, but X has no names")
    position = source.names.index(checks.option(name, "column for sample_weight", source.names))
    if source.origin.is_lazy_frame:
        weights = given[given.columns[position]]
    else:
        column = source.selected([name])
        whole = column if column.is_resident else column.subset(np.arange(source.n_rows))
        weights = Column(name, "number", "").numbers(next(whole.each_cells([0])))
    return replace(source.with_weights(weights), weight_column=name)


def as_table(X: Data, sample_weight: Any = None) -> Table:
    """Return data whose columns all hold numbers, as they are."""
    return as_source(X, sample_weight).converted(methodcaller("table"))


def is_plain(X: Any) -> bool:
    """Tell whether NumPy's reading of `X` loses nothing: no label, no gap and no laziness."""
    rows = X if isinstance(X, list | tuple) else [X]
    return _adapter(X) in (_from_array, SparseSource.of) and not any(map(np.ma.isMaskedArray, rows))


def streamed(source: Source) -> Source:
    """Return a source that can be converted without a copy of a whole file."""
    if not source.is_mapped or source.mask is not None:
        return source
    chunked = _from_slices(source.values).named(source.names)
    return replace(chunked, weights=source.weights, origin=source.origin)


def _from_slices(X: Any) -> Source:
    """Read an array a run of rows at a time."""
    checks.table_shape(tuple(X.shape))
    return ChunkedSource(X, adapt=_adapted, blank=_adapted(np.empty((0, X.shape[1]), X.dtype)))


def _adapted(X: Any) -> Source:
    return _from_array(X) if type(X) is np.ndarray else _adapter(X)(X)


def _adapter(X: Any) -> Callable[[Any], Source]:
    return next(adapt for accepts, adapt in _ADAPTERS if accepts(X))


def _from_array(X: Any) -> Source:
    if np.ma.is_masked(X) and X.dtype != object:
        return Source(checks.real_array(X.data, "X"), mask=np.ma.getmaskarray(X))
    return Source(checks.real_array(X, "X"), is_mapped=isinstance(X, np.memmap))


def _from_tensor(X: Any) -> Source:
    if X.device.type != "cpu" or X.is_sparse or X.is_sparse_csr:
        raise TypeError(f"X is a {X.layout} tensor on {X.device}; pass X.to_dense().cpu()")
    plain = X.detach().float() if X.is_floating_point() and X.itemsize < 4 else X.detach()
    return replace(_from_array(plain.numpy()), origin=TensorOrigin(X))


def _from_anndata(X: Any) -> Source:
    if X.X is None:
        raise ValueError("the AnnData has no X; pass one of its layers or obsm arrays")
    source = _adapted(X.X).named(as_names(X.var_names))
    return replace(source, origin=AnnotatedOrigin(X, X.obs_names))


def _refuse_path(X: Any) -> Source:
    raise TypeError(f"X is text or a path, {str(X)[:80]!r}; read the file and pass its data")


def _refuse_lazy(X: Any) -> Source:
    raise TypeError(f"X is a lazy {type(X).__name__}; pass X.collect(), or a Dask collection")


#: The first that accepts `X` adapts it.
_ADAPTERS: list[tuple[Callable[[Any], bool], Callable[[Any], Source]]] = [
    (lambda X: isinstance(X, np.ndarray | list | tuple), _from_array),
    (lambda X: hasattr(type(X), "__fastsom_source__"), lambda X: X.__fastsom_source__()),
    (lambda X: isinstance(X, str | os.PathLike), _refuse_path),
    (lambda X: hasattr(type(X), "collect"), _refuse_lazy),
    (lambda X: is_from(X, "xarray"), lambda X: cube_source(X, _adapted)),
    (lambda X: is_from(X, "torch"), _from_tensor),
    (lambda X: hasattr(type(X), "var_names"), _from_anndata),
    (checks.is_dask, lambda X: DaskSource.of(X, _adapted)),
    (lambda X: hasattr(X, "columns"), FrameSource.of),
    (lambda X: hasattr(X, "tocsr"), SparseSource.of),
    (checks.slices, _from_slices),
    (lambda X: True, _from_array),
]
