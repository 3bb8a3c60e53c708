"""Split lines into cells. A quote counts only if it encloses a whole cell."""

import re

import polars as pl

#: As a delimiter, a space stands for any run of white space.
SPACES = " "

# What stands between a cell's quotes, where a quote is doubled.
_INSIDE_QUOTES = r'(?:[^"]|"")*'
_QUOTED = f'"{_INSIDE_QUOTES}"'
# R's write.table puts a backslash before a quote.
_QUOTED_OR_WORD = r'"(?:[^"\\]|\\.|"")*"|\S+'
# A quote that is not closed within so many lines is just a character.
_MOST_LINES_IN_A_CELL = 200


def split_cells(delimiter: str, has_quotes: bool) -> pl.Expr:
    """Split the column "text" into lists of cells. Without quotes, that is much faster."""
    text = pl.col("text")
    if delimiter == SPACES:
        words = text.str.extract_all(_QUOTED_OR_WORD)
        return words.list.eval(_unquoted(pl.element())) if has_quotes else words
    if not has_quotes:
        return text.str.split(delimiter)
    end = pl.escape_regex(delimiter)
    ended_cells = (text + delimiter).str.extract_all(rf"(?s) *{_QUOTED} *{end}|.*?{end}")
    cell = pl.element().str.strip_suffix(delimiter).str.strip_chars()
    return ended_cells.list.eval(_unquoted(cell))


def _unquoted(cell: pl.Expr) -> pl.Expr:
    is_enclosed = cell.str.starts_with('"') & cell.str.ends_with('"')
    is_quoted = is_enclosed & (cell.str.len_bytes() > 1)
    n_quotes = len('""')
    inside = cell.str.slice(1, cell.str.len_chars().clip(n_quotes) - n_quotes)
    return pl.when(is_quoted).then(inside.str.replace_all('""', '"', literal=True)).otherwise(cell)


def join_quoted_lines(frame: pl.DataFrame, delimiter: str, width: int) -> pl.DataFrame:
    """Join the lines, in the column "text", across which a quoted cell runs."""
    is_open = frame["text"].str.contains(_ends_inside_quotes(delimiter))
    if not is_open.any():
        return frame
    texts = frame["text"].to_list()
    for first in is_open.arg_true():
        if texts[first] is None:  # already joined to a line above
            continue
        lines = _until_quotes_pair_up(texts[first : first + _MOST_LINES_IN_A_CELL])
        if lines and _closes_a_cell(lines[-1], delimiter):
            _refuse_whole_rows(lines, first + 1, delimiter, width)
            texts[first : first + len(lines)] = [None] * len(lines)
            texts[first] = "\n".join(lines)
    return frame.with_columns(text=pl.Series(texts, dtype=pl.String)).drop_nulls()


def _ends_inside_quotes(delimiter: str) -> str:
    """Return the pattern of a line whose last cell opens a quote and does not close it."""
    end = pl.escape_regex(delimiter)
    unquoted = rf' *[^" {end}][^{end}]*'
    whole_cell = rf"(?: *{_QUOTED} *|{unquoted}| *)"
    return rf'^(?:{whole_cell}{end})* *"{_INSIDE_QUOTES}$'


def _until_quotes_pair_up(lines: list[str]) -> list[str]:
    """Return the fewest first lines that hold an even number of quotes, if any do."""
    n_quotes = 0
    for count, line in enumerate(lines, start=1):
        n_quotes += line.count('"')
        if n_quotes % 2 == 0:
            return lines[:count]
    return []


def _closes_a_cell(line: str, delimiter: str) -> bool:
    end = pl.escape_regex(delimiter)
    return bool(re.match(rf'{_INSIDE_QUOTES}" *(?:{end}|$)', line))


def _refuse_whole_rows(lines: list[str], first_line: int, delimiter: str, width: int) -> None:
    """Refuse to join lines that have a row's cells each: two stray quotes would swallow them."""
    # In prose, a space follows a comma.
    counts = (line.count(delimiter) - line.count(delimiter + " ") for line in lines)
    is_row = [count + 1 >= width for count in counts]
    if width > 1 and is_row[0] and any(is_row[1:]):
        last_line = first_line + len(lines) - 1
        raise ValueError(
            f"line {first_line} opens a quote that line {last_line} closes, but they "
            "look like rows of their own; remove the quotes or the line break"
        )
