"""The values and column names of a pandas or Polars data frame."""

from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.runtime.arrays import Array
from fastsom.runtime.extras import require


def frame_values(frame: Any) -> tuple[Array, tuple[str, ...] | None]:
    """Return the values, with NaN for missing ones, and the names unless they are mere numbers."""
    columns, dtypes = list(frame.columns), list(frame.dtypes)
    is_polars = hasattr(frame, "to_series")
    for position, (column, dtype) in enumerate(zip(columns, dtypes, strict=True)):
        if is_polars:
            is_real = dtype.is_numeric() or str(dtype) in ("Boolean", "Null")
        elif dtype == np.dtype(object):
            checks.real_array(frame.iloc[:, position].dropna(), f"column {column!r} of X")
            is_real = True
        else:
            is_real = dtype.kind in "biuf"
        if not is_real:
            raise TypeError(
                f"column {column!r} of X holds {dtype}, not real numbers; "
                "leave it out, or encode its text or dates as numbers"
            )
    names = tuple(map(str, columns)) if any(isinstance(c, str | tuple) for c in columns) else None
    if is_polars:
        alike = len(set(dtypes)) == 1 and (dtypes[0].is_float() or dtypes[0].is_integer())
        return (frame if alike else frame.cast(require("polars").Float64)).to_numpy(), names
    if len(set(dtypes)) == 1 and isinstance(dtypes[0], np.dtype) and dtypes[0].kind != "O":
        return frame.to_numpy(), names
    if np.dtype(object) in dtypes:
        frame = frame.where(frame.notna(), np.nan)
    return frame.to_numpy(np.float64, na_value=np.nan), names
