import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import fastsom
from fastsom import segment
from fastsom.analysis.segments.graph import Graph
from fastsom.analysis.segments.kmeans import kmeans
from fastsom.analysis.segments.neighbors import Neighbors
from tests import naive
from tests.analysis.segments import shapes
from tests.analysis.segments.test_segments import CUSTOMERS, blobs

WINE = datasets.load_wine(as_frame=True).data


def skewed_cloud(n=1500):
    rng = np.random.default_rng(0)
    return rng.exponential(size=(n, 1)) + 0.4 * rng.normal(size=(n, 5))


def factorial_design():
    rows = itertools.product("abc", "xyz", range(4), range(4), [0, 1])
    return pd.DataFrame(rows, columns=["diet", "site", "dose", "week", "sex"])


def ticks():
    rng = np.random.default_rng(0)
    chances = np.tile([[0.8, 0.2], [0.2, 0.8]], (150, 4))
    return pd.DataFrame(rng.random(chances.shape) < chances).astype(int)


def test_links_are_those_of_the_plain_rule():
    rng = np.random.default_rng(0)
    points, copies, nodes = rng.normal(size=(400, 4)), rng.uniform(1, 3, 400), np.arange(400) % 7
    assert_allclose(
        Neighbors.of(points, 1).links(copies, nodes), naive.links(points, copies, nodes, 20, 0.05)
    )


def test_the_silhouette_of_the_nodes_is_about_that_of_their_rows():
    X, labels = blobs([300, 200, 100])
    nodes = np.unique(labels * 10 + np.arange(600) % 10, return_inverse=True)[1]
    graph = Graph.of(np.eye(30), None, X, np.ones(600), nodes)
    assert graph.silhouette(np.arange(30) // 10) == pytest.approx(
        silhouette_score(X, labels), abs=0.02
    )


def test_k_means_is_as_tight_as_that_of_scikit_learn_and_leaves_no_group_empty():
    X = skewed_cloud(300)
    labels = kmeans(X, np.ones(300), 5, 16)
    scatter = sum(X[labels == k].var(axis=0).sum() * np.sum(labels == k) for k in range(5))
    assert scatter < 1.01 * KMeans(5, n_init=10, random_state=0).fit(X).inertia_
    assert len(set(kmeans(np.zeros((6, 2)), np.ones(6), 4, 3))) == 4


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("make", [datasets.make_moons, datasets.make_circles])
def test_groups_may_curl_around_each_other(make, count):
    extra = {"factor": 0.4} if make is datasets.make_circles else {}
    X, truth = make(1000, noise=0.05, random_state=0, **extra)
    found = segment(X, count)
    assert adjusted_rand_score(truth, found.predict(X)) == 1
    assert "distinct groups" in found.verdict


@pytest.mark.parametrize(
    "make",
    [
        shapes.spirals,
        shapes.bars_in_noise,
        partial(shapes.bars_in_noise, n=25_000),
        shapes.core_and_shell,
        shapes.two_bars_and_a_sun,
    ],
)
def test_groups_of_any_shape_are_found_told_or_not(make):
    X, truth = make(np.random.default_rng(0))
    is_scored = truth >= 0
    for count in (None, truth.max() + 1):
        found = segment(X, count)
        assert adjusted_rand_score(truth[is_scored], found.predict(X)[is_scored]) > 0.95
        assert "groups" in found.verdict.partition(",")[0]


@pytest.mark.parametrize(("noise", "expected"), [(0.05, 36), (0.27, 20)])
def test_over_twenty_segments_are_distinct(noise, expected):
    centers = np.indices((6, 6)).reshape(2, -1).T
    X = np.random.default_rng(0).normal(centers.repeat(100, axis=0), noise)
    assert segment(X).n_segments == expected


def test_a_handful_of_rows_may_be_a_group():
    X, truth = blobs([8] * 4)
    assert adjusted_rand_score(truth, segment(X).predict(X)) == 1


@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.parametrize(
    "table",
    [WINE, CUSTOMERS[:600], factorial_design(), ticks()],
    ids=["wine", "customers", "design", "ticks"],
)
def test_the_order_of_rows_and_columns_changes_nothing(table, count):
    expected = segment(table, count)
    for seed in range(3):
        shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        found = segment(shuffled, count)
        assert_array_equal(found.predict(table), expected.predict(table))
        assert_allclose(found.stability, expected.stability)


