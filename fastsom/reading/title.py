"""Find where a title ends and the table starts."""

import itertools

from fastsom.reading.rows import Row, Rows
from fastsom.reading.shape import Shape


def count_title_rows(top: list[Row], rows: Rows, shape: Shape) -> int:
    """Return how many of the `top` rows stand above the header, or else above the data."""
    places = [place for place, row in enumerate(top) if not shape.is_remark(row)]
    if not places:
        return 0
    for place, next_place in itertools.pairwise(places):
        row = top[place]
        below = top[next_place]
        if shape.numeric:
            is_next_line = rows.lines[next_place] == rows.lines[place] + 1
            is_title = _is_title_over_header(row, below, is_next_line, shape)
        else:
            is_title = _is_padded_title(row, below, n_cells=len(rows.cells[place]))
        if not is_title:
            return place
    return places[-1]


def _is_title_over_header(row: Row, below: Row, is_next_line: bool, shape: Shape) -> bool:
    """In a table with numbers, a title stands apart from a later row that has none.

    A row that does not stand apart is the header, and the one `below` may hold its units.
    """
    if _is_data(row, shape) or shape.numbers(below):
        return False
    return not is_next_line or len(row) < len(below) or shape.is_spaced


def _is_data(row: Row, shape: Shape) -> bool:
    return len(row) >= shape.width and len(shape.numbers(row)) > len(shape.numeric) / 2


def _is_padded_title(row: Row, below: Row, n_cells: int) -> bool:
    """In a table of text, a title is known by the empty cells with which a spreadsheet pads it."""
    return len(row) < len(below) and n_cells == len(below)
