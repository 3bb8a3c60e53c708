"""Whatever carries labels is matched by label here, or refused.

The labels 0, 1, 2 and so on are what a library gives to data that have none. They are matched with
each other, and otherwise stand for positions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from fastsom.runtime.arrays import Indices
from fastsom.runtime.extras import require

type Names = tuple[str, ...]
#: The names of the levels of a MultiIndex. Any other index has none.
type Levels = tuple[str | None, ...]
# More labels than this would drown an error message.
_LISTED = 12


def is_from(value: Any, library: str) -> bool:
    """Tell whether a value is of a type from some library, without importing that."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def as_names(labels: Iterable[object]) -> Names:
    """Spell labels of any type as text."""
    return tuple(map(str, labels))


def numbered(count: int) -> Names:
    """Return the labels of things that have none."""
    return as_names(range(count))


def is_numbered(names: Names | None) -> bool:
    """Tell whether there are no names, beyond the positions."""
    return not names or (names[0] == "0" and names == numbered(len(names)))


def respelled(have: Names, want: Names) -> Names:
    """Spell whole numbers as the wanted labels do, if that finds them all: 5 and 5.0 are one."""
    missing = set(want) - set(have)
    if not missing:
        return have
    spellings = {name.removesuffix(".0"): name for name in missing}
    names = tuple(spellings.get(name.removesuffix(".0"), name) for name in have)
    return names if set(want) <= set(names) else have


def order_of(have: Names | None, want: Names | None, what: str, whose: str) -> Indices | None:
    """Return where each wanted label is among those at hand, or None to go by position."""
    if have is None or have == want:
        return None
    if want is None:
        if not is_numbered(have) and set(have) == set(numbered(len(have))):
            raise ValueError(
                f"{what} are numbered out of order, and {whose} have no names to match them to; "
                "sort them, or pass a plain array to go by position"
            )
        return None
    have = respelled(have, want)
    wanted = set(want)
    places = {name: place for place, name in enumerate(have)}
    if wanted.isdisjoint(places) and (is_numbered(have) or is_numbered(want)):
        return None
    missing = [name for name in want if name not in places][:_LISTED]
    unknown = [name for name in have if name not in wanted][:_LISTED]
    if missing or unknown:
        raise ValueError(f"{what} are not {whose}: missing {missing}, unknown {unknown}")
    if not len(places) == len(have) == len(want):
        raise ValueError(f"{what} cannot be matched to {whose}: a name is repeated")
    return np.array([places[name] for name in want])


def index_of(values: Any) -> Any:
    """Return the labels of the first axis of a pandas or xarray object, or else None."""
    if is_from(values, "xarray"):
        return values.indexes.get(values.dims[0]) if values.ndim else None
    return getattr(values, "index", None) if is_from(values, "pandas") else None


def by_label(values: Any, names: Names | None, name: str, each: str) -> Any:
    """Put values for each feature or unit in the order of the `names`, or of the numbers."""
    if isinstance(values, Mapping):
        have = as_names(values)
        values = np.array(list(values.values()))
        names = names or numbered(len(have))
        if set(names).isdisjoint(have):
            raise ValueError(f"the keys of {name} name no {each}")
    elif (index := index_of(values)) is not None:
        have = as_names(index)
    else:
        return values
    order = order_of(have, names or numbered(len(have)), f"the labels of {name}", f"the {each}s")
    return values if order is None else getattr(values, "iloc", values)[order]


def by_row(values: Any, index: Any, name: str) -> Any:
    """Put values in the order of the rows that have this pandas index."""
    if index is None or index_of(values) is None:
        return values
    values = with_levels_of(index, values, name)
    own = index_of(values)
    if own.equals(index):
        return values
    if own.is_unique and own.nlevels == index.nlevels:
        order = own.get_indexer(index)
        if (order >= 0).all():
            return getattr(values, "iloc", values)[order]
    if np.array_equal(own, np.arange(len(index))):
        return values
    cause = "lacks some of its labels" if own.is_unique else "repeats labels, in another order"
    raise ValueError(
        f"{name} cannot be matched to the rows of X: its index {cause}. "
        f"Reindex it, or pass np.asarray({name}) to go by position"
    )


def with_levels_of(index: Any, values: Any, name: str) -> Any:
    """Put the levels of some values' MultiIndex in another's order. pandas compares by place."""
    if not is_from(values, "pandas") or index_of(values) is None:
        return values
    have = list(values.index.names)
    want = list(index.names)
    if not _are_moved(have, want):
        return values
    if set(have) != set(want) or len(set(want)) < len(want):
        raise ValueError(
            f"{name} cannot be matched to X: its index has the levels {have}, and X has {want}"
        )
    return values.reorder_levels(want)


def _are_moved(have: Sequence[Any], want: Sequence[Any]) -> bool:
    """Tell whether a named level of a MultiIndex stands in another place."""
    return len(have) == len(want) and any(
        level is not None and level in have and level != other
        for level, other in zip(want, have, strict=True)
    )


def levels_of(*indexes: Any) -> Levels:
    """Return the names of the levels of those indexes that have several."""
    nested = [index for index in indexes if getattr(index, "nlevels", 1) > 1]
    return tuple(None if name is None else str(name) for index in nested for name in index.names)


def require_levels(have: Levels, want: Levels, what: str, whose: str) -> None:
    """Refuse labels whose levels are swapped. As tuples, they could match the wrong ones."""
    if _are_moved(have, want):
        raise ValueError(
            f"{what} have the levels {list(have)}, and {whose} have {list(want)}; "
            "put them in that order, with reorder_levels"
        )


def by_position(values: Any) -> Any:
    """Strip values of their labels, so that they are paired with the rows as they stand."""
    if hasattr(values, "to_dask_array"):
        return values.to_dask_array()
    if is_from(values, "xarray"):
        return values.data
    if is_from(values, "pyarrow") and hasattr(values, "columns"):
        return np.ma.column_stack([unpacked(column) for column in values.columns])
    return np.asarray(values) if hasattr(values, "columns") else unpacked(values)


def unpacked(values: Any) -> Any:
    """Return a series of pandas, Polars or Arrow as an array, and anything else as it is.

    Their own conversions lose something. Arrow's gives the nulls of a dictionary its last level,
    and all three turn whole numbers with gaps into floats, in which long ones run together.
    """
    is_series = hasattr(values, "null_count") or hasattr(values, "hasnans")
    if not is_series or hasattr(values, "columns"):
        return values
    import narwhals as nw

    if is_from(values, "pyarrow"):
        pa = require("pyarrow")
        values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and series.dtype.is_integer() and series.null_count():
        return np.ma.array(series.fill_null(0).to_numpy(), mask=series.is_null().to_numpy())
    return np.asarray(values)
