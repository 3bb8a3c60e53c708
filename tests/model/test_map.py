import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Grid, Map
from tests import naive
from tests.cases import clusters, two_component_graph


def test_winners_match_the_reference(reference):
    units, _ = reference.som.nearest(reference.X)
    assert_array_equal(units, np.column_stack([reference["bmu"], reference["bmu2"]]))
    assert_array_equal(reference.som.bmus(reference.X), reference["bmu"])


def test_float32_far_from_zero_finds_the_right_unit():
    som = Map(np.float32([[1e4, 1e4], [1e4 + 1, 1e4 + 1]]), (2,))
    units, distances = som.nearest(np.float32([[1e4 + 0.75, 1e4 + 0.75]]), k=1)
    assert units[0, 0] == 1
    assert distances[0, 0] ** 2 == pytest.approx(0.125, rel=1e-15)


def test_equal_prototypes_go_to_the_lowest_indices():
    units, _ = Map(np.ones((400, 3)), (20, 20)).nearest([[1, 1, 1], [0, 5, 2]], k=3)
    assert_array_equal(units, [[0, 1, 2], [0, 1, 2]])


def test_all_units_can_be_ranked():
    som, X = Map(clusters(20, 3), 20), clusters(40, 3, seed=1)
    assert_array_equal(som.nearest(X, k=20)[0], naive.nearest(som, X, 20)[0])


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-160, 1e90])
def test_extreme_scales_agree_with_the_direct_search(scale):
    som, X = Map(clusters(30, 4) * scale, 30), clusters(50, 4) * scale
    assert_array_equal(som.bmus(X), naive.nearest(som, X, 1)[0][:, 0])


def test_a_row_with_nothing_observed_has_no_unit():
    som = Map([[0, 0], [1, 1]], (1, 2), feature_weights=[1, 0])
    X = [[np.nan, np.nan], [np.nan, 1], [0.9, np.nan]]
    assert_array_equal(som.bmus(X), [-1, -1, 1])
    assert_array_equal(som.project(X), [[np.nan, np.nan], [np.nan, np.nan], [1, 0]])
    assert_allclose(som.nearest(X)[1], [[np.nan, np.nan], [np.nan, np.nan], [0.1, 0.9]])
    assert_array_equal(som.voronoi(X).hits, [0, 1])


def test_a_map_is_immutable_and_owns_its_codebook():
    codebook = np.zeros((2, 3, 4))
    som = Map(codebook, (2, 3))
    codebook += 1
    assert som.codebook.shape == (6, 4)
    assert not som.codebook.any()
    with pytest.raises(ValueError, match="read-only"):
        som.codebook[0] = 1
    with pytest.raises(AttributeError):
        som.radius = 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda som: pickle.loads(pickle.dumps(som))])
def test_a_used_map_can_be_copied(duplicate):
    X = clusters(50, 3)
    som = fastsom.train(X, two_component_graph(), feature_weights=[1, 2, 3])
    winners, twin = som.bmus(X), duplicate(som)
    assert twin.grid == som.grid
    assert_array_equal(twin.bmus(X), winners)
    assert not twin.codebook.flags.writeable


def test_the_default_radius_gives_neighbors_weight():
    assert Map([[0]], 1).radius == 1
    assert Map([[0]], 1, neighborhood="epanechnikov").radius == 2


def test_nothing_of_samples_by_units_is_allocated():
    X = clusters(100_000, 8)
    som = fastsom.train(X, (40, 40), epochs=1)
    fastsom.decompose(som, X)
    tracemalloc.start()
    fastsom.decompose(fastsom.train(X, init=som, epochs=1, n_jobs=2), X, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * som.grid.n_units / 10


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"codebook": np.zeros((5, 2))}, ValueError, r"needs the shape \(6, n_features\)"),
        ({"codebook": np.zeros((3, 2, 2))}, ValueError, "needs the shape"),
        ({"codebook": np.zeros((6, 0))}, ValueError, "needs the shape"),
        ({"codebook": np.full((6, 2), np.nan)}, ValueError, r"codebook has nan at \[0, 0\]"),
        ({"codebook": [["a", "b"]] * 6}, TypeError, "text"),
        ({"radius": -1}, ValueError, "radius must be finite and not negative"),
        ({"radius": np.nan}, ValueError, "radius"),
        ({"radius": [1, 2]}, TypeError, "one number"),
        ({"neighborhood": "gauss"}, ValueError, "unknown neighborhood 'gauss'"),
        ({"metric": "l2"}, ValueError, "unknown metric 'l2'"),
        ({"feature_weights": [1]}, ValueError, "one value per feature"),
        ({"feature_weights": [1, -1]}, ValueError, "negative at feature 1"),
        ({"feature_weights": [0, 0]}, ValueError, "all zero"),
        ({"feature_names": "ab"}, TypeError, "one name per feature"),
        ({"feature_names": ["a"]}, ValueError, "one name per feature"),
    ],
)
def test_bad_settings_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        Map(**{"codebook": np.zeros((6, 2)), "grid": Grid((2, 3)), **arguments})


@pytest.mark.parametrize(("k", "error"), [(0, ValueError), (3, ValueError), (1.0, TypeError)])
def test_k_must_be_a_count_of_units(k, error):
    with pytest.raises(error, match="k must be"):
        Map([[0], [1]], 2).nearest([[0]], k)


def test_a_graph_without_positions_cannot_project():
    with pytest.raises(ValueError, match="no positions"):
        Map(np.zeros((9, 1)), two_component_graph()).project([[0]])
