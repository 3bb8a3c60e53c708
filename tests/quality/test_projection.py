import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import manifold

from fastsom import Grid, Map, quality, train
from tests import naive
from tests.cases import GRIDS, Reference, clusters, problems

MEASURES = [quality.trustworthiness, quality.continuity, quality.c_measure]


@pytest.mark.parametrize("case", Reference.having("derived_trustworthiness"))
@pytest.mark.parametrize("name", ["trustworthiness", "continuity"])
def test_rank_measures_match_the_reference(case, name):
    found = [getattr(quality, name)(case.som, case.X, k) for k in case["neighbours_k"]]
    assert found == pytest.approx(case[f"derived_{name}"], rel=1e-9)


@pytest.mark.parametrize("case", Reference.having("somperf_c_measure"))
def test_the_c_measure_matches_the_reference(case):
    assert quality.c_measure(case.som, case.X) == pytest.approx(case["somperf_c_measure"], rel=1e-9)


@pytest.mark.parametrize("grid", GRIDS[::2], ids=repr)
@settings(max_examples=4)
@given(st.data())
def test_measures_follow_their_definitions_with_ties_and_gaps(grid, data):
    som, X, _ = data.draw(problems(grid))
    weights = np.ceil(naive.feature_weights(som))  # whole numbers keep the ties exact
    som = Map(
        som.codebook,
        grid,
        feature_weights=weights**2,
        metric=som.metric.replace("cosine", "euclidean"),
    )
    X = np.round(np.vstack([X[:20], X[:2], X[:2] + 1]))
    in_data, winners = naive.sample_distances(som, X)
    on_grid, steps = (
        f(grid)[np.ix_(winners, winners)] for f in (naive.grid_distances, naive.grid_steps)
    )
    assert quality.trustworthiness(som, X, 2) == pytest.approx(
        naive.rank_measure(on_grid, in_data, 2)
    )
    assert quality.continuity(som, X, 2) == pytest.approx(naive.rank_measure(in_data, on_grid, 2))
    products = in_data[in_data > 0] * steps[in_data > 0]
    assert quality.c_measure(som, X) == pytest.approx(products.sum() / 2)


def test_without_ties_trustworthiness_is_scikit_learns():
    X = clusters(8, 5)
    places = np.array([0, 1, 4, 9, 15, 22, 32, 34])  # no two pairs are equally far apart
    codebook = np.full((35, 5), 1e3)
    codebook[places] = X
    expected = manifold.trustworthiness(X, places[:, None], n_neighbors=3)
    assert quality.trustworthiness(Map(codebook, Grid(35)), X, 3) == pytest.approx(expected)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_seeded_sample_estimates_the_whole_in_little_memory(measure):
    X = clusters(4000, 5)
    som = train(X, (10, 10))
    estimate = measure(som, X, sample_size=1000)
    tracemalloc.start()
    whole = measure(som, X, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 5
    assert whole == measure(som, X, n_jobs=1)
    assert estimate == pytest.approx(whole, rel=0.03)
    assert (
        estimate == measure(som, X, sample_size=1000) != measure(som, X, sample_size=1000, seed=1)
    )


def test_k_must_leave_room_for_ranks():
    with pytest.raises(ValueError, match="below half the number of samples, 6"):
        quality.trustworthiness(Map([[0]], 1), np.zeros((6, 1)), k=3)
