from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fastsom import Map, quality
from tests import naive
from tests.cases import GRIDS, Reference, problems

MEASURES = [
    quality.quantization_error,
    quality.topographic_error,
    quality.combined_error,
    quality.explained_variance,
    quality.map_error,
]


@pytest.mark.parametrize("name", ["quantization_error", "topographic_error", "combined_error"])
def test_errors_match_the_reference(name):
    cases = Reference.having(name)
    assert len(cases) >= 9
    for case in cases:
        assert getattr(quality, name)(case.som, case.X) == pytest.approx(case[name], rel=1e-9)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
@settings(max_examples=8)
@given(st.data())
def test_measures_follow_their_definitions(grid, data):
    som, X, weights = data.draw(problems(grid))
    expected = naive.summary(som, X, weights)
    assert_allclose(astuple(quality.summary(som, X, sample_weight=weights)), expected, atol=1e-12)
    assert_allclose([f(som, X, sample_weight=weights) for f in MEASURES], expected, atol=1e-12)


def test_a_long_table_gives_what_its_repeated_part_gives():
    rng = np.random.default_rng(0)
    som, X = Map(rng.random((12, 2)), (3, 4)), rng.random((1000, 2))
    long = quality.summary(som, np.tile(X, (2200, 1)))
    assert_allclose(astuple(long), astuple(quality.summary(som, X)))


def test_data_without_variance_are_explained_fully_or_not_at_all():
    assert quality.explained_variance(Map([[2]], 1), [[2], [2]]) == 1
    assert quality.explained_variance(Map([[1]], 1), [[2], [2]]) == 0


@pytest.mark.parametrize("measure", MEASURES)
def test_data_of_which_nothing_counts_are_refused(measure):
    with pytest.raises(ValueError, match="no usable rows"):
        measure(Map([[0], [1]], 2), [[np.nan]])
