"""Read and write the text files of SOM_PAK and SOM Toolbox. ``docs/files.md`` has the format."""

import io
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.data.intake import as_source
from fastsom.data.labels import is_numbered
from fastsom.data.source import Source
from fastsom.geometry.grid import Grid
from fastsom.model.map import Map, MapLike, encoding_of, map_of, prototypes_of
from fastsom.runtime.arrays import Floats
from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.limits import MAX_MAGNITUDE

_LATTICES = {"hexa": "hex", "rect": "rect"}
_NEIGHBORHOODS = "bubble", "gaussian"
# No real count has more digits, and Python refuses to read thousands.
_MAX_DIGITS = 12
#: SOM_PAK reads no longer line.
_MAX_LINE = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """The contents of a data file. Pass it as `X`, and its weights and names go with it.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        NaN where a value is missing.
    labels : tuple of tuples of str
        Any number for each row.
    sample_weight : ndarray of shape (n_samples,), or None if no row has a weight
    feature_names : tuple of str, or None
    """

    values: Floats
    labels: tuple[tuple[str, ...], ...]
    sample_weight: Floats | None
    feature_names: tuple[str, ...] | None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def __fastsom_source__(self) -> Source:
        return as_source(Source(self.values, self.feature_names), self.sample_weight)

    def __repr__(self) -> str:
        return f"Data({len(self.values)} rows, {self.values.shape[1]} features)"


def read_data(path: PathLike, *, encoding: str = "utf-8-sig") -> Data:
    """Read a data file. A malformed line raises a ValueError with its number."""
    return _read(_lines(path, encoding), path, is_map=False)[0]


def parse(text: str, path: PathLike) -> Data:
    """Read the text of a data file."""
    return _read(enumerate(io.StringIO(text, newline=None), start=1), path, is_map=False)[0]


def read_map(path: PathLike, radius: float | None = None, *, encoding: str = "utf-8-sig") -> Map:
    """Read a codebook file. It stores no radius, so the map gets this one, or the default."""
    data, (number, header) = _read(_lines(path, encoding), path, is_map=True)
    header = [field.lower() for field in header]
    sides = [_count(side) for side in header[2:4]]
    if (
        len(header) < 5
        or header[1] not in _LATTICES
        or header[4] not in _NEIGHBORHOODS
        or not all(sides)
    ):
        raise ValueError(
            f"{path}, line {number}: a map's header is 'dim hexa|rect xdim ydim bubble|gaussian'"
        )
    if len(data.values) != math.prod(sides):
        raise ValueError(
            f"{path}, line {number}: the header gives {sides[0]} x {sides[1]} units, "
            f"but the file has {len(data.values)}"
        )
    grid = Grid(sides[::-1], _LATTICES[header[1]])
    labels = data.labels if any(data.labels) else None
    return Map(
        data.values, grid, radius, header[4], feature_names=data.feature_names, unit_labels=labels
    )


def write_map(som: MapLike, path: PathLike) -> None:
    """Write a codebook file, without the radius. A map that it cannot hold is refused."""
    som = map_of(som)
    weights = prototypes_of(som).weights
    grid = som.grid
    names = () if is_numbered(som.feature_names) else som.feature_names or ()
    labels = som.unit_labels or [()] * grid.n_units
    words = [*names, *(label for some in labels for label in some)]
    obstacles = {
        "a graph or a 3-D grid": grid.graph or len(grid.shape) > 2,
        f"a {grid.topology}": grid.topology != "sheet",
        "transformed columns": any(
            c.levels or c.knee or c.fences for c in encoding_of(som).columns.used
        ),
        "feature weights": (weights != 1).any(),
        f"the {som.metric} metric": som.metric != "euclidean",
        f"the {som.neighborhood} neighborhood": som.neighborhood not in _NEIGHBORHOODS,
        **{
            f"the name or label {word!r}": True
            for word in words
            if word.split() != [word] or word.startswith(("weight=", "fixed="))
        },
    }
    if found := [obstacle for obstacle, is_there in obstacles.items() if is_there]:
        raise ValueError(f"a SOM_PAK file cannot hold {found[0]}; use fastsom.save")
    rows, columns = (1, *grid.shape)[-2:]
    lattice = "hexa" if grid.lattice == "hex" else "rect"
    lines = [f"{som.n_features} {lattice} {columns} {rows} {som.neighborhood}".encode()]
    if names:
        lines.append(f"#n {' '.join(names)}".encode())
    for prototype, some in zip(som.codebook, labels, strict=True):
        lines.append(_line(prototype, some))
    if max(map(len, lines)) >= _MAX_LINE:
        raise ValueError(
            f"a SOM_PAK file cannot hold {som.n_features:,} features: its lines have at most "
            f"{_MAX_LINE:,} characters; use fastsom.save"
        )
    with replacing(path) as file:
        file.writelines(line + b"\n" for line in lines)


