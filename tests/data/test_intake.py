import anndata
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsom
from tests.cases import clusters

X = clusters(200, 12)
SOM = fastsom.train(X, (3, 4))
COORDS = {"time": pd.date_range("2020", periods=200), "lat": [10.0, 20, 30], "lon": [0, 5, 10, 15]}
FIELD = xr.DataArray(X.reshape(200, 3, 4), COORDS, list(COORDS))


@pytest.mark.parametrize(
    "field", [FIELD, FIELD.transpose("lat", "time", "lon"), FIELD.chunk(time=50)]
)
def test_a_field_gives_patterns_and_is_matched_by_coordinate(field, tmp_path):
    fastsom.save(fastsom.train(field, (3, 4), sample_dims="time"), tmp_path / "map")
    som = fastsom.load(tmp_path / "map")
    assert som.patterns().dims == ("unit", "lat", "lon")
    assert_allclose(som.patterns().sel(lat=20, lon=5), SOM.codebook[:, 5], atol=1e-9)
    winners = som.bmus(field.transpose("lon", "lat", "time").sortby("lat", ascending=False))
    xr.testing.assert_equal(winners, xr.DataArray(SOM.bmus(X), {"time": COORDS["time"]}))
    assert_array_equal(som.assign(field)["unit"], winners)
    with pytest.raises(ValueError, match="missing"):
        som.bmus(field.assign_coords(lat=[10.0, 20, 40]))


def test_an_image_cube_gives_a_label_image_and_comes_back_filled():
    cube = xr.DataArray(X.T.reshape(12, 20, 10), dims=("band", "y", "x"))
    som = fastsom.train(cube, (3, 4), sample_dims=("y", "x"))
    assert_array_equal(som.bmus(cube), SOM.bmus(X).reshape(20, 10))
    filled = fastsom.impute(som, cube.where(cube < 5))
    xr.testing.assert_equal(filled.where(cube < 5), cube.where(cube < 5))
    assert filled.notnull().all()
    weights = xr.DataArray(np.arange(20), dims="y")
    assert som.voronoi(cube, weights).hits.sum() == 10 * weights.sum()
    with pytest.raises(ValueError, match="sample_dims"):
        fastsom.train(cube)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("backed", [None, "r"])
def test_anndata_is_matched_by_its_var_names(kind, backed, tmp_path):
    names = pd.DataFrame(index=[f"CD{i}" for i in range(12)])
    cells = anndata.AnnData(kind(X), pd.DataFrame(index=[f"c{i}" for i in range(200)]), names)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    som = fastsom.train(anndata.read_h5ad(tmp_path / "cells.h5ad", backed), (3, 4), columns="auto")
    assert som.feature_names == tuple(names.index)
    assert_allclose(som.codebook, SOM.codebook, atol=1e-9)
    assigned = som.assign(cells[:, ::-1].copy())
    assert (assigned.index[1], assigned["unit"].tolist()) == ("c1", SOM.bmus(X).tolist())


def test_a_tensor_comes_back_as_a_tensor():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(X, requires_grad=True)
    assert_array_equal(fastsom.train(tensor, (3, 4)).codebook, SOM.codebook)
    assert torch.equal(fastsom.impute(SOM, tensor), tensor)


def test_the_hint_for_three_axes_keeps_the_samples():
    with pytest.raises(ValueError, match=r"X\.reshape\(len\(X\), -1\)"):
        fastsom.train(np.zeros((5, 3, 3)))
