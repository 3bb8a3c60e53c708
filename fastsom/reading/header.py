"""Tell whether a table's first row names its columns."""

import itertools

import numpy as np

from fastsom.data.notation import NUMERAL, looks_numeric
from fastsom.reading.rows import Row
from fastsom.reading.shape import Shape

# Records and forecasts span these years. A wider range would take more measurements for years.
_YEARS = range(1800, 2201)
# One row below is too little to show that only the first holds years.
_FEWEST_ROWS_UNDER_YEARS = 2
# A row of data often starts 0, 1, 2 by chance, and seldom counts further.
_FEWEST_COUNTED_COLUMNS = 4
# Two numbers have one step between them, which says nothing about evenness.
_FEWEST_IN_A_SERIES = 3
# Among fewer rows of data, the first is too often the only one that rises.
_FEWEST_ROWS_UNDER_AXIS = 9
# Wavelengths and the like rise in steps below this share of their values.
_LARGEST_AXIS_STEP = 1 / 4


def is_header(first: Row, below: list[Row], shape: Shape) -> bool:
    """Tell whether the `first` row is a header. Raise if it is one of numbers that may be data."""
    if not shape.numeric:
        return not _recurs_below(first, below)
    if _has_text_over_numbers(first, shape) or _is_r_header(first, shape):
        return True
    if _is_header_of_years(first, below, shape) or _counts_the_columns(first, below, shape):
        return True
    if _may_be_header_of_numbers(first, below, shape):
        raise ValueError("is the first row a header of numbers? Say --header or --no-header")
    return False


def _recurs_below(first: Row, below: list[Row]) -> bool:
    """Tell whether each cell is among its column's answers, as a name would not be."""
    columns = itertools.zip_longest(*below)
    return bool(below) and all(cell in column for cell, column in zip(first, columns, strict=False))


def _has_text_over_numbers(first: Row, shape: Shape) -> bool:
    return not all(map(looks_numeric, shape.in_numeric_columns(first)))


def _is_r_header(first: Row, shape: Shape) -> bool:
    """Tell whether a row of text is one cell short: R writes no name over its row names."""
    is_text = not any(map(looks_numeric, first)) and not shape.gaps.issuperset(first)
    return is_text and len(first) == shape.width - 1


def _is_header_of_years(first: Row, below: list[Row], shape: Shape) -> bool:
    if len(below) < _FEWEST_ROWS_UNDER_YEARS:
        return False
    return _are_years(first, shape) and not any(_are_years(row, shape) for row in below)


def _counts_the_columns(first: Row, below: list[Row], shape: Shape) -> bool:
    """Tell whether a row is 0, 1, 2 and so on, as pandas names an array's columns."""
    numbers = _rising_whole_numbers(first, shape)
    if not numbers or numbers != list(range(len(numbers))):
        return False
    has_unnamed_index = not first[0]
    if not has_unnamed_index and len(numbers) < _FEWEST_COUNTED_COLUMNS:
        return False
    is_like_the_data = all(cell.isdecimal() for row in below for cell in shape.numbers(row))
    return not is_like_the_data


def _may_be_header_of_numbers(first: Row, below: list[Row], shape: Shape) -> bool:
    if _are_years(first, shape) and len(below) < _FEWEST_ROWS_UNDER_YEARS:
        return True
    return _rises_evenly(first, shape) or _is_the_only_axis(first, below, shape)


def _rises_evenly(row: Row, shape: Shape) -> bool:
    numbers = _rising_whole_numbers(row, shape)
    return len(numbers) >= _FEWEST_IN_A_SERIES and len(set(np.diff(numbers))) == 1


def _is_the_only_axis(first: Row, below: list[Row], shape: Shape) -> bool:
    if len(below) < _FEWEST_ROWS_UNDER_AXIS:
        return False
    return _is_axis(first, shape) and not any(_is_axis(row, shape) for row in below)


def _is_axis(row: Row, shape: Shape) -> bool:
    """Tell whether a row's numbers rise as wavelengths would, in steps small against them."""
    values = [float(cell) for cell in shape.numbers(row) if NUMERAL.fullmatch(cell)]
    if len(values) < _FEWEST_IN_A_SERIES:
        return False
    return all(
        0 < after - before < _LARGEST_AXIS_STEP * before
        for before, after in itertools.pairwise(values)
    )


def _are_years(row: Row, shape: Shape) -> bool:
    numbers = _rising_whole_numbers(row, shape)
    return bool(numbers) and all(number in _YEARS for number in numbers)


def _rising_whole_numbers(row: Row, shape: Shape) -> list[int]:
    """Return a row's numbers if there are several, all whole and rising. Otherwise, none."""
    cells = shape.numbers(row)
    if len(cells) <= 1 or not all(cell.isdecimal() for cell in cells):
        return []
    numbers = [int(cell) for cell in cells]
    is_rising = all(before < after for before, after in itertools.pairwise(numbers))
    return numbers if is_rising else []
