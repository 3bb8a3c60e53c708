import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import Grid, Map, decompose, train
from tests import naive
from tests.cases import GRIDS, clusters, problems

HALF = 1 / np.sqrt(2 * np.log(2))  # the radius at which a neighbour's h is 1/2


def test_terms_match_the_reference(reference):
    d = decompose(reference.som, reference.X)
    close = {"rtol": 1e-9, "atol": 1e-12 * reference["e_d"]}
    assert_allclose(d.total, reference["e_d"], **close)
    assert_array_equal(d.hits, reference.flat("hits"))
    for term, key in zip(d.terms.values(), ["e_qx", "e_nb", "e_nv"], strict=True):
        assert_allclose(term.per_unit, reference.flat(key), **close)
        assert_allclose(term.per_unit_feature, reference.flat(f"{key}_by_feature"), **close)
        assert_allclose(term.per_feature, reference[f"{key}_by_feature"].sum((0, 1)), **close)


def test_a_case_worked_by_hand():
    d = decompose(Map([[1], [10]], (2,), HALF), [[0], [2], [9], [11]])
    assert_allclose([term.total for term in d.terms.values()], [6, 54, 108])
    assert_allclose([term.unweighted for term in d.terms.values()], [[1, 1], [9, 9], [18, 18]])
    assert_allclose(d.neighborhood_size, 1.5)
    assert d.total == pytest.approx(168)
    assert d.shares.neighborhood_bias == pytest.approx(54 / 168)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
@settings(max_examples=20)
@given(st.data())
def test_the_terms_are_eq_6_and_sum_to_eq_4(grid, data):
    som, X, weights = data.draw(problems(grid))
    d = decompose(som, X, sample_weight=weights)
    close = {"rtol": 1e-10, "atol": 1e-13 * d.total}
    terms = [term.per_unit_feature for term in d.terms.values()]
    assert_allclose(terms, naive.terms(som, X, weights), **close)
    assert_allclose(d.per_unit_feature, naive.distortion(som, X, weights), **close)
    assert np.min(terms) >= 0
    normalized = decompose(som, X, sample_weight=weights, normalize=True)
    assert_allclose(normalized.per_unit_feature, naive.distortion(som, X, weights, True), **close)


@pytest.mark.parametrize("lattice", ["rect", "hex"])
@pytest.mark.parametrize(("offset", "scale"), [(2.0**30, 1), (0, 2.0**-100), (0, 2.0**100)])
def test_no_term_depends_on_offset_or_scale(lattice, offset, scale):
    X, codebook = (np.round(clusters(n, 3) * 1024) / 1024 for n in (20_000, 30))
    grid = Grid((6, 5), lattice)
    plain = decompose(Map(codebook, grid), X)
    moved = decompose(Map(codebook * scale + offset, grid), X * scale + offset)
    for name, term in moved.terms.items():
        assert_allclose(term.per_unit / scale**2, plain.terms[name].per_unit, rtol=1e-11)


def test_data_variance_survives_a_prototype_far_from_its_samples():
    d = decompose(Map([[0.0]], 1), 1e12 + np.array([[-1.0], [1.0]]))
    assert d.data_variance.total == 2


def test_a_spike_does_not_blur_distant_neighborhoods():
    codebook = np.arange(40.0)[:, None]
    codebook[0] = 1e15
    d = decompose(Map(codebook, 40, 1, "bubble"), codebook)
    assert_allclose(d.neighborhood_variance.unweighted[2:-1], 2 / 3, rtol=1e-14)


def test_statistics_and_settings_can_be_passed():
    X = clusters(200, 3)
    som = train(X, (4, 5))
    d = decompose(som, som.voronoi(X), radius=2, neighborhood="bubble")
    assert d.total == decompose(Map(som.codebook, som.grid, 2, "bubble"), X).total
    with pytest.raises(ValueError, match="already hold their weights"):
        decompose(som, som.voronoi(X), sample_weight=np.ones(200))


def test_empty_units_have_no_distortion_and_no_data_variance():
    d = decompose(Map([[0], [5]], 2), [[1]])
    assert d.per_unit[1] == 0
    assert np.isnan(d.data_variance.unweighted[1])
    assert d.neighborhood_variance.unweighted[1] > 0


def test_a_perfect_fit_has_zero_shares():
    d = decompose(Map([[1]], 1), [[1]])
    assert d.shares == (0, 0, 0)
    assert "0.0%" in repr(d)


def test_data_of_which_nothing_counts_are_refused():
    with pytest.raises(ValueError, match="no usable rows"):
        decompose(Map([[1]], 1), [[np.nan]])


def test_frames_and_the_table_carry_feature_names():
    som = Map([[0, 0], [1, 9]], 2, feature_names=["depth", "speed"])
    d = decompose(som, [[0, 1], [1, 7], [1, 8]])
    assert "speed" in repr(d)
    assert d.to_frame("feature").loc["speed", "total"] == d.per_feature[1]
    assert_array_equal(d.to_frame()["data_variance"], d.data_variance.per_unit)
