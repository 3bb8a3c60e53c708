import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import fastsom
from fastsom import Map, quality
from tests.cases import clusters


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_distances_are_scipys_on_features_scaled_by_the_root_of_their_weight(metric):
    X, codebook, weights = clusters(700, 11), clusters(30, 11, seed=1), np.arange(11.0)
    som = Map(codebook, (5, 6), metric=metric, feature_weights=weights)
    expected = cdist(
        X * weights**0.5, codebook * weights**0.5, metric.replace("manhattan", "cityblock")
    )
    assert_allclose(som.distances(X), expected)
    assert_array_equal(som.nearest(X, 3)[0], expected.argsort(axis=1)[:, :3])
    assert quality.quantization_error(som, X) == pytest.approx(expected.min(axis=1).mean())
    X[600, 4] = np.inf
    with pytest.raises(ValueError, match="inf at row 600, column 4"):
        som.distances(X)


def test_the_cosine_ignores_length_in_every_function():
    som, X = Map([[10, 0], [0.6, 0.6]], (1, 2), metric="cosine"), [[1, 0], [1e-200, 0], [0, 0]]
    assert_array_equal(som.bmus(X), [0, 0, -1])
    assert_array_equal(som.voronoi(X).hits, [2, 0])
    assert quality.quantization_error(som, X) == 0
    assert fastsom.decompose(som, X, radius=0).total == 0


@pytest.mark.parametrize("train", [fastsom.train, fastsom.train_online])
def test_cosine_prototypes_keep_length_one_even_where_the_mean_is_zero(train):
    som = train(
        [[1, 0], [-1, 0], [0, 2], [0, -2]],
        (3, 3),
        4,
        metric="cosine",
        neighborhood="bubble",
        radius=9,
    )
    assert_allclose(np.linalg.norm(som.codebook, axis=1), 1)


def test_a_zero_prototype_has_no_cosine():
    with pytest.raises(ValueError, match="unit 1 is zero"):
        Map([[1, 0], [0, 0]], 2, metric="cosine")


def test_ties_go_to_the_lowest_index():
    assert_array_equal(
        Map([[2, 0], [1, 1], [0, 2]], 3, metric="manhattan").nearest([[0, 0]])[0], [[0, 1]]
    )


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_correlation_is_pearsons(kind):
    X = np.random.default_rng(0).normal(size=(200, 9)) * 3 + np.arange(200)[:, None]
    som = fastsom.train(kind(X), (3, 3), metric="correlation")
    assert_allclose(
        som.distances(kind(X)), 1 - np.corrcoef(X, som.codebook)[:200, 200:], atol=1e-12
    )
    assert_array_equal(Map(som.codebook, (3, 3), metric="correlation").codebook, som.codebook)
    assert som.bmus([[0.1] * 9]) == [-1]
    line = Map([[1, 2, 3, 4]], 1, metric="correlation")
    assert_allclose(fastsom.impute(line, [[10, 20, np.nan, 40]]), [[10, 20, 30, 40]])
