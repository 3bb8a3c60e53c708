"""Default training, which samples the rows of all epochs but the last."""

import dask.array as da
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsom
from fastsom import Grid, quality, train
from fastsom.data import chunked
from tests.cases import clusters, two_component_graph

X = clusters(40_000, 5)


class Counted:
    """An array that counts the values read from it."""

    def __init__(self, values):
        self._values, self.shape, self.dtype, self.n_read = values, values.shape, values.dtype, 0
        self.chunks = getattr(values, "chunks", None)
        self.n_calls = 0

    def __getitem__(self, rows):
        block = self._values[rows]
        self.n_read, self.n_calls = self.n_read + block.size, self.n_calls + 1
        return block


def with_gaps(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X[X[:, 0].argsort()], {}),
        (np.tile(np.eye(5) * 9, (8000, 1)) + X / 9, {}),
        (with_gaps(X), {}),
        (sparse.csr_array(X * (X > 2)), {}),
        (X, {"sample_weight": np.random.default_rng(0).pareto(1.5, len(X))}),
        (X, {"radius": 0}),
        (X, {"neighborhood": "epanechnikov", "grid": Grid((16, 14), "hex", "torus")}),
        (X, {"grid": (6, 6, 6), "metric": "cosine"}),
        (X, {"grid": (300,)}),
        (X, {"grid": two_component_graph()}),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, dict) else "",
)
def test_the_map_is_about_as_good_as_after_full_epochs(data, options):
    options, weights = {"grid": (16, 14)} | options, options.get("sample_weight")
    sampled, full = (
        quality.summary(train(data, epochs=epochs, **options), data, sample_weight=weights)
        for epochs in (None, 20)
    )
    assert sampled.quantization_error < 1.04 * full.quantization_error
    assert sampled.topographic_error < full.topographic_error + 0.06


def test_a_small_table_is_trained_in_full():
    assert_array_equal(train(X[:9000], (5, 5)).codebook, train(X[:9000], (5, 5), 20).codebook)


def test_threads_chunks_and_whole_weights_change_nothing():
    counts = np.random.default_rng(0).integers(3, size=len(X))
    som = train(X, (16, 14), sample_weight=counts, n_jobs=1)
    assert_array_equal(train(X, (16, 14), sample_weight=counts, n_jobs=3).codebook, som.codebook)
    for other in (
        train(np.repeat(X, counts, axis=0), (16, 14)),
        train(Counted(X), (16, 14), sample_weight=counts),
        train(da.from_array(X, 7001), (16, 14), sample_weight=da.from_array(counts, 999)),
    ):
        assert_allclose(other.codebook, som.codebook, atol=1e-9)


@pytest.mark.parametrize("n_rows", [500, len(X)])
def test_a_file_is_read_at_most_three_times(n_rows, tmp_path):
    stored = Counted(with_gaps(X[:n_rows]))
    train(stored, feature_weights="standardize", metric="cosine", checkpoint=tmp_path / "run")
    assert stored.n_read <= 3 * X[:n_rows].size


@pytest.mark.parametrize("last", [2, 18])
def test_a_stopped_run_resumes_to_the_same_codebook(last, tmp_path):
    def stop(epoch, som):
        assert som.grid.shape == (30, 20)
        if epoch == last:
            raise StopIteration

    stopped = train(X, (30, 20), checkpoint=tmp_path / "run", callback=stop)
    assert stopped.radius == pytest.approx(np.geomspace(7.5, 1, 20)[last])
    resumed = train(X, (30, 20), checkpoint=tmp_path / "run")
    assert_array_equal(resumed.codebook, train(X, (30, 20)).codebook)


def test_a_feature_that_the_samples_miss_is_learned():
    rare = np.full((len(X), 1), np.nan)
    rare[12_345] = 7
    assert_allclose(train(np.hstack([X, rare]), (5, 5)).codebook[:, 5], 7)


@pytest.mark.parametrize("row", [0, 20_001, 39_999])
def test_an_infinity_is_named_by_its_row_in_the_whole(row):
    spoilt = X.copy()
    spoilt[row, 2] = np.inf
    with pytest.raises(ValueError, match=f"inf at row {row}, column 2"):
        train(spoilt, (5, 5))


def test_tall_and_narrow_chunks_are_unpacked_once(monkeypatch, tmp_path):
    monkeypatch.setattr(chunked, "_PIECE_VALUES", 5000)
    monkeypatch.setattr(chunked, "_MAX_PIECE_VALUES", 50_000)
    stored = Counted(zarr.create_array(tmp_path / "X", data=X, chunks=(30_000, 2)))
    som = fastsom.Map(X[:9], (3, 3))
    assert_array_equal(som.bmus(stored), som.bmus(X))
    assert stored.n_calls == stored._values.nchunks == 6


def test_a_sample_that_is_the_whole_table_trains_as_its_file_does():
    X = np.random.default_rng(0).random((24_000, 4))
    chunked = fastsom.train(da.from_array(X, chunks=5000), (6, 6))
    np.testing.assert_allclose(chunked.codebook, fastsom.train(X, (6, 6)).codebook, atol=1e-12)
