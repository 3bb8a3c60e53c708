"""Data that come in chunks give what the same data give in memory."""

import tracemalloc
from dataclasses import astuple

import dask
import dask.array as da
import h5py
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsom
from fastsom import quality
from fastsom.data import chunked
from tests import naive
from tests.cases import clusters


class OnlySlices:
    """An array that gives runs of rows and nothing else."""

    def __init__(self, values):
        self._values, self.shape, self.dtype = values, values.shape, values.dtype

    def __getitem__(self, rows):
        assert 0 <= rows.start < rows.stop <= self.shape[0]
        assert rows.step is None
        return self._values[rows]


def in_hdf5(values, path):
    return h5py.File(path, "w", driver="core", backing_store=False).create_dataset("X", data=values)


def in_memory_map(values, path):
    np.save(path.with_suffix(".npy"), values)
    return np.load(path.with_suffix(".npy"), mmap_mode="r")


def in_ragged_chunks(values, _):
    rows = (0, 1, 700, 0, len(values) - 701)
    return da.from_array(values, (rows, 2)[: values.ndim])


def in_unknown_chunks(values, _):
    return da.from_array(values, (900, 3)[: values.ndim])[da.ones(len(values), chunks=900) > 0]


STORES = [
    lambda values, _: OnlySlices(values),
    lambda values, path: zarr.create_array(path, data=values, chunks=(300, 2)[: values.ndim]),
    in_hdf5,
    in_memory_map,
    in_ragged_chunks,
    in_unknown_chunks,
]


