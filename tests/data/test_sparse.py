import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsom
from fastsom import Grid, Map, decompose
from tests import naive
from tests.cases import problems, seeds
from tests.search.cases import hard_case


@settings(max_examples=150)
@given(seeds)
def test_winners_are_exact(seed):
    rng = np.random.default_rng(seed)
    som, X = hard_case(rng)
    X[rng.random(X.shape) < rng.choice([0, 0.8])] = 0
    units, distances = naive.nearest(som, X, min(2, som.grid.n_units))
    assert_array_equal(som.bmus(sparse.csr_array(X)), units[:, 0])
    found = som.nearest(sparse.csr_array(X), units.shape[1])
    assert_array_equal(found[0], units)
    assert_allclose(found[1], distances, rtol=1e-9)


@given(st.data())
def test_terms_and_steps_follow_the_equations(data):
    som, X, weights = data.draw(problems(Grid((3, 4))))
    X[2:][np.random.default_rng(0).random(X[2:].shape) < 0.7] = 0
    stats = som.voronoi(sparse.csr_array(X), weights)
    terms = [term.per_unit_feature for term in decompose(som, stats).terms.values()]
    assert_allclose(terms, naive.terms(som, X, weights), atol=1e-11)
    expected = naive.batch_step(som, X, som.radius, weights)
    assert_allclose(fastsom.batch_step(som, stats).codebook, expected, atol=1e-12)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("train", [fastsom.train, fastsom.train_online])
def test_every_format_gives_the_dense_map(kind, train):
    X = sparse.random(80, 30, 0.2, kind, random_state=0)
    options = {"epochs": 3, "metric": "cosine", "feature_weights": "standardize"}
    assert_allclose(*(train(Y, (3, 4), **options).codebook for Y in (X, X.toarray())), atol=1e-9)


def test_repeated_entries_add_up_and_the_matrix_is_left_alone():
    X = sparse.csr_array(([2.0, 3.0], [1, 1], [0, 2]), shape=(1, 2))
    assert_array_equal(Map([[0, 0]], 1).voronoi(X).centroids, [[0, 5]])
    assert X.nnz == 2


def test_bad_entries_are_named():
    X = sparse.csr_array([[0, 0], [0, 1.0], [np.inf, 0]])
    with pytest.raises(ValueError, match="inf at row 2, column 0"):
        fastsom.train(X)
    X.indices[0] = 7
    with pytest.raises(ValueError, match="indices"):
        fastsom.train(X)


def test_the_matrix_is_never_dense_as_a_whole():
    X = sparse.random_array((40_000, 5000), density=0.002, rng=0, format="csr")
    fastsom.train(X[:99], (3, 3), epochs=1)
    tracemalloc.start()
    decompose(fastsom.train(X, (5, 5), epochs=2, n_jobs=2), X, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 5000 * 8 / 10
