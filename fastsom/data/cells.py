"""One column of any library, as numbers or as codes for its distinct values."""

import datetime
import numbers
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from fastsom.data.labels import is_from, unpacked
from fastsom.runtime.arrays import Array, Floats, Indices
from fastsom.runtime.extras import require

#: The code of a missing value.
NO_LEVEL = -1
_MICROSECONDS_A_DAY = 86_400e6
_REAL = numbers.Real | np.bool_ | Decimal


class Cells(NamedTuple):
    """A column. Of the kind "text" or "category", its `values` are codes into its `levels`."""

    kind: str  #: or else "number", "boolean", "duration" in days, or "date" in days from 1970
    values: Array
    levels: Array = np.empty(0, object)
    given: Any = None  #: the column of numbers as it was, in which long whole ones are still apart
    order: tuple[str, ...] = ()  #: all levels from the lowest on, if the column's type ranks them

    @property
    def is_coded(self) -> bool:
        """Whether the values are codes."""
        return self.kind in ("text", "category")

    def per_level(self, numbers: Any) -> Floats:
        """Give each cell the number of its level, or NaN."""
        return np.asarray(np.append(np.nan, np.asarray(numbers, float))[self.values + 1])

    @property
    def is_missing(self) -> Array:
        """Which cells are empty."""
        return np.asarray(self.values == NO_LEVEL if self.is_coded else np.isnan(self.values))


def cells_of(series: Any) -> Cells:
    """Read a series of pandas or of narwhals."""
    cells = _from_pandas(series) if is_from(series, "pandas") else _from_narwhals(series)
    return cells._replace(order=_order_of(series)) if cells.kind == "category" else cells


def _order_of(series: Any) -> tuple[str, ...]:
    """Return the levels of an ordered Categorical of pandas or Arrow, or of an Enum."""
    native = series if is_from(series, "pandas") else series.to_native()
    if is_from(native, "pyarrow"):
        levels = native.combine_chunks().dictionary.to_pylist() if native.type.ordered else ()
    else:
        is_ordered = getattr(native.dtype, "ordered", type(native.dtype).__name__ == "Enum")
        levels = native.dtype.categories if is_ordered else ()
    return tuple(map(level_text, levels))


def level_text(level: Any) -> str:
    """Spell a level."""
    is_whole = isinstance(level, float) and level.is_integer()
    return str(int(level)) if is_whole else str(level).strip()


def days(moments: Array) -> Floats:
    """Count the days from 1970 to some dates, or those in some durations."""
    spans = moments - np.datetime64(0, "s") if moments.dtype.kind == "M" else moments
    return np.asarray(spans / np.timedelta64(1, "D"))


def moments(counts: Floats) -> Array:
    """Return the dates that lie so many days from 1970."""
    return (counts * _MICROSECONDS_A_DAY).astype("M8[us]")


def _from_pandas(series: Any) -> Cells:
    kind = series.dtype.kind
    if kind in "biuf":
        values = series.to_numpy(np.float64, na_value=np.nan)
        return Cells("boolean" if kind == "b" else "number", values, given=series)
    if kind in "mM":
        dtype = f"{kind}8[us]"
        if hasattr(series.dtype, "pyarrow_dtype"):  # pandas cannot convert its dates with nulls
            series = require("pyarrow").array(series)
        return Cells("date" if kind == "M" else "duration", days(np.asarray(series, dtype)))
    try:
        codes, levels = series.factorize()
    except (TypeError, NotImplementedError):  # lists and the like
        codes, levels = series.map(str, na_action="ignore").factorize()
    if series.dtype.name == "category":
        return Cells("category", codes, np.asarray(levels, object))
    return _from_objects(Cells("text", codes, np.asarray(levels, object)))


