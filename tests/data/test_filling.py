"""`impute` fills the gaps of a column of any type, and leaves all else as it is."""

import datetime as dt
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastsom

LONG = 2**62
NOON = dt.datetime(2024, 1, 1, 12, tzinfo=dt.UTC)
NIGHT = dt.datetime(2024, 7, 1, 0, tzinfo=dt.UTC)
#: The type of a column, its role, and its values in two groups of rows.
COLUMNS = {
    "float32": (pa.float32(), "number", 0.5, 8.25),
    "long": (pa.int64(), "number", LONG, LONG + 2**40),
    "codes": (pa.int8(), "category", 3, 7),
    "long codes": (pa.int64(), "category", LONG + 7, LONG + 2**40 + 9),
    "decimal": (pa.decimal128(9, 2), "number", Decimal("1.10"), Decimal("7.25")),
    "boolean": (pa.bool_(), "category", False, True),
    "text": (pa.string(), "category", "low", "high"),
    "view": (pa.string_view(), "category", "low", "high"),
    "dictionary": (pa.dictionary(pa.int32(), pa.string()), "category", "low", "high"),
    "time": (pa.time64("ns"), "category", dt.time(8), dt.time(17)),
    "written": (pa.string(), "number", "1.5", "8.5"),
    "day": (pa.date32(), "number", NOON.date(), NIGHT.date()),
    "moment": (pa.timestamp("ms"), "number", NOON.replace(tzinfo=None), NIGHT.replace(tzinfo=None)),
    "zoned": (pa.timestamp("ns", "Europe/Helsinki"), "number", NOON, NIGHT),
    "duration": (pa.duration("ms"), "number", dt.timedelta(hours=3), dt.timedelta(hours=18)),
}


def enums(table):
    return pl.from_arrow(table).cast({pl.Categorical: pl.Enum(["low", "high", "unused"])})


def nullable(table):
    types = {pa.int8(): pd.Int8Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    frame = table.to_pandas(types_mapper=(types | {pa.string(): pd.StringDtype()}).get)
    return frame.set_axis(np.arange(len(frame)) // 2)


LIBRARIES = {
    "arrow": lambda table: table,
    "polars": pl.from_arrow,
    "enums": enums,
    "pandas": nullable,
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


def table_of(name, gaps=()):
    dtype, _, low, high = COLUMNS[name]
    cells = [None if row in gaps else (low, high)[row % 2] for row in range(20)]
    return pa.table({"x": [0.0, 9.0] * 10, "y": pa.array(cells, dtype), "id": LONG + np.arange(20)})


def assert_same_frame(result, expected):
    if isinstance(expected, pd.DataFrame):
        assert result.dtypes.equals(expected.dtypes)
        assert result.index.equals(expected.index)
        assert pa.table(result).to_pylist() == pa.table(expected).to_pylist()
    else:
        assert result.schema == expected.schema
        assert nw.from_native(result).rows() == nw.from_native(expected).rows()


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_filled_in_its_own_type(name, library):
    whole, gappy = (LIBRARIES[library](table_of(name, gaps)) for gaps in [(), (2, 5)])
    som = fastsom.train(gappy, (2,), radius=0, columns={"y": COLUMNS[name][1], "id": "identifier"})
    assert_same_frame(fastsom.impute(som, whole), whole)
    assert_same_frame(fastsom.impute(som, gappy), whole)
    if name != "written":  # this one becomes numbers
        assert_same_frame(som.quantize(gappy), whole)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("name", COLUMNS)
def test_a_single_row_with_a_gap_is_filled(name, library):
    whole = LIBRARIES[library](table_of(name))
    som = fastsom.train(whole, (2,), radius=0, columns={"y": COLUMNS[name][1], "id": "identifier"})
    with pytest.warns(UserWarning, match="'y' of X is wholly empty"):
        filled = fastsom.impute(som, LIBRARIES[library](table_of(name, [1])[1:2]))
    assert som.distances(filled).tolist() == som.distances(whole)[1:2].tolist()
    assert not nw.from_native(filled)["y"].is_null().any()


@pytest.mark.parametrize("library", ["arrow", "polars", "pandas"])
def test_a_map_without_columns_leaves_long_numbers_and_booleans_as_they_are(library):
    columns = {"long": LONG + np.arange(4), "flag": [True, False] * 2, "x": [1.0, 1, 1, 1]}
    whole = LIBRARIES[library](pa.table(columns))
    gappy = LIBRARIES[library](pa.table(columns | {"x": [1.0, None, 1, 1]}))
    assert_same_frame(fastsom.impute(fastsom.train(gappy, (2,)), gappy), whole)


@pytest.mark.parametrize("library", LIBRARIES)
def test_whole_numbers_take_a_mean_and_a_category_takes_a_new_level(library):
    known = pa.table({"x": [0.0, 0, 9, 9], "n": [1, 2, 5, 5], "y": ["new", "new", "low", "low"]})
    som = fastsom.train(known, (2,), radius=0, columns={"n": "number"})
    levels = pa.array([None, "low"]).dictionary_encode()
    gappy = LIBRARIES[library](pa.table({"x": [0.0, 9], "n": [None, 5], "y": levels}))
    assert nw.from_native(fastsom.impute(som, gappy)).rows() == [(0, 1.5, "new"), (9, 5, "low")]
