"""Every screen, forced on, gives the winners of the direct float64 search."""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import Map
from fastsom.data.intake import as_table
from fastsom.search import dense
from tests import naive
from tests.cases import seeds
from tests.search.cases import METHODS, forced, hard_case, sheet


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=300)
@given(seeds)
def test_nearest_units_are_those_of_the_direct_search(method, seed):
    rng = np.random.default_rng(seed)
    som, X = hard_case(rng)
    k = int(min(rng.choice([2, 2, 3, 9]), som.grid.n_units))
    units, distances = naive.nearest(som, X, k)
    options = int(rng.choice([1, 6, 18])), int(rng.integers(1, 9))
    winners = dense.nearest(forced(som, 1, method, *options), as_table(X), 1, measure=False)
    assert_array_equal(winners.units, units[:, :1])
    found = dense.nearest(forced(som, k, method, *options), as_table(X), 1)
    assert_array_equal(found.units, units)
    assert_allclose(found.distances, distances, rtol=1e-14)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("d", [129, 1000, 4096])
def test_long_rows_are_exact(method, d):
    rng = np.random.default_rng(d)
    som = Map(sheet(rng, 60, d) + 1000, 60)
    X = som.codebook[rng.integers(60, size=(40, 2))].mean(axis=1) + 1e-5 * rng.normal(size=(40, d))
    found = dense.nearest(forced(som, 2, method), as_table(X), 1)
    assert_array_equal(found.units, naive.nearest(som, X, 2)[0])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("fault", [None, "offset", "spike", "equal prototypes"])
def test_screens_leave_few_units_to_measure(method, fault):
    rng = np.random.default_rng(0)
    codebook = rng.normal(size=(300, 1)) @ rng.normal(size=(1, 16)) + 1e9 * (fault == "offset")
    X = codebook[rng.integers(300, size=500)] + 1e-3 * rng.normal(size=(500, 16))
    if fault == "spike" and method != "int16":  # one step size cannot serve both scales
        codebook[7] *= 1e12
    if fault == "equal prototypes":
        codebook[:] = codebook[0]
    search = forced(Map(codebook, 300), 1, method).plan().search
    work = search(as_table(X).read(slice(None)), np.empty((500, 1), np.intp), None)
    assert work.n_rows == 500
    assert work.measured < 20 * 500
    assert work.wanted < 100 * 500


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
@settings(max_examples=300)
@given(seeds)
def test_the_screen_for_absolute_differences_keeps_the_direct_winners(metric, seed):
    rng = np.random.default_rng(seed)
    som, X = hard_case(rng)
    som, k = (
        Map(som.codebook, som.grid, 1, metric=metric, feature_weights=som.feature_weights),
        min(rng.choice([2, 20]), som.grid.n_units),
    )
    distances = som.distances(X)
    expected = np.where(np.isnan(distances), -1, distances.argsort(axis=1, kind="stable"))
    assert_array_equal(som.bmus(X), expected[:, 0])
    assert_array_equal(som.nearest(X, k)[0], expected[:, :k])
    assert_allclose(som.nearest(X, k)[1], naive.nearest(som, X, k)[1], rtol=1e-13)
