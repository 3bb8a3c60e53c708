"""Save and load maps as ``.npz`` archives. ``docs/files.md`` describes the format."""

import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED

import numpy as np

from fastsom.data import checks
from fastsom.data.columns import Column, Columns
from fastsom.data.columns.column import ORDERED, ROLES
from fastsom.data.coordinates import AnyAxis, Axis, Coordinate
from fastsom.data.notation import NOTATIONS
from fastsom.geometry.graph import Graph
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.limits import require_memory

FORMAT_VERSION = 3
# We do not compress. If someone else has, real maps still shrink by far less than this.
_MAX_EXPANSION = 100
# An archive that unpacks to no more than this is harmless, however well it was compressed.
_SMALL_FILE = 2**26
_SETTINGS = "radius", "neighborhood", "metric", "feature_names", "unit_labels"
# What zipfile, NumPy, json and our own checks raise on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    OverflowError,
    TypeError,
    ValueError,
)


class _NewerFormatError(Exception):
    pass


def write(som: Map, path: PathLike, extras: dict[str, Any]) -> None:
    """Write a map, and more arrays beside it."""
    grid = som.grid
    dims = [axis for axis in som.feature_axes or () if not axis.spans]
    coordinates = [axis for axis in som.feature_axes or () if axis.spans]
    optional = {
        "feature_weights": som.feature_weights,
        "edges": grid.graph and grid.edges,
        "positions": grid.graph and grid.positions,
        **{f"axis{i}": axis.labels for i, axis in enumerate(dims)},
        **{f"coordinate{i}": axis.labels for i, axis in enumerate(coordinates)},
        **extras,
    }
    arrays: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    settings = {name: getattr(som, name) for name in _SETTINGS}
    settings |= {"shape": grid.shape, "lattice": grid.lattice, "topology": grid.topology}
    settings["arrays"] = list(arrays)
    settings["axes"] = [str(axis.name) for axis in dims]
    settings["coordinates"] = [(str(axis.name), axis.spans) for axis in coordinates]
    settings["feature_levels"] = som.feature_levels
    settings["columns"] = [vars(column) for column in (som.columns or {}).values()]
    with replacing(path) as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            settings=json.dumps(settings),
            codebook=som.codebook,
            **arrays,
        )


def read(path: PathLike) -> tuple[Map, dict[str, Array]]:
    """Read a map, and all arrays that are stored with it."""
    with Path(path).open("rb") as file:
        try:
            return _read_map(file)
        except _NewerFormatError as error:
            raise ValueError(
                f"{path} has format version {error}, which is newer than this fastsom's "
                f"{FORMAT_VERSION}; upgrade fastsom"
            ) from None
        except KeyError as error:
            raise ValueError(f"{path} is damaged or not a fastsom map: it lacks {error}") from error
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged or not a fastsom map: {error}") from error


def _read_map(file: BinaryIO) -> tuple[Map, dict[str, Array]]:
    with zipfile.ZipFile(file) as archive:
        _check_size(archive, os.fstat(file.fileno()).st_size)
        version = checks.integer(_read_array(archive, "format_version").item(), "the version", 1)
        if version > FORMAT_VERSION:
            raise _NewerFormatError(version)
        settings = json.loads(_read_array(archive, "settings").item())
        arrays = {name: _read_array(archive, name) for name in {"codebook", *settings["arrays"]}}
        arrays["format_version"] = np.array(version)
    grid = Grid(settings["shape"])
    if settings["lattice"] == "graph":
        grid = Grid.of(Graph.from_edges(grid.n_units, arrays["edges"], arrays.get("positions")))
    else:
        grid = Grid(grid.shape, settings["lattice"], settings["topology"])
    options = {name: settings[name] for name in _SETTINGS}
    options["feature_weights"] = arrays.get("feature_weights")
    axes: list[AnyAxis] = [
        Axis(name, arrays[f"axis{i}"]) for i, name in enumerate(settings.get("axes", ()))
    ]
    for i, (name, spans) in enumerate(settings.get("coordinates", ())):
        axes.append(Coordinate(name, arrays[f"coordinate{i}"], tuple(spans)))
    columns = list(map(_column, settings.get("columns", ())))
    options |= {
        "feature_axes": tuple(axes) or None,
        "columns": Columns(columns) if columns else None,
        "feature_levels": settings.get("feature_levels", ()),
    }
    return Map(arrays["codebook"], grid, **options), arrays


def _column(stored: Any) -> Column:
    column = Column(**{"version": 2} | stored)
    low, high, softness = checks.finite_array(
        column.fences or (0, 0, 1), "a column's fences"
    ).tolist()
    if low > high or softness <= 0:
        raise ValueError("a column's fences are impossible")
    return Column(
        str(column.name),
        checks.option(column.role, "role", (*ROLES, ORDERED)),
        str(column.reason),
        checks.non_negative(column.weight, "a column's weight"),
        tuple(map(str, column.levels)),
        checks.non_negative(column.knee, "a column's knee"),
        (low, high, softness) if column.fences else None,
        bool(column.is_date),
        min(checks.non_negative(column.gap_share, "a column's share of gaps"), 1),
        bool(column.is_duration),
        bool(column.is_tick_box),
        column.notation and checks.option(column.notation, "notation", NOTATIONS),
        bool(column.is_close_call),
        checks.integer(column.version, "a column's version", 2, FORMAT_VERSION),
    )


def _check_size(archive: zipfile.ZipFile, file_size: int) -> None:
    if {each.compress_type for each in archive.infolist()} - {ZIP_STORED, ZIP_DEFLATED}:
        raise ValueError("it is compressed in a way that NumPy never writes")
    claimed = sum(member.file_size for member in archive.infolist())
    if claimed > max(_MAX_EXPANSION * file_size, _SMALL_FILE):
        raise ValueError(f"it claims to hold {claimed:,} bytes, but has {file_size:,}")
    require_memory(2 * claimed, "its arrays")


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Read an array, unless its header claims another size than the archive holds for it."""
    if f"{name}.npy" not in archive.namelist():
        raise KeyError(name)
    size = archive.getinfo(f"{name}.npy").file_size
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        claimed = member.tell() + math.prod(shape) * max(dtype.itemsize, 1)
        if not dtype.hasobject and claimed != size:
            raise ValueError(f"its {name} claims the shape {shape}, but has {size} bytes")
        member.seek(0)
        array: Array = np.lib.format.read_array(member, allow_pickle=False)
    if dtype.kind == "U":  # NumPy would pass on code points that break Python's strings
        array.astype(dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    return array
