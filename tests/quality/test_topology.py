import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import Grid, Map, quality, train
from tests import naive
from tests.cases import GRIDS, Reference, problems


@pytest.mark.parametrize("case", Reference.having("umatrix_mean"))
def test_the_u_matrix_matches_the_reference(case):
    assert_allclose(quality.u_matrix(case.som), case.flat("umatrix_mean"), rtol=1e-9)


@pytest.mark.parametrize("rows", [4, 5])
def test_a_hex_map_of_its_own_positions_has_a_u_matrix_of_one(rows):
    grid = Grid((rows, 6), "hex")
    assert_allclose(quality.u_matrix(Map(grid.positions, grid)), 1)


@pytest.mark.parametrize("case", Reference.having("somperf_topographic_function"))
def test_product_and_function_match_the_reference(case):
    product = quality.topographic_product(case.som)
    assert product == pytest.approx(case["somperf_topographic_product_untied"], abs=1e-9)
    values = dict(zip(*quality.topographic_function(case.som, case.X), strict=True))
    assert_allclose([values[k] for k in case["somperf_tf_k"]], case["somperf_topographic_function"])


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
@settings(max_examples=3)
@given(st.data())
def test_measures_follow_their_definitions(grid, data):
    som, X, _ = data.draw(problems(grid))
    units, neighbors = np.arange(grid.n_units), naive.grid_distances(grid) == 1
    assert_array_equal(grid.steps(units[:, None], units), naive.grid_steps(grid))
    means = np.ma.array(naive.prototype_distances(som), mask=~neighbors).mean(axis=1)
    assert_allclose(quality.u_matrix(som), means.filled(np.nan))
    ks, values = quality.topographic_function(som, X)
    axes = max(sum(side > 1 for side in grid.shape), 1)
    counts = values * grid.n_units * max(grid.n_units - 3**axes, 1)
    assert_allclose(counts, [naive.topographic_counts(som, X, k) for k in ks])
    if grid.lattice != "graph":
        assert quality.topographic_product(som) == pytest.approx(naive.topographic_product(som))


def test_the_product_tells_too_few_dimensions_from_too_many():
    X = np.random.default_rng(0).random((3000, 2))
    chain, sheet, box = (
        quality.topographic_product(train(X, s)) for s in [125, (11, 11), (5, 5, 5)]
    )
    assert chain < -0.02 < sheet < 0.005 < box


def test_equal_prototypes_have_no_product():
    with pytest.raises(ValueError, match="units 0 and 2 have equal prototypes"):
        quality.topographic_product(Map([[0], [1], [0]], 3))
