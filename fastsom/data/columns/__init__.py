"""What each column of a table is for, and how it becomes features."""

from fastsom.data.columns.column import Column
from fastsom.data.columns.columns import Columns

__all__ = ["Column", "Columns"]
