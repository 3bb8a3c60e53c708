import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from tests.cases import TABLES

RNG = np.random.default_rng(0)
N = 400
X = RNG.normal(size=N)
SCALE = ["never", "rarely", "some", "often", "always"]


def column_of(name, values):
    frame = pd.DataFrame({name: values, "x": np.resize(X, len(values))})
    return fastsom.train(frame, (2,), 0, columns="auto").columns[name]


FAMILIES = np.repeat(np.arange(1, 101), 4)
AMOUNTS = RNG.integers(10**9, 9 * 10**9, N)
#: A name, the values, their role, and whether that is a close call.
ROLES = [
    ("gdp", AMOUNTS, "number", False),
    ("revenue", AMOUNTS, "number", False),
    ("phone", AMOUNTS, "identifier", False),
    ("paid", RNG.integers(5000, size=N), "number", False),
    ("acid", RNG.integers(5, size=N), "number", False),
    ("id", RNG.random(N), "number", False),
    ("has_phone", RNG.integers(2, size=N), "number", False),
    ("income", np.sort(RNG.choice(10**6, N, replace=False)), "number", False),
    ("year", np.arange(1960, 2020), "number", False),
    ("place", np.arange(1, 10), "number", False),
    ("rownames", np.append(np.arange(N - 1), 1100), "identifier", False),
    ("case", RNG.choice(5 * N, N, replace=False), "identifier", True),
    ("contact", RNG.integers(4 * 10**10, 5 * 10**10, N), "identifier", True),
    ("childid", FAMILIES, "identifier", True),
    ("age", FAMILIES, "number", False),
    ("family", [*map(str, FAMILIES[1:]), "136A"], "identifier", True),
    ("ticket", [f"{'PC ' * (i % 4 == 0)}{7 * i}" for i in range(N)], "identifier", True),
    ("subject id", [f"S{i % 20}" for i in range(N)], "identifier", True),
    ("city", [f"town {i % 60}" for i in range(N)], "category", True),
    ("place name", [f"town {i % 150}" for i in range(N)], "identifier", False),
    ("ages", ["50-", "55-", "60-", "65-"] * 9, "category", False),
    ("visit date", 45000 + RNG.integers(300, size=N), "date", False),
    ("uric acid", RNG.integers(18, 45, N), "number", False),
    ("body mass index", RNG.integers(18, 45, N), "number", False),
    ("votes no", RNG.integers(18, 45, N), "number", False),
    ("plant no", FAMILIES, "identifier", True),
    ("amount", [*map(str, AMOUNTS[1:]), "0950"], "identifier", True),
    ("sign", ["<0", ">0"] * 9, "category", False),
    ("power", ["10²", "10³"] * 9, "category", False),
    ("lead", ["<0.8", "<0.8", "1.5", "2"] * 9, "number", False),
]


@pytest.mark.parametrize(("name", "values", "role", "is_close"), ROLES, ids=[r[0] for r in ROLES])
def test_values_decide_a_role_in_any_order(name, values, role, is_close):
    for each in (values, np.sort(values), RNG.permutation(values)):
        column = column_of(name, each)
        assert (column.role, column.is_close_call) == (role, is_close)


def test_segments_name_a_close_call():
    frame = pd.DataFrame({"x": X, "childid": FAMILIES})
    assert "Close call: childid has the role identifier" in repr(fastsom.segment(frame))


def test_mostly_numbers_are_never_silently_a_category():
    with pytest.warns(UserWarning, match="'rooms' is taken as a category.*words among its numbers"):
        assert column_of("rooms", ["1", "2", "3", "5 or more"] * 9).role == "category"
    with pytest.raises(ValueError, match="'rooms' holds numbers, but also 'oops'"):
        column_of("rooms", ["1", "2", "3"] * 99 + ["oops"])


def camps():
    camp = RNG.integers(2, size=(800, 1))
    ranks = np.rint(0.9 + 2.2 * camp + RNG.normal(0, 0.9, (800, 6))).clip(0, 4).astype(int)
    return pd.DataFrame(np.array(SCALE)[ranks]).add_prefix("q"), camp[:, 0]


@pytest.mark.parametrize("kind", ["list", "pandas", "polars", "arrow"])
def test_ordered_levels_keep_their_order(kind):
    frame, camp = camps()
    ordered = frame.astype(pd.CategoricalDtype(SCALE, ordered=True))
    table, columns = {
        "list": (frame, dict.fromkeys(frame, SCALE)),
        "pandas": (ordered, "auto"),
        "polars": (pl.DataFrame(frame.to_dict("list")).cast(pl.Enum(SCALE)), "auto"),
        "arrow": (pa.Table.from_pandas(ordered), "auto"),
    }[kind]
    segments = fastsom.segment(table, columns=columns)
    assert segments.map.columns["q0"].levels == tuple(SCALE)
    assert segments.n_segments == 2
    labels = segments.predict(table)
    assert abs(np.corrcoef(labels, camp)[0, 1]) > 0.95
    shares = (frame["q0"] == "often").groupby(labels).mean()
    assert_allclose(segments.profile(table)["q0=often"], shares)


