"""Write a map's guesses into a column of a frame, in that column's own type.

The other cells are never turned into numbers and back. A column changes its type only if that
cannot hold the guesses: whole numbers become floats, and a category gains the levels that it lacks.
"""

import datetime
import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np

from fastsom.data.cells import days, level_text, moments
from fastsom.data.columns import Column
from fastsom.data.columns.levels import level_key
from fastsom.data.notation import NUMERAL
from fastsom.runtime.arrays import Array, Floats

# Up to here, a float64 holds every whole number.
_EXACT_IN_FLOAT = 2**53
# As levels, cells of these types are stored as their numbers or their counts of days.
_COUNTED = numbers.Number, np.bool_, datetime.date, datetime.timedelta
# What stands for a cell of each type, where the column shows none.
_EXAMPLES = {
    nw.Boolean: False,
    nw.Date: datetime.date.min,
    nw.Datetime: datetime.datetime.min,
    nw.Duration: datetime.timedelta(),
}


def filled(given: Any, is_new: Array, guesses: Array, column: Column) -> Any:
    """Return a native series like the given one, with guesses in the cells that are to be new.

    The guesses are what `Column.decoded` gives: a number, a date or a level for each row.
    """
    series = nw.from_native(given, series_only=True)
    keeps_any = bool((~is_new & ~series.is_null().to_numpy()).any())
    if column.levels:
        new, fits = _levels_for(series, guesses[is_new], column)
    else:
        values = days(guesses[is_new]) if column.is_date else guesses[is_new]
        new, fits = _numbers_for(series, values, column, keeps_any)
    cells = np.full(len(series), np.nan if new.dtype == float else None, new.dtype)
    cells[is_new] = new
    merge: Callable[..., Any] = _in_pandas
    if series.implementation.is_polars():
        merge = _in_polars
    elif series.implementation.is_pyarrow():
        merge = _in_arrow
    old = series.to_native()
    return merge(nw.get_native_namespace(series), old, cells, is_new if keeps_any else None, fits)


def _example(series: Any) -> Any:
    """Return a Python object like the series' cells, or None if nothing tells what they are."""
    is_observed = ~series.is_null().to_numpy()
    if is_observed.any():
        first = int(is_observed.argmax())
        return series[first : first + 1].to_list()[0]
    if series.dtype.is_integer():
        return 0
    return _EXAMPLES.get(type(series.dtype))


def _numbers_for(
    series: Any, values: Floats, column: Column, keeps_any: bool
) -> tuple[Array, bool]:
    """Spell numbers as a series does, and tell whether its type can hold them."""
    example = _example(series)
    if series.dtype.is_float() and not (example is None and column.is_date):
        return values, True
    if isinstance(example, str) and keeps_any:
        return _objects(values, column.written), True
    if isinstance(example, numbers.Integral) and not isinstance(example, bool):
        observed = np.asarray(series.drop_nulls().to_numpy(), float)
        if np.abs(observed).max(initial=0) < _EXACT_IN_FLOAT:
            return values, False
    if example is None or isinstance(example, str):
        return (_objects(moments(values)) if column.is_date else values), False
    return _like(example, series.dtype, values), True


def _levels_for(series: Any, levels: Array, column: Column) -> tuple[Array, bool]:
    """Spell levels as a series does, and tell whether its type can hold them."""
    example = _example(series)
    is_spelled = example is not None or series.dtype in (nw.Enum, nw.Categorical)
    if is_spelled and not isinstance(example, _COUNTED):
        spellings = {level_text(cell): cell for cell in series.drop_nulls().unique().to_list()}
        return np.fromiter((spellings.get(level, level) for level in levels), object), True
    keys = {level: level_key(level) for level in column.levels}
    if not all(NUMERAL.fullmatch(keys[level]) for level in set(levels) - {None}):
        return levels, series.dtype == nw.String
    if isinstance(example, numbers.Integral) and not isinstance(example, bool):
        own = series.drop_nulls().unique().to_list()
        codes = {level_text(float(code)): code for code in own if column.may_be_rounded}
        spelled = (keys.get(level) for level in levels)
        cells = (key and codes.get(key, round(Decimal(key))) for key in spelled)
        return np.fromiter(cells, object), True
    values = np.array([keys.get(level, "nan") for level in levels], float)
    if example is not None:
        return _like(example, series.dtype, values), True
    if set(column.levels) <= {"True", "False"}:
        return _like(False, None, values), False
    return values, False


