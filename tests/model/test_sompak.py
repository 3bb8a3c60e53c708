import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastsom
from fastsom import Grid, Map, sompak


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "file"

    return write


def test_data_have_gaps_labels_weights_and_names(file):
    text = "\ufeff# a comment\r\n2 rect 2 2 bubble\r\n#n größe b\r\n"
    text += "1\tx 01 # weight=2\r\n\r\n NaN -3e2 fixed=1,2\r\n"
    data = sompak.read_data(file(text))
    assert_array_equal(data.values, [[1, np.nan], [np.nan, -300]])
    assert data.labels == (("01", "#"), ())
    assert_array_equal(data.sample_weight, [2, 1])
    assert data.feature_names == ("größe", "b")
    assert Map([[0, 0]], 1).voronoi(data).hits == [3]
    assert_array_equal(np.asarray(data), data.values)


def test_xdim_is_the_number_of_columns(file):
    som = sompak.read_map(file("1 hexa 3 2 bubble\n0\n1 cat dog\n2\n3\n4\n5\n"), radius=2)
    assert (som.grid, som.neighborhood, som.radius) == (Grid((2, 3), "hex"), "bubble", 2)
    assert som.unit_labels[:2] == ((), ("cat", "dog"))


def test_a_written_map_reads_back_exactly(file):
    codebook, path = np.random.default_rng(0).normal(size=(6, 2)), file("")
    som = Map(
        codebook,
        Grid((3, 2), "hex"),
        feature_names=["a", "é"],
        unit_labels=["x", "1", "#", [], [], ["a", "b"]],
    )
    sompak.write_map(som, path)
    back = sompak.read_map(path)
    assert_array_equal(back.codebook, codebook)
    assert (back.grid, back.feature_names, back.unit_labels) == (
        som.grid,
        som.feature_names,
        som.unit_labels,
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"grid": Grid((2, 2), topology="torus")},
        {"grid": (1, 2, 2)},
        {"feature_weights": [2]},
        {"metric": "manhattan"},
        {"neighborhood": "epanechnikov"},
        {"feature_names": ["two words"]},
        {"unit_labels": ["a\n1", "b", "c", "d"]},
    ],
)
def test_what_would_read_back_as_another_map_is_refused(file, settings):
    path = file("old")
    with pytest.raises(ValueError, match="cannot hold"):
        sompak.write_map(Map(**{"codebook": np.ones((4, 1)), "grid": (2, 2), **settings}), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (sompak.read_data, "2\n1 2\n3\n", "line 3: 1 fields"),
        (sompak.read_data, "2\n1 2,5\n", "line 2: '2,5' is not a number"),
        (sompak.read_data, "2\n1 inf\n", "line 2: 'inf'"),
        (sompak.read_data, "1\n1 weight=-1\n", "line 2: a weight"),
        (sompak.read_data, "1 2\n3 4\n", "line 1: the header"),
        (sompak.read_data, "# nothing\n", "no rows"),
        (sompak.read_data, b"1\n1 \xe9\n", "encoding"),
        (sompak.read_data, "999999999999\n1\n", "line 2"),
        (sompak.read_map, "1\n1\n", "line 1: a map's header"),
        (sompak.read_map, "1 rect 99999 99999 bubble\n1\n", "line 1: the header gives"),
        (sompak.read_map, "1 rect 1 1 bubble\nx\n", "line 2: 'x'"),
    ],
)
def test_a_malformed_line_is_named(file, read, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text))


def test_what_som_pak_accepts_is_read(file):
    som = sompak.read_map(file("2 HEXA 2 1 Bubble\n#n is for the names\n1 x\n3 4\n"))
    assert (som.grid.lattice, som.neighborhood, som.feature_names) == ("hex", "bubble", None)
    sompak.write_map(som, path := file(""))
    assert path.read_text() == "2 hexa 2 1 bubble\n1.0 x\n3.0 4.0\n"


def test_a_line_too_long_for_som_pak_is_refused(file):
    with pytest.raises(ValueError, match="50,000 characters"):
        sompak.write_map(Map(np.random.default_rng(0).normal(size=(1, 2700)), 1), file(""))


def test_a_files_weights_count_in_means_and_labels(file):
    data, som = sompak.read_data(file("1\n0 weight=3\n1\n")), Map([[0]], 1)
    assert fastsom.unit_means(som, data, [0, 4]) == [1]
    assert fastsom.label_counts(som, data, ["a", "b"]).counts.tolist() == [[3, 1]]
