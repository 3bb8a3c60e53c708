import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsom import Grid, Map, local_shape
from tests import naive


@pytest.mark.parametrize(
    "grid", [Grid(9), Grid((5, 6)), Grid((6, 5), "hex"), Grid((3, 4, 3))], ids=repr
)
def test_planes_are_weighted_least_squares(grid):
    rng = np.random.default_rng(0)
    som = Map(rng.normal(size=(grid.n_units, 11)), grid, feature_weights=rng.random(11))
    shape = local_shape(som)
    assert_allclose(
        [shape.residual, shape.stretch, shape.bend], naive.local_planes(som), atol=1e-12
    )


def test_a_flat_sheet_has_no_border_effect():
    grid = Grid((8, 9), "hex")
    shape = local_shape(Map(grid.positions @ [[3, 1, 0], [0, 2, 5]] + 1e6, grid))
    assert shape.misfit.max() < 1e-12
    assert shape.bend_share.max() < 1e-12


def test_a_torus_has_no_seam():
    grid = Grid((12, 10), "hex", "torus")
    angles = grid.positions * 2 * np.pi / [10, 12 * np.sqrt(0.75)]
    shape = local_shape(Map(np.hstack([np.sin(angles), np.cos(angles)]), grid))
    assert_allclose(shape.misfit, shape.misfit[55])
    assert_allclose(shape.bend_share, shape.bend_share[55])
