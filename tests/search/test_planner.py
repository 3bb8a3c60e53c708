import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastsom
from fastsom import Map
from fastsom.data.intake import as_table
from fastsom.model.map import searcher_of
from tests import naive
from tests.cases import clusters


def screen_for(som, X):
    return searcher_of(som, 1).planner(1).plan(as_table(X), 1).search.screen


def low_rank(n, d):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) + 0.01 * rng.normal(size=(n, d))


def test_few_rows_are_searched_densely():
    X = clusters(200, 16)
    som = fastsom.train(X, (20, 20), epochs=3)
    assert screen_for(som, X) is searcher_of(som, 1).planner(1).dense.search.screen


def test_few_features_are_searched_by_group():
    X = np.random.default_rng(0).random((200_000, 2))
    assert screen_for(fastsom.train(X, (40, 40), epochs=3), X).is_grouped


def test_a_flat_codebook_in_many_features_is_projected():
    X = low_rank(30_000, 200)
    assert screen_for(fastsom.train(X, (24, 24), epochs=3), X).panels.rank <= 16


def test_a_random_codebook_is_neither_projected_nor_grouped():
    rng = np.random.default_rng(0)
    screen = screen_for(Map(rng.normal(size=(900, 64)), 900), rng.normal(size=(60_000, 64)))
    assert screen.panels.rank == 64
    assert not screen.is_grouped


@pytest.mark.parametrize("gaps", [0, 0.001, 0.2])
@pytest.mark.parametrize("make", [clusters, low_rank])
def test_planned_searches_are_exact_in_every_epoch(make, gaps):
    X = (make(40_000, 40) + 1000).astype(np.float32)
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan

    def check(_, som):
        units, _ = naive.nearest(som, X[::200], 2)
        assert_array_equal(som.bmus(X)[::200], units[:, 0])
        assert_array_equal(som.nearest(X)[0][::200], units)

    fastsom.train(X, (24, 25), epochs=3, callback=check)


def test_an_infinity_among_the_probed_rows_is_reported_with_its_place():
    X = clusters(50_000, 32)
    X[:, 3], X[0, 5] = np.nan, np.inf
    with pytest.raises(ValueError, match="inf at row 0, column 5"):
        Map(clusters(900, 32), 900).bmus(X)
