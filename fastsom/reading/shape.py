"""What most rows of a table look like. Titles, headers and footers are told by how they differ."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from fastsom.data.notation import looks_numeric
from fastsom.reading.quoting import SPACES
from fastsom.reading.rows import Row, Rows
from fastsom.runtime.arrays import spread_indices

# Enough rows, from all over the file, to outvote titles and footers.
_TRIED_ROWS = 60
# A last column may be mostly empty, so a greater width than the commonest is the table's if it is
# at least this share as common. A rarer one is a fault of its lines.
_RARE_WIDTH_SHARE = 1 / 4
# A title or a footnote may stand twice in a sample, and an answer more often.
_RECURS = 3
#: So many columns tell a title, a header and a row apart.
TRIED_COLUMNS = 1000
# "#1" and "#N/A" are cells.
_COMMENT_MARK = re.compile(r"#(?: |$)")


@dataclass(frozen=True)
class Shape:
    """What a sample of rows shows of a table.

    Attributes
    ----------
    width : int
        The number of columns.
    n_used : int
        The number of columns that hold anything.
    numeric : list of int
        The columns in which at least half of the values are numbers, among those that are tried.
    most_words : int
        The most words in the first cell of a full row.
    gaps : frozenset of str
        All text that stands for a missing value.
    delimiter : str or None
        None for a workbook.
    answers : frozenset of (int, str)
        The cells that recur in their columns.
    """

    width: int
    n_used: int
    numeric: list[int]
    most_words: int
    gaps: frozenset[str]
    delimiter: str | None
    answers: frozenset[tuple[int, str]] = frozenset()

    @property
    def is_spaced(self) -> bool:
        """Whether spaces part the cells, so that a line of prose may have any width."""
        return self.delimiter == SPACES

    def in_numeric_columns(self, row: Row) -> list[str]:
        """Return what a row holds where numbers are expected, apart from gaps."""
        return [cell for cell in self._numeric_cells(row) if cell not in self.gaps]

    def numbers(self, row: Row) -> list[str]:
        """Return the numbers that a row holds where they are expected."""
        return [cell for cell in self._numeric_cells(row) if looks_numeric(cell)]

    def _numeric_cells(self, row: Row) -> list[str]:
        return [row[column] for column in self.numeric if column < len(row)]

    def is_remark(self, row: Row) -> bool:
        """Tell whether a line is prose, and so neither header nor data."""
        return self.is_note(row) or self._is_sparse_text(row)

    def is_note(self, row: Row) -> bool:
        """Tell whether a line is marked as prose, by a "#" or a label."""
        return self._is_comment(row) or self._is_labeled(row)

    def _is_comment(self, row: Row) -> bool:
        """Tell whether a line starts with "#" and is no header whose first name does."""
        may_be_header = len(row) == self.width and not self.is_spaced
        return bool(_COMMENT_MARK.match(row[0])) and not may_be_header

    def _is_labeled(self, row: Row) -> bool:
        """Tell whether a line starts with a label, such as "Date:", and is no full row."""
        filled = filled_cells(row)
        return filled[0].endswith(":") and (len(filled) == 1 or len(filled) < self.n_used)

    def _is_sparse_text(self, row: Row) -> bool:
        """Tell whether a line has no data, and fills at most half of the columns."""
        if self.numbers(row) or self.gaps.issuperset(row) or self._repeats_answers(row):
            return False
        return len(filled_cells(row)) <= self.n_used / 2

    def _repeats_answers(self, row: Row) -> bool:
        """Tell whether all that a line holds recurs in its columns, as a ticked box does."""
        return all(not cell or (column, cell) in self.answers for column, cell in enumerate(row))


def filled_cells(row: Row) -> list[str]:
    """Return the cells that are not empty."""
    return [cell for cell in row if cell]


def learn_shape(rows: Rows, gaps: frozenset[str], delimiter: str | None) -> Shape:
    """Learn from rows all over the file how wide it is, and which columns hold numbers."""
    sample = _sample(rows)
    width = _width(sample)
    columns = list(itertools.zip_longest(*sample, fillvalue=""))[:width]
    values = [[cell for cell in column if cell not in gaps] for column in columns]
    cell_counts = Counter(cell for row in sample for cell in enumerate(row[:TRIED_COLUMNS]))
    return Shape(
        width=width,
        n_used=sum(map(bool, values)),
        numeric=[
            column
            for column, cells in enumerate(values[:TRIED_COLUMNS])
            if _are_mostly_numbers(cells)
        ],
        most_words=max(len(row[0].split()) for row in sample if len(row) >= width),
        gaps=gaps,
        delimiter=delimiter,
        answers=frozenset(cell for cell, count in cell_counts.items() if count >= _RECURS),
    )


def _sample(rows: Rows) -> list[Row]:
    """Return some rows. If any hold numbers, those without are likely prose and are left out."""
    sample = rows.at(spread_indices(len(rows), _TRIED_ROWS).tolist())
    with_numbers = [row for row in sample if any(map(looks_numeric, row))]
    return with_numbers or sample


def _width(sample: list[Row]) -> int:
    counts = Counter(map(len, sample))
    fewest = _RARE_WIDTH_SHARE * max(counts.values())
    return max(width for width, count in counts.items() if count >= fewest)


def _are_mostly_numbers(cells: list[str]) -> bool:
    return bool(cells) and sum(map(looks_numeric, cells)) >= len(cells) / 2
