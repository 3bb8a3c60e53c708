"""Checks of the arguments other than the data. Each returns the value in its working form."""

import math
import numbers
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data.labels import unpacked
from fastsom.runtime.arrays import Array, Floats, frozen
from fastsom.runtime.limits import MAX_MAGNITUDE

# Weights on disk are checked in blocks, so that they are never copied whole.
_WEIGHTS_AT_ONCE = 2**16
# The inner tasks of Dask's three kinds of shuffle and of its joins. Persisting removes them.
_SHUFFLE_STEP = re.compile(
    "zpartd|split-.*shuffle|shuffle-transfer|hash-join-transfer|inter-.*join"
)


def option(value: object, name: str, choices: Collection[str]) -> str:
    """Check that `value` is one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; use one of {', '.join(map(repr, choices))}")
    return str(value)


def integer(value: Any, name: str, low: int, high: float = math.inf) -> int:
    """Check that `value` is an integer from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not low <= value <= high:
        allowed = f"at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return int(value)


def non_negative(value: Any, name: str) -> float:
    """Check that `value` is one finite number, zero or above."""
    array = real_array(value, name)
    if array.ndim:
        raise TypeError(f"{name} must be one number, not an array of shape {array.shape}")
    if not 0 <= array < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {value}")
    return float(array)