def _from_narwhals(series: Any) -> Cells:
    import narwhals as nw

    dtype = series.dtype
    if dtype != nw.Boolean and 0 < len(series) == series.null_count():
        return Cells("number", np.full(len(series), np.nan))
    if dtype.is_numeric() or dtype == nw.Boolean:
        plain = series if dtype.is_integer() else series.cast(nw.Float64)  # Arrow would not round
        values = np.asarray(plain.to_numpy(), np.float64)
        return Cells("boolean" if dtype == nw.Boolean else "number", values, given=series)
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return Cells("duration" if dtype == nw.Duration else "date", days(series.to_numpy()))
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        texts = [None if each is None else str(each) for each in series.to_list()]
        levels, codes = _coded(np.array(texts, object))
        return Cells("text", codes, levels)
    text = series.cast(nw.String)
    found = text.drop_nulls().unique().to_list()
    coded = text.replace_strict(found, list(range(len(found))), return_dtype=nw.Int64)
    kind = "text" if dtype == nw.String else "category"
    return Cells(kind, coded.fill_null(NO_LEVEL).to_numpy(), np.array(found, object))


def _from_objects(cells: Cells) -> Cells:
    """See whether Python objects are all booleans, numbers, dates or durations."""
    for kind, types in [("boolean", bool | np.bool_), ("number", _REAL)]:
        if all(isinstance(level, types) for level in cells.levels):
            given = np.append(np.array([None]), cells.levels)[cells.values + 1]
            values = cells.per_level(cells.levels)
            return Cells(kind if len(cells.levels) else "number", values, given=given)
    if all(isinstance(level, datetime.date) for level in cells.levels):
        return Cells("date", cells.per_level(days(cells.levels.astype("M8[us]"))))
    if all(isinstance(level, datetime.timedelta) for level in cells.levels):
        return Cells("duration", cells.per_level(days(cells.levels.astype("m8[us]"))))
    return cells


def cells_of_array(values: Array) -> Cells:
    """Read a column of a NumPy array of any type."""
    if values.dtype.kind in "biuf":
        floats = np.ma.filled(values.astype(float), np.nan)
        return Cells("boolean" if values.dtype.kind == "b" else "number", floats, given=values)
    levels, codes = _coded(values.astype(object))
    return _from_objects(Cells("text", codes, levels))


def is_missing(label: Any) -> bool:
    """Know None, NaN, NaT, NA and `np.ma.masked`: none of the last four equals itself."""
    same = label == label
    return label is None or not (isinstance(same, bool | np.bool_) and same)


def _coded(labels: Array) -> tuple[Array, Indices]:
    """Return the distinct objects as they come, and each one's code."""
    codes = dict.fromkeys(labels, NO_LEVEL)
    levels = [label for label in codes if not is_missing(label)]
    codes.update(zip(levels, range(len(levels)), strict=True))
    return np.fromiter(levels, object), np.fromiter(map(codes.get, labels), np.intp, len(labels))


def classes(labels: Any, name: str = "labels") -> tuple[Array, Indices]:
    """Return the sorted distinct labels, and each label's place among them or `NO_LEVEL`."""
    labels = unpacked(labels)
    if isinstance(labels, list | tuple):  # NumPy would turn a NaN among text into "nan"
        kept = [label for label in labels if not is_missing(label)]
        given = np.asarray(kept)
        present = np.array([not is_missing(each) for each in labels])
    else:
        given = np.asarray(labels)
        present = ~np.ma.getmaskarray(np.asanyarray(labels))
        if given.dtype.kind in "fmM":
            present &= ~np.isnan(given)
        given = given[present]
    if given.dtype == object:
        levels, codes = _coded(given)
        try:
            order = np.argsort(levels)
        except TypeError as error:
            raise TypeError(f"{name} must be all text or all numbers") from error
        distinct, places = levels[order], np.append(NO_LEVEL, np.argsort(order))[codes + 1]
    else:
        distinct, places = np.unique(given, return_inverse=True)
    if places.ndim > 1:
        raise ValueError(f"{name} needs one value per row, not shape {places.shape}")
    codes = np.full(present.shape, NO_LEVEL)
    codes[present] = places
    return distinct, codes
