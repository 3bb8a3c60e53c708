import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Grid, Map, batch_step, quality, train
from fastsom.geometry.neighborhoods import NEIGHBORHOODS
from tests import naive
from tests.cases import GRIDS, clusters, problems

UNIFORM = np.random.default_rng(0).random((2000, 2))


def radii_of(*arguments, **options):
    radii = []
    train(UNIFORM, *arguments, callback=lambda _, som: radii.append(som.radius), **options)
    return radii


def test_training_matches_the_reference(reference):
    start, radii = reference.start, reference["batch_radii"]
    first = batch_step(start, start.voronoi(reference.X), radii[0])
    assert_allclose(first.codebook, reference.flat("batch_first_epoch"), rtol=1e-9, atol=1e-11)
    last = train(reference.X, init=start, radius=radii)
    assert_allclose(last.codebook, reference.flat("batch_result"), rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
@settings(max_examples=20)
@given(st.data())
def test_a_step_is_eq_3(grid, data):
    som, X, weights = data.draw(problems(grid))
    expected = naive.batch_step(som, X, som.radius, weights)
    assert_allclose(batch_step(som, som.voronoi(X, weights)).codebook, expected, atol=1e-12)


@pytest.mark.parametrize("neighborhood", NEIGHBORHOODS)
def test_defaults_give_an_ordered_map(neighborhood):
    som = train(UNIFORM, Grid((12, 10), "hex"), neighborhood=neighborhood)
    assert quality.topographic_error(som, UNIFORM) < 0.05
    assert quality.quantization_error(som, UNIFORM) < 0.06


def test_the_radius_decays_geometrically():
    assert_allclose(radii_of((16, 4)), np.geomspace(4, 1, 20))
    assert_allclose(radii_of((4, 4), 3, 2, start_radius=8), [8, 4, 2])
    assert_allclose(radii_of((16, 4), 5, 0), [*np.geomspace(4, 0.2, 4), 0])
    assert radii_of((4, 4), 3, 5) == [5, 5, 5]
    assert radii_of((16, 4), 1, 0.5) == [0.5]
    assert radii_of((4, 4), 3, 0, start_radius=0) == [0, 0, 0]
    assert radii_of((4, 4), radius=[1, 3, 0]) == [1, 3, 0]


def test_the_callback_sees_each_epoch_and_the_bar_goes_to_stderr(capsys):
    seen = []
    som = train(UNIFORM, (3, 3), 4, progress=True, callback=lambda *args: seen.append(args))
    assert [epoch for epoch, _ in seen] == [0, 1, 2, 3]
    assert seen[-1][1] is som
    out, err = capsys.readouterr()
    assert out == ""
    assert "4/4" in err


def test_rows_with_gaps_join_their_like():
    X = [[0, 0], [0, np.nan], [10, 10], [np.nan, 10]]
    assert_array_equal(train(X, (1, 2)).bmus(X), [0, 0, 1, 1])


def test_integer_weights_equal_repeated_rows():
    X, counts = clusters(200, 5), np.random.default_rng(0).integers(4, size=200)
    X[::7, 2] = np.nan
    weighted = train(X, (6, 4), sample_weight=counts, feature_weights="standardize")
    repeated = train(np.repeat(X, counts, axis=0), (6, 4), feature_weights="standardize")
    assert_allclose(weighted.codebook, repeated.codebook, atol=1e-10)


@pytest.mark.parametrize("radius", [0, 0.01, 0.1])
def test_units_that_no_weight_reaches_stay_put(radius):
    X = np.random.default_rng(0).random((10, 3))
    start = train(X, (20, 20), epochs=0, init="sample")
    som = train(X, init=start, radius=[radius])
    unreached = start.grid.distances()[start.bmus(X)].min(axis=0) > 39 * radius
    assert unreached.any()
    assert_array_equal(som.codebook[unreached], start.codebook[unreached])
    assert 0 <= som.codebook.min() <= som.codebook.max() <= 1


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_faint_weights_still_give_the_weighted_mean(scale):
    som = train([[0.3 * scale]], init=np.zeros((1, 37, 1)), radius=[1], sample_weight=[scale])
    assert_allclose(som.codebook, 0.3 * scale, rtol=1e-15)


def test_a_large_constant_feature_does_not_disturb_the_others():
    som = train(np.column_stack([UNIFORM, np.full(2000, 1.7e18 + 1234)]), (8, 6))
    assert_allclose(som.codebook[:, :2], train(UNIFORM, (8, 6)).codebook, atol=1e-9)


@pytest.mark.parametrize("init", ["pca", "sample"])
@pytest.mark.parametrize("shape", [None, (5, 5), (1, 10), (10, 1), (1, 1), (2, 2, 2)])
@pytest.mark.parametrize(
    "X", [UNIFORM[:50, :1], UNIFORM[:1], UNIFORM[:3], np.ones((9, 2)), [[1, np.nan], [2, np.nan]]]
)
def test_degenerate_input_gives_a_finite_codebook(X, shape, init):
    for weights in (None, "standardize"):
        codebook = train(X, shape, 3, init=init, feature_weights=weights).codebook
        assert (np.isfinite(codebook) == np.isfinite(X).any(axis=0)).all()


def test_training_resumes_from_a_file(tmp_path):
    X, radii = clusters(300, 4), np.geomspace(3, 1, 10)
    options = {"neighborhood": "cut_gaussian", "feature_weights": "standardize"}
    grid = Grid((6, 5), "hex", "torus")
    fastsom.save(train(X, grid, radius=radii[:5], **options), tmp_path / "half.npz")
    resumed = train(X, init=fastsom.load(tmp_path / "half.npz"), radius=radii[5:])
    assert_array_equal(resumed.codebook, train(X, grid, radius=radii, **options).codebook)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"radius": -1}, ValueError, "radius must be finite and not negative"),
        ({"radius": [1, -1]}, ValueError, "radius must be finite and not negative"),
        ({"radius": []}, ValueError, "radius must be one number or a list"),
        ({"radius": [2, 1], "epochs": 3}, ValueError, "2 values, but epochs is 3"),
        ({"radius": [2, 1], "start_radius": 3}, ValueError, "cannot be combined"),
        ({"start_radius": 0.4}, ValueError, "below the final radius"),
        ({"epochs": -1}, ValueError, "epochs"),
        ({"epochs": 2.5}, TypeError, "epochs"),
        ({"init": "random"}, ValueError, "unknown init 'random'"),
        ({"init": np.zeros((4, 3))}, ValueError, "X has 2 features"),
        ({"init": np.zeros((4, 2)), "grid": None}, ValueError, "needs a grid"),
        ({"init": Map(np.zeros((4, 2)), 4)}, ValueError, "init is a map of shape"),
        ({"feature_weights": "scale"}, ValueError, "unknown feature_weights"),
        ({"neighborhood": "mexican_hat"}, ValueError, "unknown neighborhood"),
        ({"seed": "a"}, TypeError, "seed"),
        ({"callback": 3}, TypeError, "callback"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"X": np.zeros((2, 10**5)), "grid": (4000, 4000)}, ValueError, "GB of memory"),
        ({"X": [[np.nan]]}, ValueError, "no usable rows"),
        ({"X": [[np.nan]], "init": np.zeros((4, 1))}, ValueError, "no usable rows"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        train(**{"X": UNIFORM, "grid": (2, 2), **options})


@pytest.mark.parametrize("grid", [Grid(900), Grid((1, 901), topology="cylinder")], ids=repr)
@pytest.mark.parametrize(
    ("neighborhood", "radius"), [("gaussian", 6), ("gaussian", 300), ("bubble", 250)]
)
@pytest.mark.parametrize("reach", [1, 0.02])
def test_a_step_on_a_long_line_is_eq_3(grid, neighborhood, radius, reach):
    line = np.linspace(0, 1, grid.n_units)
    som, X = Map(np.column_stack([line, line]), grid, radius, neighborhood), UNIFORM * reach
    for rows in (X, np.where(UNIFORM[::-1] < 0.1, np.nan, X)):
        found = batch_step(som, som.voronoi(rows)).codebook
        reached = slice(None if reach == 1 else 200)  # beyond that the plain h underflows
        assert_allclose(found[reached], naive.batch_step(som, rows, radius)[reached], atol=1e-11)
