import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import fastsom
from asv_bench.benchmarks.workloads import cells
from fastsom import segment
from fastsom.cli.main import main
from tests.cases import TABLES

CUSTOMERS = pd.read_csv(TABLES / "customers.csv")
GROUPS = np.loadtxt(TABLES / "customers_groups.txt")


def blobs(sizes, d=4):
    labels, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    return 9 * np.eye(len(sizes), d)[labels] + rng.normal(size=(len(labels), d)), labels


def test_cells_are_found_down_to_the_rarest():
    X, truth = cells(100_000)
    found = segment(X)
    assert found.n_segments == 15
    assert adjusted_rand_score(truth, found.predict(X)) > 0.99
    assert adjusted_rand_score(truth, segment(X, 15).predict(X)) > 0.99


@pytest.mark.parametrize("count", [None, 4])
def test_a_raw_table_gives_its_groups_and_not_its_regions(count):
    assert adjusted_rand_score(GROUPS, segment(CUSTOMERS, count).predict(CUSTOMERS)) > 0.95


@pytest.mark.parametrize(
    ("name", "untold", "told"),
    [
        ("wine", 0.8, 0.85),
        ("breast_cancer", 0.6, 0.62),
        ("iris", 0.55, 0.68),
        ("digits", 0.65, 0.62),
    ],
)
def test_real_data_give_about_what_k_means_gives_when_told(name, untold, told):
    X, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert adjusted_rand_score(truth, segment(X).predict(X)) > untold
    assert adjusted_rand_score(truth, segment(X, truth.max() + 1).predict(X)) > told


@pytest.mark.parametrize("shape", [(1, 2), (30, 1), (500, 2), (3000, 20), (40_000, 3)])
@pytest.mark.parametrize("kind", ["normal", "random", "poisson"])
def test_one_cloud_is_one_segment(kind, shape):
    assert segment(getattr(np.random.default_rng(0), kind)(size=shape)).n_segments == 1


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, 700)])
def test_segments_are_numbered_by_size_and_strays_get_none(kind):
    X, truth = blobs([3000, 400, 40])
    X[:2] = [[90, 0, 0, -70], [0, 60, 0, 0]]
    assert_array_equal(np.asarray(segment(kind(X)).predict(kind(X)))[2:], truth[2:])


@pytest.mark.parametrize("count", [1, 2, 9, 40])
def test_no_segment_is_empty(count):
    X = blobs([300, 200, 100])[0]
    sizes = np.bincount(segment(X, count).predict(X))
    assert len(sizes) == count
    assert sizes.min() > 0
    assert (np.diff(sizes) <= 0).all()


def test_a_profile_speaks_in_the_users_terms():
    found = segment(CUSTOMERS)
    profile, by_segment = found.profile(CUSTOMERS), CUSTOMERS.groupby(found.predict(CUSTOMERS))
    assert_array_equal(profile["size"], by_segment.size())
    assert_allclose(profile["satisfaction"], by_segment["satisfaction"].mean())
    assert_allclose(profile["newsletter=True"], by_segment["newsletter"].mean())
    assert_allclose(profile["revenue"], by_segment["revenue"].mean())
    assert profile["set apart by"][0].startswith("plan=basic: 100% against 46%")
    crossed = pd.crosstab(CUSTOMERS["region"], found.predict(CUSTOMERS))
    assert_array_equal(found.counts(CUSTOMERS, "region"), crossed)
    assert max(found.evidence, key=lambda each: each.contrast).n_segments == 4


def test_a_profile_describes_other_columns_on_request():
    found = segment(CUSTOMERS[["age", "orders", "revenue", "region"]])
    by_segment = CUSTOMERS.groupby(found.predict(CUSTOMERS))
    assert "satisfaction" not in found.profile(CUSTOMERS)
    names = ["satisfaction", "plan"]
    for describe in (names, CUSTOMERS[names][::-1]):
        profile = found.profile(CUSTOMERS, describe=describe)
        assert_allclose(profile["satisfaction"], by_segment["satisfaction"].mean())
        assert_allclose(profile["plan=pro"], by_segment["plan"].agg(lambda p: (p == "pro").mean()))


