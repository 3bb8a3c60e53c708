import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.decomposition import PCA

import fastsom
from fastsom.cli.main import main
from fastsom.model.map import encoding_of, table_for
from tests.cases import TABLES

PATH = TABLES / "customers.csv"
FRAME = pd.read_csv(PATH)
KEYS = ["customer_id", "postcode", "phone"]
USED = ["region", "plan", "newsletter", "age", "orders", "revenue", "days_since", "satisfaction"]


@pytest.fixture(scope="module")
def som():
    return fastsom.train(FRAME, (8, 6), columns="auto")


def columns_of(X, columns="auto"):
    return fastsom.train(X, (2,), 0, columns=columns).columns


def test_identifiers_and_dates_have_no_effect(som):
    assert [column.name for column in som.columns.carried] == [*KEYS, "signup"]
    assert_array_equal(fastsom.train(FRAME[USED], (8, 6), columns="auto").codebook, som.codebook)


def test_every_column_weighs_about_as_much_as_any_other(som):
    variances = (
        encoding_of(som).per_column(fastsom.decompose(som, FRAME).data_scatter)
        / FRAME[USED].count()
    )
    assert_allclose(variances, 1, atol=0.15)
    assert fastsom.decompose(som, FRAME).to_frame("feature").index.tolist() == USED


@pytest.mark.parametrize(
    "read",
    [
        lambda: pl.read_csv(PATH, try_parse_dates=True),
        lambda: pa.Table.from_pandas(FRAME),
        lambda: pd.read_csv(PATH, dtype=str),
        lambda: FRAME.convert_dtypes().astype({"plan": "category"}),
        lambda: dd.from_pandas(FRAME, npartitions=3),
    ],
)
def test_any_kind_of_frame_gives_the_same_map_and_gets_its_own_kind_back(som, read):
    frame = read()
    assert_allclose(fastsom.train(frame, (8, 6), columns="auto").codebook, som.codebook, atol=1e-9)
    assigned, filled = som.assign(frame), fastsom.impute(som, frame)
    assert type(assigned) is type(filled) is type(som.quantize(frame)) is type(frame)
    assert_array_equal(np.asarray(assigned["unit"]), som.bmus(FRAME))
    assert_allclose(np.asarray(filled["age"], float), fastsom.impute(som, FRAME)["age"])


def test_the_command_and_the_estimator_agree_and_the_file_keeps_the_columns(som, tmp_path):
    assert main(["train", str(PATH), "-o", str(tmp_path / "map"), "--shape", "8x6"]) == 0
    loaded = fastsom.load(tmp_path / "map")
    assert_allclose(loaded.codebook, som.codebook)
    assert_array_equal(loaded.bmus(FRAME), som.bmus(FRAME))
    fitted = fastsom.SOM((8, 6), columns="auto").fit(FRAME)
    assert_array_equal(fitted.predict(FRAME.assign(extra=1)), som.bmus(FRAME))


def test_assign_keeps_the_index_and_the_identifiers(som):
    frame = FRAME.set_axis(FRAME.index * 3)[::-1].assign(extra="x")
    assigned = som.assign(frame.iloc[:, ::-1])
    pd.testing.assert_frame_equal(assigned[KEYS], frame[KEYS])
    assert_array_equal(assigned["grid_row"] * 6 + assigned["grid_column"], som.bmus(frame))


def test_impute_fills_in_the_users_terms_and_touches_nothing_else(som):
    gappy = FRAME.copy()
    gappy.loc[::5, ["plan", "revenue"]] = np.nan
    filled = fastsom.impute(som, gappy)
    pd.testing.assert_frame_equal(filled.where(gappy.notna()), gappy)
    assert (filled["plan"] == FRAME["plan"])[::5].mean() > 0.9
    assert 0.5 < (filled["revenue"] / FRAME["revenue"])[::5].median() < 2


def test_a_level_is_matched_in_any_case_and_an_absent_column_is_an_error(som):
    assert_array_equal(som.bmus(FRAME.assign(plan=FRAME.plan.str.upper())), som.bmus(FRAME))
    with pytest.raises(ValueError, match=r"missing \['age'\]"):
        som.bmus(FRAME.drop(columns="age"))