def share(value: Any, name: str) -> float:
    """Check that `value` is one number between 0 and 1."""
    number = non_negative(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must be a share between 0 and 1, such as 0.01, not {value}")
    return number


def real_array(values: Any, name: str) -> Array:
    """Return `values` as an array of real numbers, without a copy where it is one already.

    What is masked becomes NaN.
    """
    values = unpacked(values)
    try:
        if isinstance(values, list | tuple) and any(
            isinstance(v, np.ma.MaskedArray) for v in values
        ):
            values = np.ma.stack(values)
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: its rows differ in length") from error
    if np.ma.is_masked(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.dtype.kind == "O":
        for position, value in np.ndenumerate(array):
            if value is not None and not isinstance(value, numbers.Real | np.bool_):
                where = f" at {list(position)}" if position else ""
                what = "text" if isinstance(value, str | bytes) else f"a {type(value).__name__}"
                raise TypeError(f"{name} has {what}{where}; it must hold real numbers")
        return array.astype(np.float64)
    require_real(array.dtype, name)
    return array


def require_real(dtype: np.dtype[Any], name: str) -> None:
    """Check that a dtype is boolean, integer or floating."""
    if dtype.kind not in "biuf":
        kinds = {"c": "complex values", "U": "text", "S": "text", "T": "text", "M": "dates"}
        found = kinds.get(dtype.kind, f"values of type {dtype}")
        raise TypeError(f"{name} has {found}; it must hold real numbers")


def slices(values: Any) -> bool:
    """Tell whether `values` is an array, of any library, that can be read a slice at a time."""
    has_dtype = isinstance(getattr(values, "dtype", None), np.dtype)
    return has_dtype and hasattr(values, "shape") and hasattr(values, "__getitem__")


def finite_array(values: Any, name: str, first: int = 0, *, gaps: bool = False) -> Floats:
    """Return a read-only float64 copy of values that may not be huge, nor missing without `gaps`.

    If they are part of a longer array, `first` is where they start.
    """
    if np.ma.is_masked(values) and not gaps:
        raise ValueError(f"{name} has masked entries; it must be complete")
    array = np.array(real_array(values, name), np.float64, order="C")
    known = np.where(np.isnan(array), 0, array) if gaps else array
    if array.size and not -MAX_MAGNITUDE <= known.min() <= known.max() <= MAX_MAGNITUDE:
        position = np.argwhere(~(np.abs(known) <= MAX_MAGNITUDE))[0]
        value = array[tuple(position)]
        position[:1] += first
        raise ValueError(
            f"{name} has {value} at {position.tolist()}; "
            f"it must be finite and at most {MAX_MAGNITUDE:g} in size"
        )
    array.setflags(write=False)
    return frozen(array)


def weights(values: ArrayLike, name: str, count: int, each: str) -> Floats:
    """Check for `count` weights, one for `each` row or feature."""
    return finite_array(weights_in_place(values, name, count, each), name)


def weights_in_place(values: Any, name: str, count: int, each: str) -> Any:
    """Check as `weights` does, a block at a time. An array is returned as it is, even on disk."""
    # A series would be sliced by its labels, and a Dask array of unknown length not at all.
    if not slices(values) or hasattr(values, "index") or np.isnan(values.shape).any():
        values = real_array(values, name)
    one_per(tuple(values.shape), name, count, each)
    blocks = (
        weights_from(start, values[start : min(start + _WEIGHTS_AT_ONCE, count)], name, each)
        for start in range(0, count, _WEIGHTS_AT_ONCE)
    )
    if not sum(block.any() for block in blocks):
        raise ValueError(f"{name} is all zero; at least one weight must be positive")
    return values


def weights_from(first: int, values: Any, name: str, each: str) -> Floats:
    """Check a run of weights that starts at `first`. All of these may be zero."""
    array = finite_array(values, name, first)
    if array.min() < 0:
        raise ValueError(f"{name} is negative at {each} {first + array.argmin()}: {array.min()}")
    return array


def one_per(shape: tuple[int, ...], name: str, count: int, each: str) -> None:
    """Check for the shape of `count` values."""
    if shape != (count,):
        raise ValueError(f"{name} needs one value per {each}, shape ({count},), not {shape}")


def labels(values: Iterable[object], name: str, count: int, each: str) -> tuple[str, ...]:
    """Check for `count` names, one for `each` feature or unit."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a sequence with one name per {each}, not {values!r}")
    names = tuple(map(str, values))
    if len(names) != count:
        raise ValueError(f"{name} needs one name per {each}, {count} in all, not {len(names)}")
    return names


def function(value: object, name: str) -> None:
    """Check that `value` is callable or None."""
    if value is not None and not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")


def generator(seed: object) -> np.random.Generator:
    """Make a random generator of our own. None seeds it afresh."""
    return np.random.default_rng(None if seed is None else integer(seed, "seed", 0))


def table_shape(shape: tuple[int, ...]) -> None:
    """Check that the data have rows and features."""
    if shape and not shape[0]:
        raise ValueError("X has no rows")
    if len(shape) > 2:
        raise ValueError(
            f"X must be 2-D, samples by features, but has shape {shape}; use X.reshape(len(X), -1) "
            "if the first axis holds the samples, or X.reshape(-1, X.shape[-1]) for pixels"
        )
    if len(shape) != 2:
        raise ValueError(
            f"X must be 2-D, samples by features, but has shape {shape}; "
            "use X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one sample"
        )
    if not shape[1]:
        raise ValueError("X has no features")


def label_lists(values: Any, n_units: int) -> tuple[tuple[str, ...], ...] | None:
    """Check for a list of labels per unit. A bare string is one label."""
    if values is None:
        return None
    lists = tuple((each,) if isinstance(each, str) else tuple(map(str, each)) for each in values)
    if len(lists) != n_units:
        raise ValueError(f"unit_labels needs one list per unit, {n_units} in all, not {len(lists)}")
    return lists


def varies_beyond_rounding(sds: Floats, means: Floats, dtype: Any) -> Array:
    """Tell which features are more than a constant with the rounding errors of its type."""
    rounding = 2.0**-22 if dtype == np.float32 else 2.0**-46
    return np.asarray(sds > rounding * np.abs(means))


def is_dask(X: Any) -> bool:
    """Tell whether `X` is a Dask array, frame or series."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "npartitions")


def has_fixed_order(collection: Any) -> bool:
    """Tell whether the rows always come in the same order. After a Dask shuffle they do not."""
    if not is_dask(collection):
        return True
    if hasattr(collection, "expr") and hasattr(collection, "to_dask_array"):
        steps = (type(step).__name__ for step in collection.expr.lower_completely().walk())
        if any("Shuffle" in step or "Join" in step for step in steps):
            return False
    names = {key[0] if isinstance(key, tuple) else key for key in collection.__dask_graph__()}
    return not any(_SHUFFLE_STEP.match(str(name)) for name in names)


def fixed_order(collection: Any) -> None:
    """Refuse to set anything beside rows whose order is not settled."""
    if not has_fixed_order(collection):
        raise UnorderedRowsError


class UnorderedRowsError(ValueError, AttributeError):
    """Something was to be paired with the rows of a shuffled Dask frame."""

    def __str__(self) -> str:
        return (
            "the order of a Dask frame's rows is not fixed after a merge, sort or shuffle, so they "
            "cannot be paired with weights, labels or results; use frame = frame.persist() before "
            "you select its columns, or som.assign(frame), which keeps each result with its row"
        )