def _line(prototype: Floats, labels: Any) -> bytes:
    values = ("x" if math.isnan(value) else repr(value) for value in prototype.tolist())
    return " ".join([*values, *labels]).encode()


def _count(field: str) -> int:
    return int(field) if field.isdecimal() and len(field) <= _MAX_DIGITS else 0


def _lines(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    try:
        with Path(path).open(encoding=encoding) as file:
            yield from enumerate(file, start=1)
    except UnicodeError as error:
        raise ValueError(f"{path} is not {encoding} text; name its encoding ({error})") from error


def _read(
    lines: Iterator[tuple[int, str]], path: PathLike, *, is_map: bool
) -> tuple[Data, tuple[int, list[str]]]:
    values = array("d")
    weights = array("d")
    labels = []
    header: tuple[int, list[str]] | None = None
    comments: list[list[str]] = []
    dim = 0
    for number, line in lines:
        fields = line.split()
        if line.startswith("#") or not fields:
            if fields[:1] == ["#n"]:
                comments.append(fields[1:])
            continue
        try:
            if header is None:
                header = (number, fields)
                dim = _dimension(fields)
                continue
            values.extend(_numbers(fields, dim))
            if is_map and all(map(math.isnan, values[-dim:])):
                raise ValueError(f"{fields[0]!r} stands for every value of this prototype")
            given = [
                field.removeprefix("weight=")
                for field in fields[dim:]
                if field.startswith("weight=")
            ]
            weights.append(_weight(given[-1]) if given else math.nan)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        labels.append(tuple(f for f in fields[dim:] if not f.startswith(("weight=", "fixed="))))
    if header is None or not labels:
        raise ValueError(f"{path} has no rows")
    sample_weight = None if np.isnan(weights).all() else np.nan_to_num(np.array(weights), nan=1)
    # A comment with another number of words is prose.
    feature_names = next((tuple(words) for words in comments if len(words) == dim), None)
    data = Data(np.array(values).reshape(-1, dim), tuple(labels), sample_weight, feature_names)
    return data, header


def _dimension(header: list[str]) -> int:
    if not _count(header[0]) or (
        len(header) > 1 and not header[1].lstrip("#")[:1].isalpha() and header[1] != "#"
    ):
        raise ValueError(
            "the header must give the number of features, as in '4' or '4 hexa 8 6 bubble'"
        )
    return _count(header[0])


def _numbers(fields: list[str], dim: int) -> Iterator[float]:
    if len(fields) < dim:
        raise ValueError(f"{len(fields)} fields, but the header gives {dim} features")
    for field in fields[:dim]:
        value = math.nan if field == "x" else _number(field)
        if abs(value) > MAX_MAGNITUDE:
            raise ValueError(f"{field!r} is not allowed here")
        yield value


def _number(field: str) -> float:
    try:
        return float(field.replace("_", "?"))
    except ValueError:
        raise ValueError(f"{field!r} is not a number") from None


def _weight(field: str) -> float:
    if not 0 <= _number(field) <= MAX_MAGNITUDE:
        raise ValueError(f"a weight cannot be {field}")
    return float(field)
