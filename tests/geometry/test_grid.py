import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastsom import Grid, Map, decompose
from tests import naive
from tests.cases import GRIDS, two_component_graph


def test_distances_match_the_reference(reference):
    assert_allclose(reference.som.grid.distances(), reference["grid_dist"], atol=1e-12)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
def test_edges_are_the_pairs_at_distance_one(grid):
    distances = naive.grid_distances(grid)
    assert_array_equal(grid.distances(), distances)
    assert_array_equal(grid.edges, np.argwhere(np.triu(distances == 1)))


@pytest.mark.parametrize(("shape", "n_edges"), [((4, 4), 33), ((5, 4), 43)])
def test_a_hex_bubble_of_radius_one_takes_all_six_neighbors(shape, n_edges):
    grid = Grid(shape, "hex")
    assert len(grid.edges) == n_edges
    d = decompose(Map(grid.positions, grid, 1, "bubble"), grid.positions)
    assert d.neighborhood_size.max() == 7
    assert d.neighborhood_size.sum() == grid.n_units + 2 * n_edges


@pytest.mark.parametrize(
    "grid",
    [
        Grid((4, 7), "rect", "cylinder"),
        Grid((20, 10), "rect", "torus"),
        Grid((10, 10), "hex", "torus"),
    ],
)
def test_wrapping_joins_the_first_and_last_column(grid):
    assert grid.distances()[0, grid.shape[1] - 1] == 1


def test_x_runs_along_the_last_axis():
    assert_array_equal(Grid((2, 3)).positions[5], [2, 1])
    assert_array_equal(Grid((2, 3, 4)).positions[-1], [3, 2, 1])
    assert_allclose(Grid((2, 3), "hex").positions[3], [0.5, np.sqrt(0.75)])
    assert Grid((5,)).positions.shape == (5, 1)


def test_reshape_keeps_trailing_axes():
    assert Grid((2, 3)).reshape(np.zeros((6, 4))).shape == (2, 3, 4)
    with pytest.raises(ValueError, match="one value per unit"):
        Grid((2, 3)).reshape(np.zeros(5))


def test_a_graph_counts_steps_and_has_none_between_components():
    grid = two_component_graph()
    assert_array_equal(grid.distances()[4], [2, 1, 2, 3, 0] + [np.inf] * 4)
    assert grid.positions is None


def test_sparse_and_dense_adjacency_give_equal_grids():
    ring = np.roll(np.eye(5), 1, axis=1)
    grid = Grid.from_graph(sparse.csr_array(ring + np.eye(5)))
    assert {grid} == {Grid.from_graph(ring + ring.T > 0)}
    assert grid != Grid(5)
    assert_array_equal(grid.distances(), Grid(5, topology="cylinder").distances())


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Grid((0, 3)), ValueError, "at least 1"),
        (lambda: Grid((2.5, 3)), TypeError, "integer"),
        (lambda: Grid("10x10"), TypeError, "'10x10'"),
        (lambda: Grid(()), ValueError, "1, 2 or 3 sides"),
        (lambda: Grid((2, 2, 2, 2)), ValueError, "1, 2 or 3 sides"),
        (lambda: Grid((10**6, 10**6)), ValueError, "too large for memory"),
        (lambda: Grid((4000, 4000)).distances(), ValueError, "GB of memory"),
        (lambda: Grid((3, 3), "hexa"), ValueError, "unknown lattice"),
        (lambda: Grid((3, 3), topology="toroid"), ValueError, "unknown topology"),
        (lambda: Grid((3,), "hex"), ValueError, "rows, columns"),
        (lambda: Grid((3, 4), "hex", "torus"), ValueError, "even number of rows"),
        (lambda: Grid.from_graph(np.ones((2, 3))), ValueError, "square"),
        (lambda: Grid.from_graph([[0, np.nan], [0, 0]]), ValueError, "nan"),
        (lambda: Grid.from_graph([[0, -1], [0, 0]]), ValueError, "negative"),
        (lambda: Grid.from_graph(np.eye(2), positions=[[0, 0]]), ValueError, "positions"),
    ],
)
def test_bad_grids_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