def test_ordered_levels_are_drawn_and_reported_by_name(tmp_path):
    frame = camps()[0].assign(x=np.resize(X, 800))
    segments = fastsom.segment(frame, columns=dict.fromkeys(frame.columns[:6], SCALE))
    labels = fastsom.plot.profiles(
        segments, frame, top=31, ax=Figure().subplots()
    ).get_yticklabels()
    assert [label.get_text() for label in labels[-2:]] == ["q5=always", "x"]
    fastsom.report(segments, frame, tmp_path / "page.html", rows=True)
    assert "q5=always" in (tmp_path / "page.html").read_text("utf-8")


def test_an_ordered_column_is_filled_with_a_level_and_refuses_or_names_a_strange_one():
    frame, _ = camps()
    som = fastsom.train(frame, (4, 4), columns=dict.fromkeys(frame, SCALE))
    filled = fastsom.impute(som, frame.mask(np.eye(800, 6, dtype=bool)))
    assert set(filled.stack()) == set(SCALE)
    strange = frame.replace("some", "unsure")
    with pytest.warns(UserWarning, match="'unsure', which is none of its levels"):
        assert_array_equal(som.bmus(strange), som.bmus(frame.replace("some", None)))
    with pytest.raises(ValueError, match="'unsure', which is not among its levels"):
        fastsom.train(strange, columns={"q0": SCALE})
    with pytest.raises(ValueError, match="must be a list of two or more"):
        fastsom.train(frame, columns={"q0": set(SCALE)})


def test_one_text_or_nothing_is_a_tick_box():
    frame = pd.read_csv(TABLES / "tick_boxes.csv")
    segments = fastsom.segment(frame)
    shares = frame["uses_0"].notna().groupby(segments.predict(frame)).mean()
    assert_allclose(segments.profile(frame)["uses_0=Option 0"], shares)
    assert sorted(shares.round()) == [0, 1]
    pd.testing.assert_frame_equal(fastsom.impute(segments, frame), frame)
    assert (segments.predict(frame.assign(uses_0=None)) >= 0).all()


PLANS = pd.DataFrame({"x": X, "plan": RNG.choice(["basic", "pro"], N)})