@pytest.fixture(params=STORES, ids=["slices", "zarr", "hdf5", "memmap", "dask", "dask-unknown"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(chunked, "PIECE_ROWS", 650)
    paths = (tmp_path / str(number) for number in range(99))
    with dask.config.set(scheduler="synchronous"):
        yield lambda values: request.param(values, next(paths))


@pytest.fixture(scope="module")
def X():
    X = clusters(2000, 5) + 1e4
    X[np.random.default_rng(1).random(X.shape) < 0.05] = np.nan
    X[[0, 1500]] = np.nan
    return X


@pytest.fixture(scope="module")
def weights():
    weights = np.random.default_rng(2).integers(3, size=2000).astype(np.float32)
    weights[:701] = 0
    return weights


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"grid": (4, 5), "init": "sample", "feature_weights": "standardize"},
        {"grid": (4, 5), "metric": "manhattan"},
    ],
)
def test_training_gives_the_map_of_the_same_data_in_memory(store, X, weights, options):
    for given, stored in [(None, None), (weights, store(weights))]:
        expected = fastsom.train(X, epochs=3, sample_weight=given, **options)
        found = fastsom.train(store(X), epochs=3, sample_weight=stored, **options)
        assert_allclose(found.codebook, expected.codebook, rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_per_row_results_are_those_in_memory(store, X, metric):
    som, stored = fastsom.train(X, (4, 5), 3, metric=metric), store(X)
    for method in (som.bmus, som.project, som.distances, lambda X: fastsom.impute(som, X)):
        assert_array_equal(np.asarray(method(stored)), method(X), strict=True)
    for found, expected in zip(som.nearest(stored, 3), som.nearest(X, 3), strict=True):
        assert_array_equal(np.asarray(found), expected, strict=True)


def test_the_terms_add_up_to_the_plain_distortion(store, X, weights):
    som = fastsom.train(X, (4, 5), 3)
    found = fastsom.decompose(som, store(X), sample_weight=weights)
    assert_allclose(found.total, naive.distortion(som, X, weights).sum(), rtol=1e-9)


def test_measures_are_those_in_memory(store, X, weights):
    som = fastsom.train(X, (4, 5), 3)
    for measure in [
        lambda X: astuple(quality.summary(som, X, sample_weight=weights)),
        lambda X: quality.topographic_function(som, X).values,
        lambda X: quality.trustworthiness(som, X, sample_size=100),
        lambda X: fastsom.unit_means(som, X, X),
        lambda X: fastsom.label_counts(som, X, weights).counts,
        lambda X: fastsom.radius_sweep(X, (3, 3), [1], repeats=2, epochs=1).terms,
        lambda X: fastsom.repair(fastsom.faults.swap(som, 0, 19), X).codebook,
        lambda X: fastsom.SOMRegressor((3, 3), epochs=1).fit(X, weights).predict(X),
    ]:
        assert_allclose(measure(store(X)), measure(X), rtol=1e-9)


def test_an_outlier_is_named_by_its_row_in_the_whole(store):
    X = np.random.default_rng(0).random((20_000, 2))
    som = fastsom.train(X, (2, 2))
    X[15_000, 1] = 40
    (expected,), (found,) = fastsom.diagnose(som, X), fastsom.diagnose(som, store(X))
    assert found.message == expected.message
    assert found.message.startswith("Row 15000 lies far out")


def test_the_estimator_labels_every_row(store, X):
    stored = store(X)
    estimator = fastsom.SOM((3, 3), epochs=2).fit(stored).partial_fit(stored)
    expected = fastsom.SOM((3, 3), epochs=2).fit(X).partial_fit(X)
    assert_array_equal(np.asarray(estimator.labels_), expected.labels_)
    assert_allclose(np.asarray(estimator.score_samples(stored)), expected.score_samples(X))


def test_bad_input_gets_the_error_that_it_gets_in_memory(store, X, weights):
    som, spoilt = fastsom.train(X, (2, 2), 1), X.copy()
    spoilt[1234, 3] = np.inf
    for job in (som.voronoi, fastsom.train, lambda X: quality.summary(som, X)):
        with pytest.raises(ValueError, match=r"^X has inf at row 1234, column 3; use NaN"):
            job(store(spoilt))
    for value, message in [(-1, "negative at row 1234"), (np.nan, r"nan at \[1234\]")]:
        with pytest.raises(ValueError, match=message):
            som.voronoi(store(X), store(np.where(np.arange(2000) == 1234, value, weights)))
    with pytest.raises(ValueError, match=r"one value per row, shape \(2000,\), not \(1999,\)"):
        som.voronoi(store(X), store(weights[1:]))
    with pytest.raises(ValueError, match="4 features, but the map has 5"):
        som.bmus(store(X[:, :4]))
    with pytest.raises(TypeError, match="complex"):
        som.bmus(store(X + 1j))


def test_online_training_refuses_what_it_cannot_shuffle(X):
    with pytest.raises(TypeError, match="online training needs rows in any order"):
        fastsom.train_online(OnlySlices(X), (2, 2))


@pytest.mark.parametrize("kind", [sparse.csr_array, lambda X: np.ma.masked_greater(X, 5)])
def test_chunks_may_be_sparse_or_masked(kind):
    X = kind(clusters(500, 4))
    found, expected = (fastsom.train(each, (3, 3), 2) for each in (OnlySlices(X), X))
    assert_allclose(found.codebook, expected.codebook, atol=1e-9)


@pytest.mark.parametrize("wrap", [lambda values: values, OnlySlices], ids=["memmap", "slices"])
def test_memory_stays_flat_as_the_rows_grow_tenfold(wrap, tmp_path):
    def peak(n_rows):
        X = np.lib.format.open_memmap(tmp_path / f"{n_rows}.npy", "w+", np.float32, (n_rows, 4))
        np.random.default_rng(0).random(out=X, dtype=np.float32)
        X[5, 0], X[-1, 1] = np.nan, 1e3
        weights = wrap(np.ones(n_rows, np.uint8))
        options = {"sample_weight": weights, "n_jobs": 2}
        tracemalloc.start()
        for init in ("sample", "pca"):
            som = fastsom.train(wrap(X), (4, 4), 1, init=init, **options)
        quality.summary(som, wrap(X), **options)
        assert "outlier" in [each.kind for each in fastsom.diagnose(som, wrap(X), **options)]
        allocated = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return allocated

    peak(1000)  # compiles
    assert peak(6_000_000) < 1.1 * peak(600_000)


def test_a_memory_map_past_two_billion_values_is_read_to_its_last_row(tmp_path):
    X = np.memmap(tmp_path / "sparse file", np.uint8, "w+", shape=(34_000_000, 64))
    X[-1] = 200
    stats = fastsom.Map([[0] * 64, [255] * 64], (2,)).voronoi(X)
    assert stats.hits.tolist() == [len(X) - 1, 1]
    assert stats.centroids[1].tolist() == [200] * 64