def test_nor_does_it_for_columns_without_names_or_rows_with_weights():
    rng = np.random.default_rng(0)
    X, weights = ticks().to_numpy(), rng.uniform(0.1, 2, 300)
    rows, columns = rng.permutation(300), rng.permutation(8)
    found = segment(X[rows][:, columns], 5, sample_weight=weights[rows])
    expected = segment(X, 5, sample_weight=weights)
    assert_array_equal(found.predict(X[:, columns]), expected.predict(X))


def test_threads_change_nothing():
    one, two = (segment(CUSTOMERS, n_jobs=n) for n in (1, 2))
    assert_array_equal(one.map.codebook, two.map.codebook)
    assert_array_equal(one.stability, two.stability)
    assert_array_equal(one.cut(9).unit_labels, two.cut(9).unit_labels)


def test_the_wines_are_three_whose_outliers_get_no_segment():
    assert segment(WINE).n_segments == 3


@pytest.mark.parametrize("seed", range(3))
def test_three_classes_in_six_questions_are_three(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=(900, 1))
    is_typical = rng.random((900, 6)) < 0.8
    answers = np.where(is_typical, (truth + np.arange(6)) % 3, rng.integers(3, size=(900, 6)))
    table = pd.DataFrame(np.array(list("abc"))[answers])
    found = segment(table)
    assert found.n_segments == 3
    assert adjusted_rand_score(truth.ravel(), found.predict(table)) > 0.9


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("shape", [(200, 2), (1000, 5), (2000, 20)])
def test_a_normal_cloud_is_one_segment_however_it_lies(shape, gaps):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1]))
    X[rng.random(shape) < gaps] = np.nan
    assert "one cloud" in segment(X).verdict
    assert "slices of one cloud" in segment(X, 5).verdict


def test_a_cloud_with_structure_is_sliced_as_well_as_by_k_means():
    X = skewed_cloud()
    assert segment(X).n_segments > 1
    found = segment(X, 4, columns=None)
    total = X.var(axis=0).sum() * len(X)
    theirs = 1 - KMeans(4, n_init=10, random_state=0).fit(X).inertia_ / total
    labels = found.predict(X)
    within = sum(X[labels == k].var(axis=0).sum() * np.sum(labels == k) for k in range(4))
    assert found.explained_variance == pytest.approx(1 - within / total)
    assert found.explained_variance > 0.97 * theirs
    assert "slices of one cloud" in found.verdict


def test_stability_tells_the_groups_from_the_arbitrary_slices_beside_them():
    X, _ = blobs([1500, 300], d=6)
    assert segment(X).stability.tolist() == [1, 1]
    assert "Each comes back" in segment(X).verdict
    found = segment(X, 4)
    own = found.predict(X)[-1]
    assert found.stability[own] == 1
    assert np.delete(found.stability, own).max() < 0.8
    assert "Do not rely on segments" in found.verdict


def test_the_map_fits_fresh_rows_about_as_well_as_the_default_one():
    ratios = []
    for name in ("breast_cancer", "wine", "iris", "digits", "diabetes"):
        X = getattr(datasets, f"load_{name}")().data
        maps = segment(X[::2]).map, fastsom.train(X[::2], columns="auto")
        ours, usual = (fastsom.quality.summary(som, X[1::2]).map_error for som in maps)
        ratios.append(ours / usual)
    assert np.median(ratios) < 1.15


@pytest.mark.parametrize("count", [None, 5])
def test_cluster_units_is_the_same_method(count):
    found = segment(WINE, count)
    assert_array_equal(fastsom.cluster_units(found.map, count, WINE), found.unit_labels)


def test_the_units_of_a_large_map_are_pooled():
    X, truth = blobs([4000, 2000, 200])
    found = segment(X, som=fastsom.train(X, (60, 60)))
    assert adjusted_rand_score(truth, found.predict(X)) == 1


def test_a_wrong_number_does_not_deny_the_groups():
    X, _ = blobs([150, 150, 150])
    assert "distinct groups" in segment(X, 3).verdict
    for found in (segment(X, 2), segment(X, 4), segment(X, 1).cut(3), segment(X, 3, grid=(1, 3))):
        assert "not known to be natural groups" in found.verdict
    assert segment(X, grid=(1, 1)).verdict == "1 segment."


def test_training_can_start_from_a_plain_map():
    X, _ = blobs([150, 150, 150])
    assert segment(X, init=fastsom.train(X, (6, 6))).n_segments == 3


def test_a_seed_of_none_gives_another_start_each_time():
    first, second = (segment(WINE, init="sample", seed=None).map for _ in range(2))
    assert not np.array_equal(first.codebook, second.codebook)