def test_roles_can_be_given():
    columns = columns_of(FRAME, {"signup": "number", "satisfaction": "category", "age": "ignore"})
    assert columns["signup"].transform.startswith("days")
    assert (len(columns["satisfaction"].levels), columns["age"].features) == (10, ())
    with pytest.raises(ValueError, match="unknown column 'size'"):
        columns_of(FRAME, {"size": "number"})
    with pytest.raises(TypeError, match='columns="auto"'):
        fastsom.train(FRAME)


@pytest.mark.parametrize("n", [60, 50_000])
def test_a_year_a_count_or_a_price_is_no_identifier(n):
    rng = np.random.default_rng(0)
    numbers = {
        "year": 1960 + np.arange(n) % 60,
        "phone_calls": rng.poisson(4, n),
        "number of rooms": rng.integers(1, 9, n),
        "price": rng.integers(100_000, 999_999, n),
    }
    keys = {
        "n": rng.permutation(n) + 500,
        "orderId": rng.integers(9, size=n),
        "contact": rng.integers(4 * 10**10, 5 * 10**10, n),
        "area": [f"{each:05}" for each in rng.integers(20_000, size=n)],
        "remark": [f"text {each}" for each in rng.random(n)],
    }
    roles = [column.role for column in columns_of(pd.DataFrame(numbers | keys)).values()]
    assert roles == ["number"] * 4 + ["identifier"] * 5


@pytest.mark.parametrize(
    ("name", "is_scaled"), [("digits", False), ("iris", False), ("wine", True)]
)
def test_alike_numbers_are_left_alone(name, is_scaled):
    X = getattr(datasets, f"load_{name}")().data
    som = fastsom.train(X, (4, 4), columns="auto")
    assert np.array_equal(som.codebook, fastsom.train(X, (4, 4)).codebook) != is_scaled


def test_wild_values_pull_little_and_come_back_as_they_were():
    X = np.random.default_rng(0).normal(size=(1000, 2)) * [1, 100]
    X[:3, 0] = 1e6, -1e7, 1e9
    som = fastsom.train(X, (6, 6), columns="auto")
    assert np.corrcoef(som.quantize(X)[3:, 0], X[3:, 0])[0, 1] > 0.85
    assert_allclose(som.columns.restored(table_for(som, X).read(slice(None))), X, rtol=1e-9)


def test_whole_weights_equal_repeated_rows():
    counts = np.random.default_rng(0).integers(3, size=len(FRAME))
    weighted = fastsom.train(FRAME, (4, 4), columns="auto", sample_weight=counts)
    repeated = fastsom.train(FRAME.loc[FRAME.index.repeat(counts)], (4, 4), columns="auto")
    assert_allclose(weighted.codebook, repeated.codebook, atol=1e-9)


def test_text_is_a_level_or_a_number_as_it_reads():
    frame = pd.DataFrame(
        {
            "pain": ["None", "Mild", "-"] * 20,
            "share": [f"{i}%" for i in range(0, 180, 3)],
            "fee": [f"${i:,.2f}" for i in np.linspace(900, 1500, 60)],
            "lines_of_code": np.arange(60) * 31,
            "day": 20230101 + np.arange(60) % 28,
            "note": np.nan,
        }
    )
    som = fastsom.train(frame, (3, 3), columns="auto")
    assert [c.role for c in som.columns.values()] == ["category", *["number"] * 3, "date", "ignore"]
    assert som.columns["pain"].levels == ("-", "Mild", "None")
    assert 900 < som.patterns()["fee"].mean() < 1500
    pd.testing.assert_frame_equal(fastsom.impute(som, frame), frame)


def test_principal_components_keep_their_scales():
    components = PCA(50, random_state=0).fit_transform(datasets.load_digits().data)
    assert set(columns_of(components).weights) == {1}


def test_whole_numbers_named_as_a_code_are_no_quantity():
    frame = pd.DataFrame({"statecode": np.arange(300) % 6 * 7, "schoolNR": np.arange(300) % 90})
    columns = columns_of(frame.assign(x=np.arange(300) % 11))
    assert [column.role for column in columns.values()] == ["category", "identifier", "number"]
