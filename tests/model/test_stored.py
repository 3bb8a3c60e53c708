"""The files in `version1` are never written again: every later fastsom must open them whole."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import fastsom
from fastsom import Grid, Map
from tests.cases import assert_same, run_python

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


@pytest.mark.parametrize("name", MAPS)
def test_a_map_of_format_version_1_opens_whole(name):
    assert_same(fastsom.load(FOLDER / f"{name}.npz"), MAPS[name])


def test_a_checkpoint_of_format_version_1_is_resumed(tmp_path):
    path, epochs = tmp_path / "checkpoint.npz", []
    path.write_bytes((FOLDER / path.name).read_bytes())
    som = fastsom.train(X, (3,), 4, checkpoint=path, callback=lambda i, _: epochs.append(i))
    assert epochs == [2, 3]
    np.testing.assert_allclose(som.codebook, fastsom.train(X, (3,), 4).codebook)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_spoilt_files_give_a_result_or_a_clear_error():
    outcomes = json.loads(run_python("from tests.model.fuzz import main; main(2000)"))
    assert len(outcomes) == 6
    assert min(outcomes.values()) > 50