def test_segments_are_saved_and_an_empty_row_has_none(tmp_path):
    X = blobs([300, 200])[0]
    fastsom.save(found := segment(X), tmp_path / "s.npz")
    loaded = fastsom.load(tmp_path / "s.npz")
    assert repr(loaded) == repr(found)
    assert loaded.predict([X[0], X[-1], [np.nan] * 4]).tolist() == [0, 1, -1]


def test_the_commands_print_the_profile_and_write_the_segments(tmp_path, capsys):
    path, stored, output = (
        str(each) for each in (TABLES / "customers.csv", tmp_path / "s", tmp_path / "o")
    )
    assert main(["train", path, "-o", stored, "--segments", "auto"]) == 0
    assert "plan=corp" in capsys.readouterr().out
    assert main(["map", stored, path, "-o", output]) == 0
    assert_array_equal(pd.read_csv(output)["segment"], segment(CUSTOMERS).predict(CUSTOMERS))


def test_cluster_units_finds_the_number_from_rows_or_statistics():
    X, truth = blobs([3000, 900, 300])
    som = fastsom.train(X, (25, 25))
    for given in (X, som.voronoi(X)):
        assert adjusted_rand_score(truth, fastsom.cluster_units(som, X=given)[som.bmus(X)]) > 0.99
    assert adjusted_rand_score(truth, fastsom.cluster_units(som, 3)[som.bmus(X)]) > 0.99


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_gaps_make_no_segments(share):
    rng = np.random.default_rng(0)
    X = rng.normal(rng.normal(0, 3, (4, 20))[np.arange(3000) % 4], 0.5)
    assert segment(np.where(rng.random(X.shape) < share, np.nan, X)).n_segments == 4


@pytest.mark.parametrize("copies", [5, 100])
def test_copies_of_a_row_are_no_evidence(copies):
    X, _ = blobs([600, 300, 100])
    weighted = segment(X, sample_weight=np.full(len(X), copies))
    assert_allclose(weighted.shares, [0.6, 0.3, 0.1])
    assert segment(np.repeat(X[:300], copies, axis=0)).n_segments == 1


@pytest.mark.parametrize("shape", [(400, 1000), (100, 100), (5000, 400), (8, 4)])
def test_few_rows_for_their_width_get_no_segments_by_chance(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    assert segment(X).n_segments == 1
    if len(X) > 8:
        assert segment(X + rng.normal(size=(3, shape[1]))[np.arange(len(X)) % 3]).n_segments == 3


def test_whole_numbers_part_only_where_the_rows_do():
    rng = np.random.default_rng(0)
    assert segment(rng.normal([[50], [110]] * 10_000, 10).round()).n_segments == 2
    assert segment(rng.integers(2, size=(1000, 3))).n_segments == 1
    assert segment(np.repeat([[0, 0], [10, 10]], 50, axis=0)).n_segments == 2


@pytest.mark.parametrize("code", [-9999, 1e20, -3.4e38])
@pytest.mark.parametrize("columns", ["auto", None])
def test_rows_of_a_fill_value_leave_the_other_segments_alone(code, columns):
    X, _ = blobs([400, 300, 200, 100])
    X[900:] = code
    found = segment(X, columns=columns)
    assert_allclose(found.shares, [0.4, 0.3, 0.2, 0.1])
    assert max(each.silhouette for each in found.evidence) > 0.7


def test_the_merges_lose_all_that_the_segments_explain():
    X, labels = blobs([400, 300, 200])
    lost = segment(X).merges[:, 2]
    within = sum(X[labels == k].var(axis=0).sum() * (labels == k).mean() for k in range(3))
    assert 0 < lost[0] < lost[1] == pytest.approx(1 - within / X.var(axis=0).sum(), abs=1e-3)
