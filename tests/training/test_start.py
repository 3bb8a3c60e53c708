import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsom import Grid, Map, quality, train
from tests.cases import Reference, clusters


def start(X, grid=None, **options):
    return train(X, grid, epochs=0, **options)


def assert_spans_the_leading_axes(X):
    _, sizes, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    codebook = start(X, (3, 3)).codebook - X.mean(axis=0)
    for unit, size, axis in zip([7, 5], sizes, axes, strict=False):
        expected = size / np.sqrt(len(X)) * axis * np.sign(axis[np.abs(axis).argmax()])
        assert_allclose(codebook[unit], expected, atol=1e-8)


@pytest.mark.parametrize("case", Reference.having("linear_init"))
def test_the_pca_start_matches_the_reference(case):
    expected = case["linear_init"]
    rows, columns = expected.shape[:2]
    # The reference lays the first axis down the rows, so compare axis by axis.
    ours = start(case.X, (3, 3)).codebook.reshape(3, 3, -1)
    for ends, our_ends in [
        (expected[[0, -1], 0], ours[::2, 0]),
        (expected[0, [0, -1]], ours[0, ::2]),
    ]:
        assert_allclose(np.abs(np.diff(our_ends, axis=0)), np.abs(np.diff(ends, axis=0)), atol=1e-9)
    assert_allclose(
        start(case.X, (rows, columns)).codebook.mean(0), expected.mean((0, 1)), atol=1e-9
    )


@pytest.mark.parametrize(("shape", "long_axis"), [((6, 4), 0), ((4, 6), 1)])
def test_the_first_axis_lies_along_the_longest_side(shape, long_axis):
    X = np.random.default_rng(0).normal(5000, [1000, 100, 1], (500, 3))
    codebook = start(X, shape).codebook.reshape(*shape, 3)
    assert_allclose(codebook.mean(axis=(0, 1)), X.mean(axis=0))
    assert_allclose(np.ptp(codebook[..., 0], axis=long_axis), 2 * X[:, 0].std(), rtol=0.01)
    assert_allclose(np.ptp(codebook[..., 1], axis=1 - long_axis), 2 * X[:, 1].std(), rtol=0.01)


@pytest.mark.parametrize("shape", [(300, 20), (20, 300), (700, 500), (500, 700)])
def test_axes_are_those_of_the_svd(shape):
    assert_spans_the_leading_axes(clusters(*shape))


def test_wide_data_need_no_features_by_features_matrix():
    X = clusters(56, 50_000)
    start(X[:, :9], (3, 3))
    tracemalloc.start()
    train(X, (3, 3), epochs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * X.nbytes


def test_standardizing_equals_scaling_the_data():
    X = clusters(300, 4) * [1e-3, 1, 1e4, 0] + 5
    sd = np.append(X[:, :3].std(axis=0), 1)
    som = train(X, (5, 4), feature_weights="standardize")
    assert_allclose(som.feature_weights, [*sd[:3] ** -2, 0])
    assert_allclose(som.codebook / sd, train(X / sd, (5, 4)).codebook, rtol=1e-9)


def test_the_automatic_grid_follows_the_data():
    X = np.random.default_rng(0).normal(0, [3, 1], (1600, 2))
    rows, columns = start(X).grid.shape
    assert rows * columns == pytest.approx(200, rel=0.1)
    assert rows / columns == pytest.approx(3, rel=0.15)


def test_the_sample_start_draws_usable_rows_by_its_own_seed():
    X = np.column_stack([np.arange(40.0), np.full(40, 7.0)])
    X[:10], X[30:, 1] = np.nan, np.nan
    options = {"init": "sample", "sample_weight": np.arange(40) >= 20}
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    codebook = start(X, (4, 5), **options).codebook
    assert_array_equal(np.sort(codebook, axis=0), np.column_stack([np.arange(20, 40), [7] * 20]))
    assert_array_equal(codebook, start(X, (4, 5), **options).codebook)
    assert (codebook != start(X, (4, 5), seed=1, **options).codebook).any()
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_starting_map_passes_on_its_settings():
    grid = Grid((2, 2), "hex")
    given = Map(
        np.eye(4),
        grid,
        0.7,
        "bubble",
        feature_weights=[1, 2, 3, 4],
        feature_names=["a", "b", "c", "d"],
    )
    som = train(np.eye(4), (2, 2), init=given)
    assert (som.grid, som.radius, som.neighborhood) == (grid, 0.7, "bubble")
    assert som.feature_names == given.feature_names
    assert_array_equal(som.feature_weights, [1, 2, 3, 4])
    assert train(np.eye(4), init=given, neighborhood="gaussian").neighborhood == "gaussian"


def test_a_graph_starts_unfolded():
    X = np.random.default_rng(0).random((2000, 2)) * [3, 2]
    graph = Grid.from_graph(Grid((12, 8), "hex").distances() == 1)
    assert quality.topographic_error(train(X, graph), X) < 0.05


def test_a_column_that_is_constant_up_to_rounding_gets_no_weight():
    X = clusters(300, 3)
    X[:, 2] = (X[:, 0] + 0.3) - X[:, 0]
    assert X[:, 2].std() > 0
    assert train(X, (3, 3), feature_weights="standardize").feature_weights[2] == 0


def test_training_never_ends_in_a_dead_map():
    X = np.random.default_rng(0).random((500, 2))
    sound = quality.quantization_error(train(X, (4, 3), neighborhood="bubble"), X)
    dead = Map(np.tile(X.mean(axis=0), (12, 1)), (4, 3), neighborhood="bubble")
    for som in train(X, (4, 3), neighborhood="bubble", start_radius=4), train(X, init=dead):
        assert quality.quantization_error(som, X) < 1.1 * sound
