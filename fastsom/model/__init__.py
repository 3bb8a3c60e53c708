"""`Map`, and its files."""

from fastsom.model.map import Map

__all__ = ["Map"]
