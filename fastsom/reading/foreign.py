"""Refuse other tools' formats by name. They look like text tables, but have several headers."""

from fastsom.reading.rows import Row
from fastsom.reading.shape import Shape

# ESOM starts a line with % for each of the rows, the columns and their types, and for any names.
_FEWEST_ESOM_LINES = 3
# A few comments may come before them.
_ESOM_HEADER_LINES = 8
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}


def refuse_foreign_formats(top: list[Row], shape: Shape) -> None:
    """Raise if the `top` rows of a file are those of ESOM or Orange."""
    if _is_esom(top):
        raise ValueError(
            "this is an ESOM .lrn file; keep only the last of its lines that start with %, as "
            "the header, and remove that sign"
        )
    if len(top) > 1 and _are_orange_types(top[1], shape):
        raise ValueError("this is an Orange .tab file; remove its lines 2 and 3, or save it as CSV")


def _is_esom(top: list[Row]) -> bool:
    n_marked = sum(row[0].startswith("%") for row in top[:_ESOM_HEADER_LINES])
    return n_marked >= _FEWEST_ESOM_LINES


def _are_orange_types(row: Row, shape: Shape) -> bool:
    """Tell whether a row names mostly types, and cannot be data that has the same letters."""
    may_be_data = not shape.numeric or bool(shape.numbers(row))
    if shape.delimiter != "\t" or may_be_data:
        return False
    n_types = sum(cell in _ORANGE_TYPES for cell in row)
    return n_types > 1 and n_types > len(row) / 2
