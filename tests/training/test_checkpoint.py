import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from tests.cases import clusters

X = clusters(600, 4)


def interrupt_after(last):
    def callback(epoch, _):
        if epoch == last:
            raise KeyboardInterrupt

    return callback


@pytest.fixture
def path(tmp_path):
    """The checkpoint of a run that was stopped after three of eight epochs."""
    with pytest.raises(KeyboardInterrupt):
        fastsom.train(X, (5, 4), 8, checkpoint=tmp_path / "run", callback=interrupt_after(2))
    return tmp_path / "run"


@pytest.mark.parametrize("train", [fastsom.train, fastsom.train_online])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"init": "sample", "seed": np.int64(3), "metric": "cosine"},
        {"radius": [3, 2, 2, 1, 1, 0], "feature_weights": "standardize"},
        {"init": fastsom.Map(X[:20], (5, 4), radius=0.5)},
    ],
)
def test_a_stopped_run_goes_on_to_the_same_map(train, options, tmp_path):
    expected, epochs = train(X, (5, 4), 6, **options), []
    options = options | {"checkpoint": tmp_path / "run.npz"}
    with pytest.raises(KeyboardInterrupt):
        train(X, (5, 4), 6, callback=interrupt_after(3), **options)
    for _ in range(2):
        found = train(X, (5, 4), 6, callback=lambda epoch, _: epochs.append(epoch), **options)
        assert_array_equal(found.codebook, expected.codebook)
        assert found.radius == expected.radius
    assert epochs == [4, 5]
    assert_array_equal(fastsom.load(tmp_path / "run.npz").codebook, expected.codebook)


def test_a_run_can_go_on_from_other_chunks(path):
    found = fastsom.train(da.from_array(X, 77), (5, 4), 8, checkpoint=path)
    assert_allclose(found.codebook, fastsom.train(X, (5, 4), 8).codebook, atol=1e-9)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"X": X[1:]}, "X"),
        ({"X": X + [0, 0, 1e-6, 0]}, "X"),  # noqa: RUF005
        ({"sample_weight": np.arange(600)}, "X or sample_weight"),
        ({"grid": (4, 5)}, "grid"),
        ({"epochs": 9}, "epochs"),
        ({"radius": 0.5}, "radius"),
        ({"init": "sample"}, "init"),
        ({"feature_weights": "standardize"}, "feature_weights"),
    ],
)
def test_the_checkpoint_of_another_run_is_refused_and_kept(path, change, named):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"a run that differs in {named}"):
        fastsom.train(**{"X": X, "grid": (5, 4), "epochs": 8} | change, checkpoint=path)
    assert path.read_bytes() == before


def test_another_file_is_never_overwritten(path):
    fastsom.save(fastsom.load(path), path)
    with pytest.raises(ValueError, match="a map, but not a checkpoint"):
        fastsom.train(X, (5, 4), 8, checkpoint=path)
    path.write_text("notes")
    with pytest.raises(ValueError, match="not a fastsom map"):
        fastsom.train(X, (5, 4), 8, checkpoint=path)
    assert path.read_text() == "notes"


def test_ctrl_c_while_writing_leaves_the_last_checkpoint(path, monkeypatch):
    def write_a_little(file, **_):
        file.write(b"PK")
        raise KeyboardInterrupt

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", write_a_little)
    with pytest.raises(KeyboardInterrupt):
        fastsom.train(X, (5, 4), 8, checkpoint=path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_tables_with_the_same_moments_are_told_apart(tmp_path):
    fastsom.train(X, (3, 3), 2, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="differs in X"):
        fastsom.train(np.sort(X, axis=0), (3, 3), 2, checkpoint=tmp_path / "run")


@pytest.mark.parametrize(
    "change",
    [
        {"epochs_done": 99},
        {"epochs_done": -1},
        {"epochs_done": 0.5},
        {"codebook": np.ones((20, 3))},
    ],
)
def test_an_impossible_checkpoint_is_named(path, change):
    with np.load(path) as stored:
        arrays = dict(stored) | change
    with path.open("wb") as file:
        np.savez(file, **arrays)
    with pytest.raises(ValueError, match="is damaged"):
        fastsom.train(X, (5, 4), 8, checkpoint=path)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_online_training_of_directions_with_gaps_resumes_to_the_bit(tmp_path, metric):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((500, 5)) < 0.05, np.nan, rng.normal(size=(500, 5)))

    def stop(epoch, _):
        if epoch == 1:
            raise StopIteration

    def run(**options):
        return fastsom.train_online(X, (6, 6), 4, metric=metric, **options).codebook

    run(checkpoint=tmp_path / "c.npz", callback=stop)
    assert np.array_equal(run(checkpoint=tmp_path / "c.npz"), run())
