"""Whatever carries labels is matched by label, or refused."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from distributed import Client
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Grid, Map
from fastsom.data.columns import Column, Columns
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
        som.bmus(frame.set_axis([*frame.columns[:2], "other"], axis=1))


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
]
BY_POSITION = [
    lambda X, each: fastsom.SOM((3, 3)).fit(X, sample_weight=each).map_.codebook,
    lambda X, each: fastsom.SOMRegressor((3, 3)).fit(X, each).predict(FRAME),
    lambda X, each: fastsom.SOMRegressor((3, 3)).fit(FRAME, WEIGHTS).score(X, each, each),
    lambda X, each: fastsom.SOMClassifier((3, 3)).fit(X, each > 100).predict_proba(FRAME),
]


@pytest.mark.parametrize("job", BY_POSITION)
@pytest.mark.parametrize("lazy", [False, True])
def test_the_estimators_pair_rows_by_position(job, lazy):
    frame = dd.from_pandas(FRAME, npartitions=3) if lazy else FRAME
    expected = job(FRAME, WEIGHTS.to_numpy()[::-1])
    for values in (
        WEIGHTS[::-1],
        WEIGHTS[::-1].set_axis(FRAME.index + 1),
        WEIGHTS[::-1].to_xarray(),
        dd.from_pandas(WEIGHTS[::-1], npartitions=3, sort=False),
    ):
        assert_allclose(job(frame, values), expected)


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


def test_whole_numbers_are_the_same_labels_in_any_type():
    for columns in (None, "auto"):
        som = fastsom.train(pd.DataFrame(X, columns=[5, 6, 7]), (4, 3), columns=columns)
        assert_array_equal(som.bmus(pd.DataFrame(X[:, ::-1], columns=[7.0, 6, 5])), som.bmus(X))


def test_the_levels_of_an_index_are_matched_by_name():
    index = pd.MultiIndex.from_product([range(10), range(10)], names=["home", "away"])
    frame, goals = FRAME[:100].set_axis(index), pd.Series(np.arange(100.0), index)
    expected = fastsom.unit_means(SOM, frame, goals.to_numpy())
    for swapped in (goals.swaplevel(), goals.swaplevel().sort_index()):
        assert_array_equal(fastsom.unit_means(SOM, frame, swapped), expected)
    with pytest.raises(ValueError, match=r"has the levels \['away', 'host'\]"):
        fastsom.unit_means(SOM, frame, goals.swaplevel().rename_axis(["away", "host"]))
    cube = frame.to_xarray().to_dataarray("band")
    som = fastsom.train(cube, (4, 3), sample_dims=("home", "away"))
    weights = goals.swaplevel().sort_index()
    assert_array_equal(som.voronoi(cube, weights).hits, som.voronoi(frame, goals).hits)


LONG = 2**62


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pa.table({"y": pa.array(["a", None, "b"]).dictionary_encode()})["y"], ["a", "b"]),
        (pa.table({"y": pa.array([3, None, 4]).dictionary_encode()})["y"], [3, 4]),
        (pa.array([LONG, None, LONG + 1]), [LONG, LONG + 1]),
        (pl.Series([LONG, None, LONG + 1]), [LONG, LONG + 1]),
        (pd.Series([LONG, None, LONG + 1], dtype="Int64"), [LONG, LONG + 1]),
    ],
)
def test_a_null_label_is_no_class_and_the_others_stay_apart(labels, expected):
    rows = [[0], [5], [9]]
    counted = fastsom.label_counts(Map(rows, 3), rows, labels)
    assert counted.labels.tolist() == expected
    assert counted.counts.tolist() == [[1, 0], [0, 0], [0, 1]]
    classifier = fastsom.SOMClassifier((3,), radius=0).fit(rows, labels)
    assert classifier.predict([[0], [9]]).tolist() == expected
    assert classifier.score(rows, labels) == 1


def test_a_null_in_an_arrow_dictionary_of_numbers_is_a_gap():
    rows, values = [[0], [1], [9]], pa.chunked_array([pa.array([2, None, 8]).dictionary_encode()])
    assert fastsom.unit_means(Map([[0], [9]], 2), rows, values).tolist() == [2, 8]
    regressor = fastsom.SOMRegressor((2,), radius=0).fit(rows, pa.table({"y": values}))
    assert regressor.predict([[0], [9]]).ravel().tolist() == [2, 8]


def test_the_levels_of_feature_weights_are_matched_by_name():
    columns = pd.MultiIndex.from_product([["a", "b"]] * 2, names=["from", "to"])
    frame, weights = (
        pd.DataFrame(clusters(50, 4), columns=columns),
        pd.Series([1, 2, 3, 4], columns),
    )
    som = fastsom.train(frame, (2,), feature_weights=weights.swaplevel())
    assert_array_equal(som.feature_weights, [1, 2, 3, 4])


@pytest.mark.parametrize("options", [{}, {"columns": "auto"}, {"init": Map(X[:12, ::-1], (4, 3))}])
def test_feature_names_in_another_order_reorder_the_columns(options):
    som = fastsom.train(FRAME, (4, 3), feature_names=list("cba"), **options)
    expected = fastsom.train(FRAME[list("cba")], (4, 3), **options)
    assert som.feature_names == ("c", "b", "a")
    assert_array_equal(som.codebook, expected.codebook)


def test_a_column_of_text_that_a_plain_map_lacks_is_unknown():
    with pytest.raises(ValueError, match=r"unknown \['city'\]"):
        SOM.bmus(FRAME.assign(city="Oulu"))


ROUTES = pd.MultiIndex.from_product([["a", "b"]] * 2, names=["from", "to"])
TRIPS = pd.DataFrame(clusters(50, 4), columns=ROUTES)
CUBE = xr.DataArray(TRIPS.to_numpy().reshape(50, 2, 2), dims=("day", "from", "to"))
CUBE = CUBE.assign_coords({"from": ["a", "b"], "to": ["a", "b"]})
SWAPPED = r"the levels \['to', 'from'\], and .* \['from', 'to'\]"


@pytest.mark.parametrize("columns", [None, "auto"])
@pytest.mark.parametrize(
    ("own", "swapped"),
    [
        (TRIPS, TRIPS.swaplevel(axis=1)),
        (CUBE.stack(route=("from", "to")), CUBE.stack(route=("to", "from"))),
    ],
    ids=["frame", "stacked"],
)
def test_columns_whose_levels_are_swapped_are_refused(own, swapped, columns, tmp_path):
    fastsom.save(fastsom.train(own, (3, 2), columns=columns), tmp_path / "map.npz")
    som = fastsom.load(tmp_path / "map.npz")
    assert_array_equal(som.bmus(own), som.bmus(TRIPS.to_numpy()))
    with pytest.raises(ValueError, match=SWAPPED):
        som.bmus(swapped)
    with pytest.raises(ValueError, match=SWAPPED):
        fastsom.train(swapped, init=som)


def test_swapped_levels_are_refused_in_codebooks_and_weights():
    by_route, swapped = (CUBE.stack(route=order) for order in [("from", "to"), ("to", "from")])
    weights = pd.Series([1, 2, 3, 4], ROUTES).swaplevel()
    calls = [
        lambda: fastsom.train(TRIPS, (2,), init=TRIPS[:2].swaplevel(axis=1)),
        lambda: Map(TRIPS[:2], 2).bmus(TRIPS.swaplevel(axis=1)),
        lambda: Map(TRIPS[:2], 2, feature_weights=weights),
        lambda: fastsom.train(by_route, (2,), feature_weights=weights),
        lambda: fastsom.train(by_route, (2,), feature_weights=abs(swapped[0])),
        lambda: fastsom.train(by_route.T, (2,), sample_weight=abs(swapped[0])),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=SWAPPED):
            call()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "container",
    [
        lambda codes: pd.DataFrame({"0": codes}),
        lambda codes: pd.DataFrame({"0": codes}, dtype=object),
        lambda codes: pl.DataFrame({"0": codes}),
        lambda codes: pa.table({"0": codes}),
        lambda codes: np.array(codes)[:, None],
    ],
    ids=["pandas", "objects", "polars", "arrow", "array"],
)
def test_long_codes_stay_apart_as_levels(container, sign):
    codes = [sign * (LONG + i) for i in range(3)]
    table = container(codes * 5)
    som = fastsom.train(table, (3,), radius=0, columns={"0": "category"}, init="sample")
    assert set(som.columns["0"].levels) == set(map(str, codes))
    by_level = Map(np.eye(3), 3, feature_names=som.feature_names, columns=som.columns)
    assert_array_equal(by_level.bmus(table)[:3], [0, 1, 2])


def test_a_stored_level_that_was_rounded_still_takes_its_code():
    columns = Columns([Column("k", "category", "", levels=("7", str(LONG)), version=2)])
    som = Map(np.eye(2), 2, feature_names=columns.feature_names, columns=columns)
    frame = pd.DataFrame({"k": [LONG + 1, 7]})
    assert_array_equal(som.bmus(frame), [1, 0])
    assert som.quantize(frame)["k"].tolist() == [LONG + 1, 7]


def test_a_date_as_text_may_have_a_time_zone():
    moments = ["1970-01-02T00:00:00Z", "1970-01-02T12:00+12:00", "1970-01-02 00:00"]
    som = fastsom.train(pd.DataFrame({"at": moments}), (1,), columns={"at": "number"})
    assert som.patterns()["at"].tolist() == [pd.Timestamp("1970-01-02")]
