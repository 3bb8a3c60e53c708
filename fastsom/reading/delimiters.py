"""Find the delimiter that splits a file's lines into a table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from fastsom.data.notation import looks_numeric
from fastsom.reading.quoting import SPACES, split_cells
from fastsom.runtime.arrays import spread_indices

#: In order of preference.
DELIMITERS = ("\t", ";", "|", ",", SPACES)

_BONUS = {
    # Cells seldom hold these, so a line that they split at all is seldom split by anything else.
    "\t": 0.3,
    ";": 0.3,
    "|": 0.3,
    ",": 0.0,
    # Spaces split any text, and find the numbers in an address.
    SPACES: -0.3,
}
# Lines from all over the file, so that a long title cannot outvote the table.
_TRIED_LINES = 100
# The header is among the top lines, and a sample from all over the file may miss it.
_TRIED_TOP_LINES = 10
# The start of a row tells enough, and a row may have 100,000 cells.
_TRIED_CELLS = 50
# A mark that splits no more than this share of the lines is a part of their text.
_STRAY_SHARE = 1 / 3
_NUMBER_WITH_DECIMAL_COMMA = r"^-?\d+(,\d+)?$"


def find_delimiter(lines: pl.Series, candidates: Sequence[str]) -> tuple[str, int]:
    """Return the delimiter that gives most lines one width and numbers, and that width."""
    tried = _sample(lines)
    best = (candidates[0], 1)
    if _is_one_column_with_decimal_commas(tried):
        return best
    highest = 0.0
    for delimiter in candidates:
        score, width = _score(tried, delimiter)
        if score > highest:
            best = (delimiter, width)
            highest = score
    return best


def _sample(lines: pl.Series) -> pl.Series:
    """Return some lines from the top and from all over, without blank ones and comments."""
    top = np.arange(min(len(lines), _TRIED_TOP_LINES))
    sample = lines.gather(np.union1d(top, spread_indices(len(lines), _TRIED_LINES)))
    is_blank = sample.str.strip_chars() == ""
    is_comment = sample.str.starts_with("# ")
    return sample.filter(~is_blank & ~is_comment)


def _is_one_column_with_decimal_commas(lines: pl.Series) -> bool:
    if len(lines) <= 1 or "," in lines[0]:
        return False
    return lines[1:].str.contains(_NUMBER_WITH_DECIMAL_COMMA).all()


def _score(lines: pl.Series, delimiter: str) -> tuple[float, int]:
    """Return how much a delimiter makes lines look like a table, and that table's width."""
    no_table = (0.0, 1)
    split = lines.to_frame("text").select(split_cells(delimiter, has_quotes=True))
    rows = [row for row in split.to_series().to_list() if len(row) > 1]
    split_share = len(rows) / max(len(lines), 1)
    if split_share <= _STRAY_SHARE:
        return no_table
    width, n_of_that_width = Counter(map(len, rows)).most_common(1)[0]
    numeric_share = _numeric_share([row for row in rows if len(row) == width])
    if delimiter == SPACES and not numeric_share:  # these are the words of one column
        return no_table
    # The shares of lines that are split at all and that are split alike, under one division, so
    # that equal scores are equal to the bit and the preferred delimiter wins.
    regularity = (len(rows) + n_of_that_width) / len(lines)
    return regularity + numeric_share + _BONUS.get(delimiter, 0.0), width


def _numeric_share(rows: list[list[str]]) -> float:
    """Return the share of numbers among the cells that are not empty."""
    cells = [cell.strip() for row in rows for cell in row[:_TRIED_CELLS]]
    filled = [cell for cell in cells if cell]
    return sum(map(looks_numeric, filled)) / max(len(filled), 1)
