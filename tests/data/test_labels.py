"""Whatever carries labels is matched by label, or refused."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Grid, Map
from tests.cases import clusters

X = clusters(300, 3)
FRAME = pd.DataFrame(X, columns=list("abc"), index=np.arange(300) * 7)
SOM = fastsom.train(FRAME, (4, 3))
WEIGHTS = pd.Series(np.arange(300.0), FRAME.index)


@pytest.mark.parametrize(
    "labels",
    [
        [2021, 2022, 2023],
        [0, 1, 2],
        [0.5, 1.5, 2.5],
        pd.date_range("2020", periods=3),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_columns_with_labels_of_any_type_are_matched(labels):
    frame = pd.DataFrame(X, columns=labels)
    som = fastsom.train(frame, (4, 3))
    assert_array_equal(som.bmus(frame.iloc[:, [2, 0, 1]]), som.bmus(X))
    assert_array_equal(som.bmus(pd.DataFrame(X)), som.bmus(X))
    with pytest.raises(ValueError, match="missing"):
        som.bmus(frame.iloc[:, :2].assign(other=0))


def test_numbered_columns_out_of_order_need_a_map_with_names():
    with pytest.raises(ValueError, match="numbered out of order"):
        fastsom.train(X, (2, 2)).bmus(pd.DataFrame(X)[[2, 0, 1]])


def test_an_xarray_is_matched_by_its_coordinates():
    cube = xr.DataArray(X, {"band": [10, 20, 30]}, ("time", "band"))
    som = fastsom.train(cube, (4, 3))
    assert_array_equal(som.bmus(cube.sel(band=[30, 10, 20]).T), som.bmus(X))


@pytest.mark.parametrize("kind", [pd.Series, dict])
def test_feature_weights_are_matched(kind):
    weights = kind({"c": 3, "a": 1, "b": 2})
    assert_array_equal(
        fastsom.train(FRAME, (2,), feature_weights=weights).feature_weights, [1, 2, 3]
    )
    assert_array_equal(
        Map(FRAME[:2].reset_index(drop=True), 2, feature_weights=weights).feature_weights, [1, 2, 3]
    )
    with pytest.raises(ValueError, match=r"missing \['b'\], unknown \['d'\]"):
        fastsom.train(FRAME, feature_weights=kind({"c": 3, "a": 1, "d": 2}))


def test_a_list_of_weights_follows_the_frame_and_not_the_starting_map():
    som = fastsom.train(FRAME[["c", "a", "b"]], init=SOM, feature_weights=[3, 1, 2])
    assert som.feature_names == ("a", "b", "c")
    assert_array_equal(som.feature_weights, [1, 2, 3])


def test_a_frame_of_prototypes_is_matched_by_column_and_by_unit():
    codebook = pd.DataFrame(SOM.codebook, columns=list("abc")).iloc[::-1, ::-1]
    assert_array_equal(Map(codebook, (4, 3)).bmus(FRAME), SOM.bmus(FRAME))
    assert_array_equal(Map(codebook, (4, 3), feature_names=list("abc")).codebook, SOM.codebook)
    assert_array_equal(fastsom.train(FRAME, (4, 3), 0, init=codebook).codebook, SOM.codebook)


PAIRED = [
    lambda X, each: SOM.voronoi(X, each).hits,
    lambda X, each: fastsom.unit_means(SOM, X, each),
    lambda X, each: fastsom.label_counts(SOM, X, each > 100, sample_weight=each).counts,
    lambda X, each: fastsom.SOMRegressor((3, 3)).fit(X, each).predict(FRAME),
    lambda X, each: fastsom.SOMRegressor((3, 3)).fit(FRAME, WEIGHTS).score(X, each),
    lambda X, each: fastsom.SOMClassifier((3, 3)).fit(X, each > 100).predict_proba(FRAME),
]


@pytest.mark.parametrize("job", PAIRED)
@pytest.mark.parametrize("lazy", [False, True])
def test_a_series_is_matched_to_the_rows(job, lazy):
    frame = dd.from_pandas(FRAME, npartitions=3) if lazy else FRAME
    assert_allclose(job(frame, WEIGHTS[::-1]), job(FRAME, WEIGHTS.to_numpy()))
    with pytest.raises(ValueError, match="cannot be matched to the rows"):
        job(frame, WEIGHTS.set_axis(FRAME.index + 1))


def test_a_dask_series_is_matched_within_its_partitions():
    frame = dd.from_pandas(FRAME.assign(w=WEIGHTS), npartitions=3)
    weights = frame.w.map_partitions(lambda part: part[::-1])
    assert_allclose(SOM.voronoi(frame[list("abc")], weights).hits, SOM.voronoi(FRAME, WEIGHTS).hits)


def test_files_with_headers_in_different_orders_are_not_mixed(tmp_path):
    FRAME[:100].to_csv(tmp_path / "1.csv", index=False)
    FRAME[100:][["c", "a", "b"]].to_csv(tmp_path / "2.csv", index=False)
    assert_array_equal(SOM.bmus(dd.read_csv(tmp_path / "*.csv")), SOM.bmus(FRAME))


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_nothing_is_set_beside_shuffled_rows(method):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with Client(
        processes=False,
        protocol="tcp://",
        n_workers=1,
        scheduler_kwargs={"dashboard": False},
        **options,
    ):
        frame = dd.from_pandas(FRAME.assign(key=FRAME.index % 5), npartitions=3)
        for mixed in (
            frame.shuffle("key", shuffle_method=method),
            frame.merge(frame[["key"]].drop_duplicates(), broadcast=False, shuffle_method=method),
        ):
            rows = mixed[list("abc")]
            for job in (
                lambda rows=rows: SOM.voronoi(rows.values, rows.a.to_dask_array() ** 2),
                lambda rows=rows: SOM.bmus(rows),
                lambda rows=rows: SOM.project(rows.to_dask_array()),
                lambda rows=rows: fastsom.SOM((2, 2), epochs=1).fit(rows).labels_,
            ):
                with pytest.raises(ValueError, match=r"frame\.persist"):
                    job()
            kept = rows.persist()
            assert_array_equal(SOM.bmus(kept.values), SOM.bmus(kept.compute()))


def test_values_per_unit_are_matched_by_their_index():
    hits = pd.Series(np.arange(12.0))[::-1]
    assert_array_equal(SOM.grid.reshape(hits).ravel(), np.arange(12))
    image = fastsom.plot.units(SOM, hits, ax=Figure()).images[0].get_array()
    assert_array_equal(image.ravel(), np.arange(12))


def test_an_adjacency_frame_is_matched_by_its_labels():
    adjacency = pd.DataFrame([[0, 1, 0], [1, 0, 0], [0, 0, 0]], list("xyz"), list("xyz"))
    assert Grid.from_graph(adjacency[["z", "x", "y"]]).edges.tolist() == [[0, 1]]


def test_area_weights_are_matched_to_a_field_by_its_coordinates():
    values = np.random.default_rng(0).random((30, 2, 3))
    field = xr.DataArray(values, {"lat": [0, 60], "lon": [0, 5, 10]}, ("time", "lat", "lon"))
    area = np.cos(np.deg2rad(field.lat))[::-1]
    som = fastsom.train(field, (2, 2), sample_dims="time", feature_weights=area)
    np.testing.assert_allclose(som.feature_weights, [1, 1, 1, 0.5, 0.5, 0.5])
    with pytest.raises(ValueError, match="lacks some of the coordinates"):
        fastsom.train(field, (2, 2), sample_dims="time", feature_weights=area[:1])
