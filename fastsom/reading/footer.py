"""Find where the table ends and a footer starts."""

import re

from fastsom.data.notation import looks_numeric
from fastsom.reading.rows import MARGIN, Row, Rows
from fastsom.reading.shape import Shape, filled_cells

# Several words, a label, a footnote's star, a bracket, or any sign at the start.
_SIGN_OF_PROSE = re.compile(r"[\s:*(]|^\W")
_STARTS_WITH_SIGN = re.compile(r"\W")
# A name may be this much longer than those in the sample, and still be a name.
_SPARE_WORDS = 1


def footer_lines(rows: Rows, shape: Shape) -> list[int]:
    """Return the lines below the table."""
    last_rows = rows.at(slice(-MARGIN, None))
    end = len(last_rows) - _count_rows_set_apart(rows, shape)
    widths = rows.cells.tail(MARGIN).list.len()
    while end and _is_footer(last_rows[end - 1], widths[end - 1], shape):
        end -= 1
    return rows.lines.tail(MARGIN)[end:].to_list()


def _count_rows_set_apart(rows: Rows, shape: Shape) -> int:
    """Count the short last rows that a blank line sets apart: a footer, whatever they hold."""
    if _skips_lines_throughout(rows):
        return 0
    lines = rows.lines.tail(MARGIN).to_list()
    widths = rows.cells.tail(MARGIN).list.len().to_list()
    count = 0
    for place in reversed(range(1, len(lines))):
        if widths[place] >= shape.width:
            break
        if lines[place] > lines[place - 1] + 1:
            count = len(lines) - place
    return count


def _skips_lines_throughout(rows: Rows) -> bool:
    """Tell whether blank lines also stand far above the end, so that they set nothing apart."""
    n_above = len(rows) - MARGIN
    return n_above > 0 and bool(rows.lines[n_above] - rows.lines[0] > n_above)


def _is_footer(row: Row, n_cells: int, shape: Shape) -> bool:
    """Tell prose from a last row that is short of cells."""
    if shape.is_remark(row):
        return not _is_name_alone(row, shape) and not _is_row_of_gaps(row, n_cells, shape)
    if len(row) < shape.width and _is_sentence(row[0], shape):
        return True
    return shape.is_spaced and len(row) != shape.width and not looks_numeric(row[0])


def _is_name_alone(row: Row, shape: Shape) -> bool:
    """Tell whether a row is one plain word, in a table whose rows start with a name."""
    filled = filled_cells(row)
    starts_with_names = 0 not in shape.numeric
    return starts_with_names and len(filled) == 1 and not _SIGN_OF_PROSE.search(filled[0])


def _is_row_of_gaps(row: Row, n_cells: int, shape: Shape) -> bool:
    """Tell whether a line has all of a row's cells, and text only where the others have such."""
    is_prose = shape.is_note(row) or _is_sentence(row[0], shape) or _STARTS_WITH_SIGN.match(row[0])
    return n_cells == shape.width and not shape.in_numeric_columns(row) and not is_prose


def _is_sentence(cell: str, shape: Shape) -> bool:
    return ": " in cell or len(cell.split()) > shape.most_words + _SPARE_WORDS
