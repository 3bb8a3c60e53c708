import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import fastsom
from fastsom import Map, quality
from fastsom.data.table import Table
from tests.cases import clusters

BYTES = np.random.default_rng(0).integers(100, size=(300, 5))
SOM = Map(np.zeros((4, 2)), (2, 2))
READERS = [
    SOM.bmus,
    SOM.nearest,
    SOM.project,
    SOM.voronoi,
    lambda X: fastsom.train(X, init=SOM),
    lambda X: fastsom.decompose(SOM, X),
    lambda X: quality.summary(SOM, X),
]


def unaligned(X):
    shifted = np.frombuffer(bytearray(X.size * 8 + 1), np.float64, offset=1).reshape(X.shape)
    shifted[:] = X
    return shifted


@pytest.mark.parametrize(
    "X",
    [
        *(
            BYTES.astype(dtype)
            for dtype in ["u1", "i1", "u2", "i4", "u8", "f2", "f4", ">f8", "g", "O"]
        ),
        np.asfortranarray(BYTES, float),
        np.repeat(np.repeat(BYTES * 1.0, 2, 0), 2, 1)[::2, ::2],
        (BYTES * 1.0)[::-1].copy()[::-1],
        unaligned(BYTES),
        BYTES.tolist(),
        pd.DataFrame(BYTES),
    ],
)
def test_any_dtype_and_layout_gives_the_same_map(X):
    expected, som = fastsom.train(BYTES * 1.0, (4, 5)), fastsom.train(X, (4, 5))
    assert_array_equal(som.codebook, expected.codebook)
    assert fastsom.decompose(som, X).total == fastsom.decompose(som, BYTES * 1.0).total


def test_booleans_are_zeros_and_ones():
    assert_array_equal(Map([[0, 1], [1, 0]], 2).bmus(np.eye(2, dtype=bool)), [1, 0])


@pytest.mark.parametrize(
    "X",
    [
        [[1, None], [None, None], [9, 8]],
        np.ma.array([[1, 99], [7, 7], [9, 8]], mask=[[0, 1], [1, 1], [0, 0]], dtype=np.uint8),
        np.ma.masked_invalid([[1, np.inf], [np.nan, np.inf], [9, 8]]),
        pd.DataFrame({"a": [1, None, 9], "b": [None, None, 8]}, dtype="Int64"),
        pd.DataFrame({"a": [1, pd.NA, 9], "b": [None, pd.NA, 8]}, dtype=object),
        pl.DataFrame({"a": [1, None, 9], "b": [None, None, 8]}),
        pl.DataFrame({"a": [1, None, 9], "b": [None, np.nan, 8.0]}),
    ],
)
def test_every_spelling_of_a_missing_value_is_one(X):
    assert_array_equal(Map([[0, 0], [10, 10]], 2).bmus(X), [0, -1, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    X = frame(dict(zip("abc", clusters(100, 3).T, strict=True)))
    som = fastsom.train(X, (3, 3))
    assert som.feature_names == ("a", "b", "c")
    assert_array_equal(som.bmus(X[["c", "b", "a"]]), som.bmus(X))
    continued = fastsom.train(X[["c", "a", "b"]], init=som)
    assert_array_equal(continued.codebook, fastsom.train(X, init=som).codebook)
    with pytest.raises(ValueError, match=r"missing \['c'\]"):
        som.bmus(X[["a", "b"]])
    with pytest.raises(TypeError, match="column 'city'"):
        fastsom.train(frame({"speed": [1, 2], "city": ["1", "2"]}))
    with pytest.raises(ValueError, match="inf at row 1, column 'speed'"):
        fastsom.train(frame({"a": [1, 2], "speed": [1.0, np.inf]}))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[0, 0], [0, -np.inf]], ValueError, "-inf at row 1, column 1; use NaN"),
        (np.float32([[np.nan, np.inf]]), ValueError, "inf at row 0, column 1"),
        ([[1e200, 0]], ValueError, "at most 1e"),
        (np.empty((0, 2)), ValueError, "no rows"),
        ([], ValueError, "no rows"),
        (np.empty((3, 0)), ValueError, "no features"),
        ([[1, 2, 3]], ValueError, "3 features, but the map has 2"),
        ([1, 2], ValueError, "must be 2-D"),
        (None, ValueError, "must be 2-D"),
        ([[1, 2], [3]], ValueError, "rows differ in length"),
        ([["1", "2"]], TypeError, "text"),
        (np.array([[1, "2"]], object), TypeError, r"text at \[0, 1\]"),
        ([[1j, 2]], TypeError, "complex"),
    ],
)
def test_bad_data_are_named(read, X, error, message):
    with pytest.raises(error, match=message):
        read(X)


@pytest.mark.parametrize("order", "CF")
def test_the_first_infinity_is_reported_wherever_it_lies(order):
    X = np.zeros((2_200_000, 2), np.float32, order)
    X[[2_150_000, 2_190_000], 1] = np.inf
    som = Map([[0, 0], [1, 1]], 2, feature_weights=[1, 0])
    for read in (som.bmus, som.voronoi, lambda X: quality.quantization_error(som, X)):
        with pytest.raises(ValueError, match="row 2150000, column 1"):
            read(X)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], "one value per row"), ([1, -1], "negative"), ([0, 0], "all zero"), ([1, np.nan], "nan")],
)
def test_bad_sample_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        SOM.voronoi(np.eye(2), weights)


def test_the_callers_arrays_are_left_alone():
    arrays = clusters(60, 3), clusters(6, 3), np.arange(60.0), np.arange(3.0), np.ones(2)
    X, init, sample_weight, feature_weights, radii = arrays
    X[3, 1] = np.nan
    before = [array.copy() for array in arrays]
    for start in (init, "pca", "sample"):
        options = {"sample_weight": sample_weight, "feature_weights": feature_weights}
        som = fastsom.train(X, (2, 3), radius=radii, init=start, **options)
        fastsom.decompose(som, X, sample_weight=sample_weight)
    for array, original in zip(arrays, before, strict=True):
        assert_array_equal(array, original)
        assert array.flags.writeable


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
@pytest.mark.parametrize("shape", [(2051, 8), (1001, 21), (9, 2003)])
def test_columns_are_turned_into_rows_in_the_maps_order(dtype, shape):
    X = np.random.default_rng(0).integers(256, size=shape).astype(dtype, order="F")
    names = tuple(map(str, range(shape[1])))
    table = Table(X, names).reordered(np.arange(shape[1])[::-1], names[::-1])
    for rows in (slice(None), slice(1, None)):
        assert_array_equal(table.read(rows), X[rows, ::-1], strict=True)


@pytest.mark.parametrize(
    ("X", "message"),
    [("data.csv", "read the file"), (pl.LazyFrame({"a": [1.0]}), r"pass X\.collect")],
)
def test_what_is_not_yet_data_is_named(X, message):
    with pytest.raises(TypeError, match=message):
        fastsom.train(X)


def test_a_frames_columns_may_have_any_name():
    frame = pd.DataFrame(np.eye(5), columns=["collect", "dask", "npartitions", "tocsr", "dtype"])
    assert fastsom.train(frame, (2,), 1).feature_names == tuple(frame.columns)
