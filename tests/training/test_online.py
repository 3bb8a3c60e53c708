import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import Grid, Map, quality, train_online
from fastsom.training import stepper
from tests import naive
from tests.cases import GRIDS, Reference, clusters, problems

UNIFORM = np.random.default_rng(0).random((1000, 2))


@pytest.fixture(params=["single steps", "blocks"])
def method(request, monkeypatch):
    limit = 0 if request.param == "blocks" else np.inf
    monkeypatch.setattr(stepper, "_MIN_BLOCK_FEATURES", limit)
    monkeypatch.setattr(stepper, "_MIN_BLOCK_VALUES", limit)


def in_order(som, rows, radii, rates, **options):
    options |= {"init": som, "radius": radii, "learning_rate": rates, "shuffle": False}
    return train_online(rows, **options).codebook


@pytest.mark.parametrize("case", Reference.having("online_result"))
def test_training_matches_the_reference(case, method):
    found = in_order(
        case.start, case.X[case["online_order"]], case["online_radii"], case["online_rates"]
    )
    assert_allclose(found, case.flat("online_result"), rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
@settings(max_examples=6)
@given(st.data())
def test_steps_are_eq_1(grid, method, data):
    som, X, weights = data.draw(problems(grid))
    radii, rates = np.resize([som.radius, 1.2, 0], len(X)), np.linspace(0.6, 0.1, len(X))
    repeated = (
        rates if weights is None else 1 - (1 - rates) ** (weights / weights[weights > 0].mean())
    )
    found = in_order(som, X, radii, rates, sample_weight=weights)
    assert_allclose(found, naive.online(som, X, radii, repeated), atol=1e-12)


@pytest.mark.parametrize("fault", [None, "offset", "spike", "gap", "equal prototypes"])
def test_long_rows_give_eq_1_for_any_n_jobs(fault):
    X, codebook = clusters(330, 131), clusters(300, 131)[::-1].copy()
    if fault == "offset":
        X, codebook = X + 1e7, codebook + 1e7
    if fault == "spike":
        X[250, 3] = 1e12
    if fault == "gap":
        X[[60, 329], 3] = np.nan
    if fault == "equal prototypes":
        codebook[:] = X[5]
    som = Map(codebook, Grid((20, 15), "hex"), neighborhood="cut_gaussian")
    radii, rates = np.resize([3, 1.5], 330), np.full(330, 0.3)
    found = in_order(som, X, radii, rates, n_jobs=1)
    assert_allclose(found, naive.online(som, X, radii, rates), rtol=1e-13, atol=1e-11)
    assert_array_equal(in_order(som, X, radii, rates, n_jobs=3), found)


def test_defaults_give_an_ordered_map_and_repeat():
    epochs = []
    som = train_online(UNIFORM, Grid((10, 10), "hex"), callback=lambda i, _: epochs.append(i))
    assert len(epochs) == 30
    assert som.radius == 1
    assert quality.topographic_error(som, UNIFORM) < 0.05
    assert quality.quantization_error(som, UNIFORM) < 0.07
    assert_array_equal(train_online(UNIFORM, som.grid).codebook, som.codebook)
    assert (train_online(UNIFORM, som.grid, seed=1).codebook != som.codebook).any()


def test_one_rate_falls_linearly_and_one_radius_decays():
    som, X = Map(UNIFORM[:12], 12), UNIFORM[20:25]
    found = train_online(X, init=som, epochs=2, learning_rate=0.4, radius=0.5, shuffle=False)
    steps = np.tile(X, (2, 1)), np.geomspace(3, 0.5, 10), np.linspace(0.4, 0.04, 10)
    assert_allclose(found.codebook, naive.online(som, *steps))


def test_lists_may_have_one_value_per_epoch():
    som, X = Map(UNIFORM[:12], 12), UNIFORM[20:25]
    steps = np.tile(X, (2, 1)), np.repeat([2, 1], 5), np.repeat([0.5, 0.1], 5)
    assert_allclose(in_order(som, X, [2, 1], [0.5, 0.1]), naive.online(som, *steps))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 1.5}, "from 0 to 1"),
        ({"learning_rate": [0.5, -0.1]}, "from 0 to 1"),
        (
            {"learning_rate": [0.5] * 3, "epochs": 2},
            r"one per epoch \(2\) or one per step \(2000\)",
        ),
        ({"learning_rate": [0.5] * 3, "radius": [1, 1]}, "radius has 2 values"),
        ({"X": [[0, np.inf]], "init": np.zeros((4, 2))}, "inf at row 0, column 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        train_online(**{"X": UNIFORM, "grid": (2, 2), **options})


def test_only_the_ratios_of_the_weights_matter():
    weights = np.random.default_rng(0).random(len(UNIFORM))
    first, second = (
        train_online(UNIFORM, (4, 4), 2, sample_weight=w) for w in (weights, weights / 1e3)
    )
    assert_allclose(first.codebook, second.codebook)