def _like(example: Any, dtype: Any, values: Floats) -> Array:
    """Return numbers as objects of an example's type. Dates and durations are counted in days."""
    unit = getattr(dtype, "time_unit", "us").replace("ns", "us")  # Python has no nanoseconds
    if isinstance(example, bool | np.bool_):
        return _objects(values, lambda value: value >= 0.5)
    if isinstance(example, numbers.Integral):
        return _objects(values, round)
    if isinstance(example, Decimal):
        digits = "" if dtype == nw.Object else f".{max(-int(example.as_tuple().exponent), 0)}f"
        return _objects(values, lambda value: Decimal(format(value, digits)))
    if isinstance(example, datetime.timedelta):
        return _objects((moments(values) - np.datetime64(0, "us")).astype(f"m8[{unit}]"))
    if isinstance(example, datetime.datetime):
        zone = datetime.UTC if example.tzinfo or getattr(dtype, "time_zone", None) else None
        instants = moments(values).astype(f"M8[{unit}]")
        return _objects(instants, lambda instant: instant.replace(tzinfo=zone))
    if isinstance(example, datetime.date):
        return _objects(moments(np.round(values)).astype("M8[D]"))
    return values


def _objects(values: Array, convert: Any = lambda value: value) -> Array:
    """Turn values into Python objects, and an unknown one into None."""
    objects = np.full(len(values), None)
    is_known = ~np.isnan(values)
    objects[is_known] = np.fromiter(map(convert, values[is_known].tolist()), object)
    return objects


# Each of these makes a series of `cells`, in the type of the old one if they fit it. Where `is_new`
# is given and false, it has the old cells.


def _in_pandas(pd: Any, old: Any, cells: Array, is_new: Array | None, fits: bool) -> Any:
    dtype = old.dtype
    if dtype.name == "category":
        levels = dtype.categories.union(pd.Series(cells).dropna().unique().tolist(), sort=False)
        dtype = pd.CategoricalDtype(levels, dtype.ordered)
    elif isinstance(dtype, np.dtype) and dtype.kind in "biu" and pd.isna(cells).any():
        dtype = object  # NumPy's own types have no gaps
    elif not fits and (is_new is None or dtype.name != "object"):
        dtype = pd.Series(cells).infer_objects().dtype
    new = pd.Series(cells, old.index, dtype, old.name)
    return new if is_new is None else new.where(is_new, old.astype(dtype).array)


def _in_polars(pl: Any, old: Any, cells: Array, is_new: Array | None, fits: bool) -> Any:
    new = pl.Series(old.name, cells.tolist() if cells.dtype == object else cells, nan_to_null=True)
    dtype = old.dtype if fits else new.dtype
    if dtype == pl.Enum:
        levels = pl.concat([dtype.categories, new.cast(pl.String).drop_nulls()])
        dtype = pl.Enum(levels.unique(maintain_order=True))
    new = new.cast(dtype)
    return new if is_new is None else new.zip_with(pl.Series(is_new), old.cast(dtype))


def _in_arrow(pa: Any, old: Any, cells: Array, is_new: Array | None, fits: bool) -> Any:
    is_dictionary = pa.types.is_dictionary(old.type)
    plain = old.type.value_type if is_dictionary else old.type
    new = pa.chunked_array([pa.array(cells, plain if fits else None, from_pandas=True)])
    if is_new is not None:
        new = pa.compute.if_else(is_new, new, old.cast(new.type))
    return new.dictionary_encode().cast(old.type) if is_dictionary and fits else new
