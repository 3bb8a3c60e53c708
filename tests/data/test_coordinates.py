"""An xarray is matched by its coordinates, whether or not they are indexes."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from tests.cases import clusters

X = clusters(200, 12)
EXPECTED = fastsom.train(X, (3, 4)).bmus(X)
NAMES = [f"S{i}" for i in range(12)]
STATIONS = xr.DataArray(
    X, {"height": ("station", np.arange(12)), "name": ("station", NAMES)}, ("time", "station")
)
LAT, LON = np.random.default_rng(0).uniform(0, 60, (2, 3, 4))
OCEAN = xr.DataArray(
    X.reshape(-1, 3, 4), {"lat": (("y", "x"), LAT), "lon": (("y", "x"), LON)}, ("time", "y", "x")
)


def stored(cube, folder, **options):
    fastsom.save(fastsom.train(cube, (3, 4), sample_dims="time", **options), folder / "map")
    return fastsom.load(folder / "map")


@pytest.mark.parametrize("columns", [None, "auto"])
def test_stations_are_matched_by_name(tmp_path, columns):
    som = stored(STATIONS, tmp_path, columns=columns)
    moved = STATIONS[:, ::-1].assign_coords(height=("station", np.ones(12)))
    for cube in (moved, moved.set_index(station="name"), STATIONS.reset_coords(drop=True)):
        assert_array_equal(som.bmus(cube), EXPECTED)
    assert som.patterns()["name"].values.tolist() == NAMES
    xr.testing.assert_equal(fastsom.impute(som, moved), moved)
    with pytest.raises(ValueError, match=r"missing \['S0'\]"):
        som.bmus(STATIONS.assign_coords(name=("station", ["new", *NAMES[1:]])))


def test_names_that_were_an_index_are_found_in_another_coordinate(tmp_path):
    som = stored(STATIONS.set_index(station="name"), tmp_path)
    assert_array_equal(som.bmus(STATIONS[:, ::-1]), EXPECTED)


def test_a_curvilinear_grid_is_matched_by_its_places(tmp_path):
    som = stored(OCEAN, tmp_path)
    narrow = OCEAN.assign_coords(lat=OCEAN.lat.astype(np.float32))
    for cube in (OCEAN[:, ::-1], OCEAN.roll(x=1, roll_coords=True).T, narrow[:, ::-1]):
        assert_array_equal(som.bmus(cube), EXPECTED)
    assert_array_equal(som.bmus(OCEAN.reset_coords(drop=True)), EXPECTED)
    assert_array_equal(som.patterns()["lat"], LAT)
    with pytest.raises(ValueError, match="missing"):
        som.bmus(OCEAN.assign_coords(lat=OCEAN.lat + 1))


def test_points_without_a_place_keep_their_order(tmp_path):
    land = OCEAN.assign_coords(lat=OCEAN.lat.where(OCEAN.y > 0), lon=OCEAN.lon.where(OCEAN.y > 0))
    assert_array_equal(stored(land, tmp_path, columns="auto").bmus(land[:, ::-1]), EXPECTED)


def test_a_map_without_coordinates_takes_a_cube_by_position(tmp_path):
    assert_array_equal(stored(OCEAN.reset_coords(drop=True), tmp_path).bmus(OCEAN), EXPECTED)


def test_weights_are_matched_by_such_coordinates_too():
    area = np.cos(np.deg2rad(OCEAN.lat))
    som = fastsom.train(OCEAN, (2,), sample_dims="time", feature_weights=area[::-1].T)
    assert_allclose(som.feature_weights, area.values.ravel())
    som, size = fastsom.train(STATIONS, (3,), sample_dims="station"), STATIONS.height
    assert_array_equal(som.voronoi(STATIONS, size[::-1]).hits, som.voronoi(X.T, size.values).hits)


@pytest.mark.parametrize(
    ("labels", "other"),
    [
        (np.array([5, 10, 15]), float),
        (np.array([5.0, 10, 15]), np.int32),
        (np.array([0.1, 0.2, 0.3], np.float32), float),
        (np.array([0.1, 0.2, 0.3]), np.float32),
        (pd.date_range("2020", periods=3).to_numpy("M8[ns]"), "M8[s]"),
        (np.array([b"a", b"b", b"c"]), str),
    ],
)
def test_equal_coordinates_of_another_type_are_the_same(tmp_path, labels, other):
    field = OCEAN.reset_coords(drop=True).assign_coords(y=labels, x=[1, 2, 3, 4])
    moved = field.assign_coords(y=labels.astype(other))[:, ::-1]
    assert_array_equal(stored(field, tmp_path).bmus(moved), EXPECTED)
