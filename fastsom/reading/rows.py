"""The records that may still belong to the table, and notes on the lines that do not."""

from collections.abc import Sequence

import polars as pl

#: A line's cells, stripped, and without the empty ones at its end.
Row = list[str]

#: Titles and footers are looked for within so many lines of a file's ends.
MARGIN = 50

# A note stays short enough to read.
_MOST_SPANS_NAMED = 20


def note(what: str, lines: Sequence[int], verb: str = "Passed over") -> list[str]:
    """Name some lines in a sentence, if there are any."""
    if not lines:
        return []
    spans = _spans(lines)
    listed = ", ".join(spans[:_MOST_SPANS_NAMED])
    if len(spans) > _MOST_SPANS_NAMED:
        listed += f" and others, {len(lines):,} in all"
    noun = "lines" if len(lines) > 1 else "line"
    return [f"{verb} {noun} {listed}: {what}."]


def _spans(lines: Sequence[int]) -> list[str]:
    """Spell the lines 1, 2, 3 and 7 as "1-3" and "7"."""
    runs: list[list[int]] = []
    for line in lines:
        if runs and line == runs[-1][-1] + 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


class Rows:
    """What is left of a file's records. A *place* counts these from 0, a *line* the file from 1."""

    def __init__(self, frame: pl.DataFrame, notes: list[str]) -> None:
        self.frame = frame
        self.notes = list(notes)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def cells(self) -> pl.Series:
        """The list of each row's cells, as they were split."""
        return self.frame["cells"]

    @property
    def lines(self) -> pl.Series:
        """The line on which each row starts."""
        return self.frame["line"]

    def at(self, places: Sequence[int] | slice) -> list[Row]:
        """Return a few rows, to be looked at one by one."""
        return [_trimmed(cells) for cells in self.cells[places].to_list()]

    def drop(self, is_dropped: pl.Series, what: str) -> None:
        """Pass over some rows, with a note that says `what` they are."""
        if is_dropped.any():
            self.notes += note(what, self.lines.filter(is_dropped).to_list())
            self.frame = self.frame.filter(~is_dropped)

    def drop_lines(self, lines: list[int], what: str) -> None:
        """Pass over those of some lines that are still here."""
        self.drop(self.lines.is_in(lines), what)


def _trimmed(cells: list[str]) -> Row:
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
