import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fastsom
from fastsom.data.notation import DATE_ORDERS, DAY_FIRST, MONTH_FIRST, date, number
from fastsom.reading.options import Reading
from fastsom.reading.plain import in_bulk
from fastsom.reading.sheets import read

HOUR = 1 / 24
#: A column's cells, and what they mean.
COLUMNS = {
    "0,125|1,250|3": [0.125, 1.25, 3],
    "1,250|950|2,000": [1250, 950, 2000],
    "$1,250|$2,000|($3,000)": [1250, 2000, -3000],
    "1.200,50 €|3,25 €|\u22127 €": [1200.5, 3.25, -7],
    "1\u202f200,5|1'300,5|12,00,000.5": None,
    "12%|7.5 %|-3%": [0.12, 0.075, -0.03],
    "'<0.8|#DIV/0!|2": [0.4, np.nan, 2],
    "<0.8|1.5|>40": [0.4, 1.5, 40],
    "0:51:52|1:00:00|1 day, 0:00:00": [(51 * 60 + 52) / 3600 * HOUR, HOUR, 1],
    "\uff11\uff12|1.5|:": [12, 1.5, np.nan],
    "19/06/1970|01/02/1970|3/1/70": [169, 31, 2],
    "06/19/1970|01/02/1970|1/1/1970 6:00 PM": [169, 1, 0.75],
    "01.02.1970|2 Jan 1970|January 3, 1970": [31, 1, 2],
    "1,250|2,375|3,000": None,
    "01/02/2024|03/04/2024|05/06/2024": None,
    "$5|€7|$9": None,
    "51:52|1:09:06|48:10": None,
}


def as_numbers(table):
    """Return the column "value" as a map reads it."""
    som = fastsom.train(table, (1,), 0, columns={"value": "number", "name": "ignore"})
    return som.columns["value"].numbers(fastsom.data.intake.as_source(table).cells(1))


@pytest.mark.parametrize("kind", ["pandas", "polars", "file"])
@pytest.mark.parametrize("cells", COLUMNS)
def test_a_cell_means_the_same_in_a_frame_and_a_file(cells, kind, tmp_path):
    frame = pd.DataFrame({"name": list("xyz"), "value": cells.split("|")})
    frame.to_csv(tmp_path / "file.csv", index=False)
    tables = {
        "pandas": lambda: frame,
        "polars": lambda: pl.DataFrame(frame.to_dict("list")),
        "file": lambda: read(tmp_path / "file.csv", Reading(header=True), bool, []).table,
    }
    if COLUMNS[cells] is None:
        with pytest.raises(ValueError, match="column 'value' holds numbers, but"):
            as_numbers(tables[kind]())
    else:
        assert_allclose(as_numbers(tables[kind]()), COLUMNS[cells], rtol=1e-15)


@pytest.mark.parametrize(
    "text", ["65-", "18-29", "1,2,3", "(5", "--3", "1.2.2020", "5+", "1:5", "1_0"]
)
def test_what_only_resembles_a_number_is_none(text):
    assert number(text, ".") is number(text, ",") is None


def test_later_cells_that_are_unclear_are_read_as_in_training():
    frame = pd.DataFrame({"dose": ["0,125", "1,5"], "day": ["19/06/1970", "20/06/1970"]})
    som = fastsom.train(frame, (2,), radius=0, columns={"dose": "number", "day": "number"})
    later = pd.DataFrame({"dose": ["1,250"], "day": ["01/02/1970"]})
    expected = pd.DataFrame({"dose": [1.25], "day": [datetime.date(1970, 2, 1)]})
    assert som.distances(later).tolist() == som.distances(expected).tolist()


def test_a_column_takes_the_decimal_mark_that_another_shows():
    frame = pd.DataFrame({"a": ["0,5", "1,5"], "b": ["1.200", "950"]})
    assert fastsom.train(frame, (1,), columns="auto").patterns()["b"].item() == 1075


def test_a_date_takes_the_order_that_another_column_shows():
    frame = pd.DataFrame({"a": ["19/06/1970"], "b": ["01/02/1970"]})
    som = fastsom.train(frame, (1,), columns=dict.fromkeys(frame, "number"))
    assert som.patterns()["b"].item() == pd.Timestamp("1970-02-01")


def test_a_duration_keeps_its_form():
    short = pd.DataFrame({"time": ["1:39", "1:44", "2:10", None], "x": [1.0, 1, 1, 1]})
    assert fastsom.impute(fastsom.train(short, (1,), columns="auto"), short)["time"][3] == "1:51"
    som = fastsom.train(short.assign(time=short["time"] + ":00"), (1,), columns="auto")
    with pytest.raises(ValueError, match="'1:39'; write each duration as hours:minutes:seconds"):
        som.bmus(short)


NEAR_NUMBERS = st.text("0123456789.,-+eE%$€<>():/' \u00a0\u0663inf", max_size=12)


@settings(max_examples=1500)
@given(NEAR_NUMBERS | st.text(max_size=8), st.sampled_from(".,"))
def test_the_parser_never_fails_and_agrees_with_the_bulk_reading(text, mark):
    value = number(text, mark)
    (plain,) = in_bulk(pl.Series([text]), mark)
    assert plain is None or np.isnan(plain) or plain == value
    assert all(isinstance(date(text, order), float | None) for order in DATE_ORDERS)


@given(st.floats(-1e15, 1e15), st.integers(0, 4), st.booleans())
def test_a_formatted_number_comes_back(value, digits, is_german):
    text = f"{value:,.{digits}f}"
    written = text.translate(str.maketrans(".,", ",.")) if is_german else text
    assert number(written, "," if is_german else ".") == float(text.replace(",", ""))


@given(st.dates(datetime.date(1800, 1, 1), datetime.date(2200, 1, 1)))
def test_a_formatted_date_comes_back(day):
    days = (day - datetime.date(1970, 1, 1)).days
    assert date(f"{day:%d/%m/%Y}", DAY_FIRST) == date(f"{day:%m/%d/%Y}", MONTH_FIRST) == days
    assert date(f"{day}", DAY_FIRST) == date(f"{day:%d %b %Y}", MONTH_FIRST) == days
