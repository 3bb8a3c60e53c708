import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import History, decompose, quality, radius_sweep, train, train_online
from tests.cases import clusters

X = clusters(400, 3)


def test_a_sweep_holds_the_terms_of_maps_trained_at_each_radius():
    sweep = radius_sweep(X, (5, 5), [2, 0.5], repeats=1, neighborhood="bubble")
    d = decompose(train(X, (5, 5), radius=2, neighborhood="bubble"), X)
    assert_allclose(sweep.terms[0], [[term.total for term in d.terms.values()]])
    assert_allclose(sweep.shares[0], d.shares)
    assert sweep.quantization_error[0, 0] > sweep.quantization_error[1, 0]
    assert len(repr(sweep).splitlines()) == 3


def test_repeats_differ_and_the_seed_fixes_them():
    sweep = radius_sweep(X, (5, 5), [1], repeats=6)
    low, high = sweep.interval
    assert (low < sweep.shares).all()
    assert (sweep.shares < high).all()
    assert_array_equal(sweep.terms, radius_sweep(X, (5, 5), [1], repeats=6).terms)


@pytest.mark.parametrize("radii", [[], [-1], 1])
def test_radii_must_be_a_list(radii):
    with pytest.raises(ValueError, match="radii must be a list"):
        radius_sweep(X, (5, 5), radii)


@pytest.mark.parametrize("method", [train, train_online])
def test_a_history_ends_with_the_final_map(method):
    history = History(X)
    d = decompose(method(X, (8, 5), 4, callback=history), X)
    assert_allclose(history.shares[-1], d.shares)
    assert history.terms[-1].sum() == pytest.approx(d.total)
    assert history.topographic_error[-1] == quality.topographic_error(d.som, X)
    assert history.quantization_error[-1] < history.quantization_error[0]
    assert (np.diff(history.radii) < 0).all()
    assert len(repr(history).splitlines()) == 5
