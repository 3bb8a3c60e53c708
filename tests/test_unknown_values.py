"""What is unknown stays unknown."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsom
from fastsom import Map, quality
from tests.cases import clusters

X = clusters(300, 3)
WITHOUT = np.column_stack([X, np.full(300, np.nan)])
WITH = np.column_stack([X, np.full(300, 295.0)])


@pytest.mark.parametrize("train", [fastsom.train, fastsom.train_online])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("init", ["pca", "sample"])
def test_a_feature_that_was_never_observed_counts_nowhere(train, metric, init, tmp_path):
    fastsom.save(train(WITHOUT, (4, 4), 3, metric=metric, init=init), tmp_path / "map")
    som = fastsom.load(tmp_path / "map")
    plain = Map(som.codebook[:, :3], som.grid, som.radius, metric=metric)
    assert np.isnan(som.codebook[:, 3]).all()
    assert np.isnan(fastsom.impute(som, WITHOUT)[:, 3]).all()
    assert som.bmus([[np.nan] * 3 + [1]]) == [-1]
    for rows in (WITH, sparse.csr_array(WITH)):
        assert_allclose(som.distances(rows), plain.distances(X), atol=1e-12)
        assert_allclose(fastsom.decompose(som, rows).total, fastsom.decompose(plain, X).total)
    assert_allclose(quality.combined_error(som, WITH), quality.combined_error(plain, X))
    assert_allclose(quality.u_matrix(som), quality.u_matrix(plain))
    assert len(fastsom.diagnose(som, WITH)) == len(fastsom.diagnose(plain, X))


@pytest.mark.parametrize("train", [fastsom.train, fastsom.train_online])
def test_further_training_learns_the_feature(train):
    som = train(WITH, init=fastsom.train(WITHOUT, (9, 9)), epochs=2, radius=0)
    assert_allclose(som.codebook[:, 3], 295)


def test_a_value_that_one_prototype_lacks_is_in_none_of_its_distances():
    som = Map([[0, np.nan], [4, 100]], 2)
    assert_allclose(som.nearest([[3, 90]])[1], [[3, 101**0.5]])
    with pytest.raises(ValueError, match="unit 0 has no value for feature 1"):
        fastsom.decompose(som, [[3, 90]])


def test_masks_survive_lists_targets_and_labels():
    rows = [np.ma.masked_equal(row, -999) for row in ([0, -999], [9, 9], [1, 0])]
    som, y = Map([[0, 9], [9, 0]], 2), np.ma.masked_equal([1, -999, 3], -999)
    assert_array_equal(fastsom.impute(som, rows)[0], [0, 9])
    assert fastsom.SOM((1,)).fit(rows).map_.codebook.min() > 0
    assert_allclose(fastsom.SOMRegressor((1,)).fit(rows, y).predict(rows), 2)
    assert fastsom.SOMClassifier((1,)).fit(rows, y).classes_.tolist() == [1, 3]
    assert_array_equal(fastsom.unit_means(som, rows, y), [1, 3])


@pytest.mark.parametrize(
    "labels",
    [
        ["a", np.nan, "b"],
        ["a", None, "b"],
        np.ma.masked_equal(["a", "?", "b"], "?"),
        pd.Categorical(["a", None, "b"]),
        pd.Series(["a", None, "b"], dtype="string"),
        pl.Series(["a", None, "b"]),
    ],
)
def test_a_missing_label_is_no_class(labels):
    found = fastsom.label_counts(Map([[0]], 1), [[1], [2], [3]], labels)
    assert (found.labels.tolist(), found.counts.tolist()) == (["a", "b"], [[1, 1]])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_outlier_scores_compare_across_rows_with_gaps(metric):
    rng = np.random.default_rng(0)
    fitted = fastsom.SOM(metric=metric).fit(rng.normal(size=(3000, 20)))
    limit = np.quantile(fitted.score_samples(rng.normal(size=(3000, 20))), 0.01)
    outliers = 3 * rng.normal(size=(500, 20))
    outliers[:, 5:] = np.nan
    assert (fitted.score_samples(outliers) < limit).mean() > 0.85


def test_a_gap_does_not_make_a_cosine_outlier():
    fitted = fastsom.SOM((1,), metric="cosine").fit([[1, 2, 3, 4]])
    assert_allclose(fitted.score_samples([[2, 4, np.nan, np.nan]]), 0, atol=1e-12)


def test_quantize_gives_an_empty_row_no_prototype():
    assert_array_equal(Map([[0], [5]], 2).quantize([[4], [np.nan]]), [[5], [np.nan]])
