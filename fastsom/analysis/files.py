"""Maps, segments and monitors as files. ``docs/files.md`` describes the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastsom.analysis.monitoring import stored as monitors
from fastsom.analysis.monitoring.monitor import Monitor
from fastsom.analysis.segments import stored as segments
from fastsom.analysis.segments.segments import Segments
from fastsom.model import npz
from fastsom.model.map import Map, MapLike, map_of
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike

type Stored = Map | Segments | Monitor


def write(given: MapLike, path: PathLike, extras: dict[str, Any]) -> None:
    """Write a map or what holds one, and more arrays beside it."""
    if isinstance(given, Segments):
        extras = extras | segments.arrays_of(given)
    if isinstance(given, Monitor):
        extras = extras | monitors.arrays_of(given)
    npz.write(map_of(given), path, extras)


def read(path: PathLike) -> tuple[Stored, dict[str, Array]]:
    """Read what was written, and all arrays that are stored with it."""
    som, arrays = npz.read(path)
    with blaming(path):
        if "segments" in arrays:
            return segments.segments_from(som, arrays), arrays
        if "false_alarms" in arrays:
            return monitors.monitor_from(som, arrays), arrays
    return som, arrays


@contextmanager
def blaming(path: PathLike) -> Iterator[None]:
    """Turn what arrays that do not fit together raise into an error about their file."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
