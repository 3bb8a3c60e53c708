"""The files of each format version are never written again: later releases open them whole."""

import json
import pickle
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsom
from fastsom import Grid, Map
from fastsom.cli.main import main
from tests.cases import TABLES, assert_same, run_python

CODEBOOK = np.arange(1, 17).reshape(8, 2) / 3
RING = np.roll(np.eye(8), 1, axis=1)
MAPS = {
    "chain": Map(CODEBOOK, (8,)),
    "ring": Map(CODEBOOK, Grid((8,), topology="cylinder"), 0, "bubble", "manhattan"),
    "rect": Map(CODEBOOK, (2, 4), 0.3, feature_weights=[0, 2.5], feature_names=["größe", "<b>"]),
    "rect_cylinder": Map(CODEBOOK, Grid((2, 4), topology="cylinder"), metric="chebyshev"),
    "hex": Map(CODEBOOK, Grid((4, 2), "hex"), unit_labels=[["a", "b c"], []] * 4),
    "hex_torus": Map(CODEBOOK, Grid((2, 4), "hex", "torus"), 1.5, "cut_gaussian"),
    "box": Map(CODEBOOK, (2, 2, 2), 2, "epanechnikov"),
    "graph": Map([[0, 1], [1, 0]] * 4, Grid.from_graph(RING), metric="cosine"),
    "graph_with_positions": Map(CODEBOOK, Grid.from_graph(RING, -CODEBOOK)),
}
FOLDER = Path(__file__).parent.parent / "files" / "version1"
X = [[0, 1], [1, 3], [4, 4], [9, 7]]
SECOND = FOLDER.with_name("version2")
RECORDED = json.loads((SECOND / "contents.json").read_text("utf-8"))
#: The fields that the recorded files lack, with what they must be read as.
NEWER_FIELDS = {
    "feature_levels": [],
    "is_duration": "False",
    "is_tick_box": "False",
    "notation": "None",
    "is_close_call": "False",
    "version": "2",
}


def contents(value):
    """Spell out all that something holds, as JSON would."""
    if isinstance(value, Mapping):
        return {key: contents(each) for key, each in value.items()}
    if isinstance(value, Grid):
        return repr(value)
    if is_dataclass(value):
        held = {each.name: contents(getattr(value, each.name)) for each in fields(value)}
        for name, expected in NEWER_FIELDS.items():
            assert held.pop(name, expected) == expected
        return held
    if isinstance(value, np.ndarray | tuple | list):
        return [contents(each) for each in value]
    return str(value)


def assert_opens_as_recorded(value, name):
    assert contents(value) == RECORDED[name]


@pytest.mark.parametrize("name", MAPS)
def test_a_map_of_format_version_1_opens_whole(name):
    assert_same(fastsom.load(FOLDER / f"{name}.npz"), MAPS[name])


@pytest.mark.parametrize("folder", [FOLDER, SECOND], ids=["version1", "version2"])
def test_a_stored_checkpoint_is_resumed(tmp_path, folder):
    path, epochs = tmp_path / "checkpoint.npz", []
    path.write_bytes((folder / path.name).read_bytes())
    som = fastsom.train(X, (3,), 4, checkpoint=path, callback=lambda i, _: epochs.append(i))
    assert epochs == [2, 3]
    np.testing.assert_allclose(som.codebook, fastsom.train(X, (3,), 4).codebook)


def test_segments_of_format_version_2_open_whole(tmp_path):
    segments = fastsom.load(SECOND / "segments.npz")
    fastsom.save(segments, tmp_path / "again.npz")
    customers = pd.read_csv(TABLES / "customers.csv")
    recorded = RECORDED["segments"].copy()
    merges = np.array(recorded.pop("merges"), float)
    for each in (segments, fastsom.load(tmp_path / "again.npz")):
        assert {name: contents(getattr(each, name)) for name in recorded} == recorded
        np.testing.assert_allclose(each.merges, merges, rtol=1e-14)
        assert each.evidence[0]._fields == ("n_segments", "z", "depth", "explained_variance")
        assert np.bincount(each.predict(customers)).tolist() == RECORDED["sizes"]


def test_segments_of_format_version_2_can_be_merged_but_not_split():
    segments = fastsom.load(SECOND / "segments.npz")
    assert "stability is unknown" in segments.verdict
    assert segments.cut(2).explained_variance == pytest.approx(np.ptp(segments.merges[-2:, 2]))
    assert segments.merge([0, 3]).shares[0] == pytest.approx(segments.shares[[0, 3]].sum())
    with pytest.raises(ValueError, match="no finer parts"):
        segments.split(0)


@pytest.mark.parametrize("name", ["field", "command", "checkpoint"])
def test_a_map_of_format_version_2_opens_whole(name):
    assert_opens_as_recorded(fastsom.load(SECOND / f"{name}.npz"), name)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_spoilt_files_give_a_result_or_a_clear_error():
    outcomes = json.loads(run_python("from tests.model.fuzz import main; main(2000)"))
    assert len(outcomes) == 6
    assert min(outcomes.values()) > 50


@pytest.mark.parametrize("name", ["field", "command"])
def test_a_map_that_was_pickled_with_format_version_2_opens_whole(name):
    with (SECOND.with_name("pickles2") / f"{name}.pickle").open("rb") as file:
        assert_opens_as_recorded(pickle.load(file), name)


ANSWERS = SECOND.with_name("answers2")
UNITS = json.loads((ANSWERS / "written_units.json").read_text())


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_a_map_of_format_version_2_reads_cells_as_it_did(tmp_path, is_saved_again):
    """The table has 12%, 0,125, 1.10 beside 1.1, and a level that is new."""
    paths = {name: ANSWERS / f"written_{name}.npz" for name in UNITS}
    if is_saved_again:
        for name, path in paths.items():
            paths[name] = tmp_path / path.name
            fastsom.save(fastsom.load(path), paths[name])
    table, output = ANSWERS / "written.csv", tmp_path / "units.csv"
    frame = pd.read_csv(table, dtype=str)
    assert fastsom.load(paths["frame"]).bmus(frame).tolist() == UNITS["frame"]
    priced = frame.assign(dose=frame["dose"].radd(["$", "€"] * 30))
    assert fastsom.load(paths["frame"]).bmus(priced).tolist() == UNITS["frame"]
    assert main(["map", str(paths["command"]), str(table), "-o", str(output)]) == 0
    assert pd.read_csv(output)["unit"].tolist() == UNITS["command"]
