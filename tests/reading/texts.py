"""Helpers that read made-up text as a file."""

import pytest

from fastsom.reading.layout import Layout
from fastsom.reading.options import Reading
from fastsom.reading.records import from_text


def cases(names, table):
    """Run a test on each entry of a table, whose keys say what the cases show."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


def records_of(text, **options):
    return from_text(text, Reading(**options))


def layout_of(text, **options):
    return Layout(records_of(text, **options), Reading(**options))