def test_a_level_that_was_never_seen_is_other():
    segments = fastsom.segment(PLANS, 1)
    later = PLANS.assign(plan=["trial"] * 8 * (N // 10) + ["basic", "pro"] * (N // 10))
    shares = segments.profile(later).loc[0, ["plan=basic", "plan=pro", "plan=other"]]
    assert_allclose(shares.astype(float), [0.1, 0.1, 0.8])
    assert "plan=other" not in segments.profile(PLANS)
    assert fastsom.impute(segments, later)["plan"].equals(later["plan"])


def test_levels_beyond_the_commonest_are_other():
    towns = pd.DataFrame({"town": [f"t{i}" for i in range(60)] * 5 + ["t7"] * 10, "x": 1.0})
    segments = fastsom.segment(towns, 1)
    assert segments.profile(towns).loc[0, "town=other"] == pytest.approx(50 / 310)
    assert fastsom.train(towns, (1,), columns="auto").patterns()["town"].item() == "other"


def test_a_category_keeps_codes_apart_and_joins_slips():
    frame = pd.DataFrame({"item": ["1.1"] * 30 + ["1.10"], "side": ["West"] * 30 + ["west"]})
    columns = fastsom.train(frame, (2,), columns=dict.fromkeys(frame, "category")).columns
    assert (columns["item"].levels, columns["side"].levels) == (("1.1", "1.10"), ("West",))


@pytest.mark.parametrize(
    ("others", "levels"), [(["EU", "APAC"], ("APAC", "EU", "NA")), (["F", "M"], ("F", "M"))]
)
def test_na_is_a_level_only_among_abbreviations(others, levels):
    assert column_of("group", [*others, "NA"] * 9).levels == levels


@pytest.mark.parametrize("n_rows", [1, 3, N])
def test_a_column_that_is_empty_later_is_a_gap_with_a_warning(n_rows):
    frame = PLANS.assign(y=X**2)
    som = fastsom.train(frame, (3, 3), columns="auto")
    gappy = frame.assign(y=np.nan)
    expected = som.bmus(pd.concat([gappy, frame]))[:n_rows]
    with pytest.warns(UserWarning, match="'y' of X is wholly empty") as caught:
        assert_array_equal(som.bmus(gappy[:n_rows]), expected)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("container", [lambda frame: frame, lambda frame: dd.from_pandas(frame, 3)])
def test_a_sample_does_not_decide_that_a_column_never_changes(container):
    n_rows = 200_000
    frame = pd.DataFrame({f"event{i}": np.arange(n_rows) == 997 * i + 1 for i in range(40)}) * 1.0
    frame = frame.assign(note=None, side="left", never=1.0, x=np.resize(X, n_rows) * 100)
    frame.loc[[5, 70_001, 150_003], "note"] = "call back", "moved", "paid twice"
    frame.loc[12_345, "side"] = "right"
    som = fastsom.train(container(frame), (2,), 1, columns="auto")
    assert [name for name, column in som.columns.items() if not column.weight] == ["never"]
    assert (som.columns["note"].role, som.columns["side"].levels) == (
        "identifier",
        ("left", "right"),
    )


def test_a_column_to_describe_is_shown_and_never_trained_on(tmp_path):
    frame = PLANS.assign(churn=X > 0, name="secret")
    segments = fastsom.segment(frame, 2, columns={"churn": "describe", "name": "ignore"})
    assert_array_equal(segments.map.codebook, fastsom.segment(PLANS, 2).map.codebook)
    shares = frame["churn"].groupby(segments.predict(frame)).mean()
    assert_allclose(segments.profile(frame)["churn=True"], shares, rtol=1e-6)
    assert "churn=True" not in segments.profile(PLANS)
    fastsom.report(segments, frame, tmp_path / "page.html")
    assert "churn=True" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("columns", [None, "auto"])
@pytest.mark.parametrize("container", [lambda f: f, pl.from_pandas, lambda f: dd.from_pandas(f, 3)])
def test_a_weight_may_be_a_column_which_is_then_no_feature(container, columns):
    plain = pd.DataFrame({"x": X, "y": X**2})
    counts = RNG.integers(4, size=N)
    table = container(plain.assign(count=counts))
    expected = fastsom.train(plain, (3, 3), columns=columns, sample_weight=counts)
    som = fastsom.train(table, (3, 3), columns=columns, sample_weight="count")
    assert_allclose(som.codebook, expected.codebook, atol=1e-9)
    assert_array_equal(som.bmus(table), expected.bmus(plain))
    assert fastsom.decompose(expected, table, sample_weight="count").hits.sum() == counts.sum()
    with pytest.raises(ValueError, match="unknown column for sample_weight 'n'"):
        fastsom.train(table, sample_weight="n")


@pytest.mark.parametrize("columns", ["auto", {"v": "category"}])
@pytest.mark.parametrize("mark", ["x", True, 1.0])
def test_any_one_mark_or_nothing_is_a_tick_box(mark, columns):
    frame = pd.DataFrame({"x": X, "v": [mark, None, None, None] * (N // 4)})
    segments = fastsom.segment(frame, 1, columns=columns)
    assert segments.profile(frame).iloc[0, -1] == pytest.approx(0.25)
    assert segments.profile(frame.assign(v=False)).iloc[0, -1] == 0
    with pytest.warns(UserWarning, match="'yes', which is none of its levels"):
        segments.predict(frame.assign(v="yes"))


def test_a_later_code_is_not_the_number_that_it_spells():
    frame = pd.DataFrame({"v": ["1.1", "2", "beta", "beta"] * 9})
    segments = fastsom.segment(frame, 1, columns={"v": "category"})
    shares = segments.profile(frame.assign(v=["1.10", "2.0", "1,1", "1.1"] * 9)).iloc[0, 3:]
    assert shares.to_dict() == {"v=1.1": 0.5, "v=2": 0.25, "v=beta": 0, "v=other": 0.25}


def test_many_numbers_that_are_stored_as_a_categorical_are_numbers():
    assert column_of("lead", pd.Categorical([*map(str, X.round(1)), "<0.8"])).role == "number"
    assert column_of("shop", pd.Categorical(FAMILIES % 40)).role == "category"


def test_a_sample_does_not_decide_that_a_column_never_repeats():
    values = np.repeat(np.arange(40_000), 5)
    assert column_of("v", values).role == column_of("v", RNG.permutation(values)).role == "number"


def test_the_reason_for_a_role_gives_no_cell_away(tmp_path):
    frame = pd.DataFrame({"x": X, "patient_id": [*map(str, FAMILIES[1:]), "Jane Roe"]})
    fastsom.report(fastsom.segment(frame), frame, tmp_path / "page.html")
    assert "Jane" not in (tmp_path / "page.html").read_text("utf-8")
