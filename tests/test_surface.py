"""The public names: even in what they take, and free of internals."""

import inspect

import numpy as np
import pytest
from matplotlib.figure import Figure

import fastsom
from fastsom import Map, faults, plot, quality, sompak
from tests.cases import clusters, run_python

X = clusters(200, 3)
SEGMENTS = fastsom.segment(X, grid=(4, 4), columns=None)
LABELS = np.arange(200) % 3
ARGUMENTS = {
    "X": X,
    "stats": SEGMENTS.map.voronoi(X),
    "labels": LABELS,
    "names": LABELS,
    "classes": LABELS,
    "values": LABELS,
    "first": 0,
    "second": 1,
    "start": 1,
    "found": [],
}
PER_UNIT = {plot.units: {"values": np.arange(16)}, plot.clusters: {"labels": np.arange(16)}}
TAKING_A_MAP = [
    function
    for function in [
        *(getattr(module, name) for module in (fastsom, quality, plot) for name in module.__all__),
        faults.swap,
        faults.twist,
        sompak.write_map,
    ]
    if inspect.isfunction(function) and "som" in inspect.signature(function).parameters
]


@pytest.mark.parametrize("function", TAKING_A_MAP, ids=lambda f: f"{f.__module__}.{f.__name__}")
def test_what_takes_a_map_takes_segments(function, tmp_path):
    def result(som):
        parameters = inspect.signature(function).parameters
        known = ARGUMENTS | {"path": tmp_path / "out"} | PER_UNIT.get(function, {})
        given = {name: known[name] for name in parameters if name in known}
        if "ax" in parameters:
            given["ax"] = Figure()
        value = function(som=som, **given)
        return repr(getattr(value, "codebook", value))

    assert result(SEGMENTS) == result(SEGMENTS.map)
    with pytest.raises((TypeError, ValueError), match=r"Map|integer"):
        result("map.npz")


def test_segments_are_a_start_for_training():
    for train in (fastsom.train, fastsom.train_online):
        first, second = (train(X, init=each, epochs=1) for each in (SEGMENTS, SEGMENTS.map))
        assert np.array_equal(first.codebook, second.codebook)


def test_a_map_has_only_its_documented_members():
    SEGMENTS.map.bmus(X)
    members = {name for name in dir(SEGMENTS.map) if not name.startswith("_")}
    assert members - set(inspect.signature(Map).parameters) == {
        *("assign", "bmus", "distances", "n_features", "nearest"),
        *("patterns", "project", "quantize", "voronoi"),
    }


def test_the_package_does_not_import_its_command_line():
    code = "import sys, fastsom; print([m for m in sys.modules if m.startswith('fastsom.cli')])"
    assert run_python(code).strip() == "[]"
