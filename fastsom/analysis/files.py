"""Save and load maps and segments. ``docs/files.md`` describes the format."""

from typing import Any

from fastsom.analysis.segments import stored
from fastsom.analysis.segments.segments import Segments
from fastsom.model import npz
from fastsom.model.map import Map, MapLike, map_of
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike


def save(som: MapLike, path: PathLike) -> None:
    """Write a map or segments to exactly this path. If that fails, an older file stays as it was.

    The file holds no pickle. It is not anonymous: a prototype may be nearly a single row.
    """
    write(som, path, {})


def write(som: MapLike, path: PathLike, extras: dict[str, Any]) -> None:
    """Write a map or segments, and more arrays beside them."""
    if isinstance(som, Segments):
        extras = extras | stored.arrays_of(som)
    npz.write(map_of(som), path, extras)


def load(path: PathLike) -> Map | Segments:
    """Read the `Map` or `Segments` that `save` wrote. No code in the file can run.

    Raises
    ------
    ValueError
        If the file is damaged, is not a map, or comes from a newer fastsom.
    """
    return read(path)[0]


def read(path: PathLike) -> tuple[Map | Segments, dict[str, Array]]:
    """Read a map or segments, and all arrays that are stored with them."""
    som, arrays = npz.read(path)
    if "segments" not in arrays:
        return som, arrays
    try:
        return stored.segments_from(som, arrays), arrays
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
