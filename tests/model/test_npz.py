import io
import json
import zipfile

import numpy as np
import pytest

from fastsom import Grid, Map, load, save
from tests.cases import GRIDS, assert_same

SOM = Map(np.eye(4), (2, 2), feature_weights=[1, 2, 3, 4])


@pytest.fixture
def path(tmp_path):
    save(SOM, tmp_path / "map.npz")
    return tmp_path / "map.npz"


def rewrite(path, **changes):
    with np.load(path) as arrays:
        contents = {**arrays, **changes}
    np.savez(path, **{name: value for name, value in contents.items() if value is not None})


@pytest.mark.parametrize("grid", [*GRIDS, Grid.from_graph(np.eye(2), [[0, 1], [2, 3]])], ids=repr)
def test_a_map_comes_back_whole(grid, tmp_path):
    codebook = np.random.default_rng(0).normal(size=(grid.n_units, 2))
    som = Map(
        codebook,
        grid,
        0.1 + 0.2,
        "bubble",
        "cosine",
        [0, 0.1],
        ["größe", 'a"\0'],
        [["a", "b c"]] * grid.n_units,
    )
    save(som, tmp_path / "no suffix")
    assert [file.name for file in tmp_path.iterdir()] == ["no suffix"]
    assert_same(load(str(tmp_path / "no suffix")), som)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError("no space left")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        save(Map([[1]], 1), path)
    assert list(path.parent.iterdir()) == [path]
    assert_same(load(path), SOM)


def test_saving_keeps_links_and_permissions(path):
    path.chmod(0o600)
    link = path.with_name("link.npz")
    link.symlink_to(path)
    save(Map([[1]], 1), link)
    assert link.is_symlink()
    assert load(path).grid.n_units == 1
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_and_swapped_arguments_are_named(path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        save(SOM, path.parent / "nowhere" / "map.npz")
    with pytest.raises(TypeError, match=r"expected a fastsom\.Map"):
        save(path, SOM)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 4, "codebook": None}, "newer.*upgrade fastsom"),
        ({"format_version": None}, "not a fastsom map: it lacks 'format_version'"),
        ({"feature_weights": None}, "lacks 'feature_weights'"),
        ({"codebook": np.array([print], object)}, "pickle"),
        ({"codebook": np.eye(5)}, "needs the shape"),
        ({"settings": "[1]"}, "damaged"),
    ],
)
def test_foreign_and_newer_files_are_named(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_edges_outside_the_graph_are_refused(path):
    save(Map(np.eye(2), Grid.from_graph(np.ones((2, 2)))), path)
    rewrite(path, edges=np.array([[0, 2]]))
    with pytest.raises(ValueError, match="pairs of units from 0 to 1"):
        load(path)


def test_a_header_that_claims_a_huge_size_is_refused(path):
    with np.load(path) as arrays:
        assert json.loads(arrays["settings"].item())["shape"] == [2, 2]
    rewrite(path, codebook=None)
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("codebook.npy", header.getvalue())
    with pytest.raises(ValueError, match="claims the shape"):
        load(path)


def test_any_damaged_byte_gives_an_error_or_the_same_map(path):
    whole = path.read_bytes()
    refusals = []
    for position in range(len(whole)):
        flipped = bytes([whole[position] ^ (1 << position % 8)])
        for damaged in (whole[:position], whole[:position] + flipped + whole[position + 1 :]):
            path.write_bytes(damaged)
            try:
                som = load(path)
            except ValueError as error:
                refusals.append(str(error))
            else:
                assert_same(som, SOM)
    assert len(refusals) > len(whole)
    assert all("damaged" in refusal for refusal in refusals)


def test_a_small_file_that_would_unpack_to_a_huge_one_is_refused(path):
    with np.load(path) as arrays:
        contents = dict(arrays)
    np.savez_compressed(path, **contents)
    assert_same(load(path), SOM)
    np.savez_compressed(path, **contents | {"codebook": np.zeros((4, 2_500_000))})
    with pytest.raises(ValueError, match="claims to hold 80,"):
        load(path)
