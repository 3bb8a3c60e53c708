"""Save and load maps and segments. ``docs/files.md`` describes the format."""

from typing import Any

import numpy as np

from fastsom.analysis.segments.partition import Evidence
from fastsom.analysis.segments.segments import Segments
from fastsom.data import checks
from fastsom.model import npz
from fastsom.model.map import Map, MapLike, map_of
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike


def save(som: MapLike, path: PathLike) -> None:
    """Write a map or segments to exactly this path. If that fails, an older file stays as it was.

    The file holds no pickle. It is not anonymous: a prototype may be nearly a single row.
    """
    write(som, path, {})


def write(stored: MapLike, path: PathLike, extras: dict[str, Any]) -> None:
    """Write a map or segments, and more arrays beside them."""
    if isinstance(stored, Segments):
        arrays = {"segments": stored.unit_labels, "shares": stored.shares, "merges": stored.merges}
        extras = extras | arrays | {"evidence": np.array(stored.evidence)}
    npz.write(map_of(stored), path, extras)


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
        labels = arrays["segments"].astype(np.intp, casting="safe")
        shares = checks.finite_array(arrays["shares"], "shares")
        checks.one_per(labels.shape, "segments", som.grid.n_units, "unit")
        if shares.ndim != 1 or not np.array_equal(np.unique(labels), np.arange(len(shares))):
            raise ValueError("its segments are not numbered from 0 on")
        merges = arrays["merges"].astype(float).reshape(len(shares) - 1, 3)
        evidence = tuple(
            Evidence(int(n), *rest) for n, *rest in arrays["evidence"].astype(float).tolist()
        )
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    return Segments(som, labels, shares, evidence, merges), arrays
