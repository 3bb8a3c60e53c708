"""The kinds of data that a monitor takes, its file, its chart and its commands."""

import json
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

import fastsom
from fastsom import monitor
from fastsom.cli.main import main
from tests.analysis.monitoring.plant import FRESH, NORMAL, SENSORS, shifted, watcher, with_gaps

X = NORMAL[SENSORS][:400].to_numpy()
FAULTY = pd.concat([FRESH[:200], shifted(FRESH[200:300], "s3", 8)])


def in_file(values, folder):
    np.save(folder / "x.npy", values)
    return np.load(folder / "x.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "kind",
    [
        lambda X, _: da.from_array(X, 70),
        lambda X, _: sparse.csr_array(X),
        lambda X, _: xr.DataArray(X),
        lambda X, _: pl.DataFrame(X),
        lambda X, _: dd.from_pandas(pd.DataFrame(X), 3),
        in_file,
    ],
)
def test_any_kind_of_table_gives_the_same(kind, tmp_path):
    expected, given = monitor(X), kind(X, tmp_path)
    found = monitor(given)
    assert_allclose(np.asarray(found.check(given)["score"]), expected.check(X)["score"], rtol=1e-6)
    assert len(found.contributions(given)) in (len(X), len(SENSORS))  # a Dataset counts variables
    assert found.drift(given).columns == found.drift(X).columns


def test_a_lazy_frame_of_text_stays_lazy():
    lazy = watcher().check(dd.from_pandas(FAULTY, 3))
    assert_frame_equal(lazy.compute(), watcher().check(FAULTY), check_dtype=False)


def test_a_check_adds_to_what_assign_gives_and_depends_on_no_other_row():
    checked = watcher().check(FAULTY)
    assert_frame_equal(checked.iloc[:, :-3], watcher().map.assign(FAULTY))
    assert_frame_equal(watcher().check(FAULTY[::-1], n_jobs=1)[::-1], checked, check_exact=True)


def test_the_order_of_the_columns_changes_nothing():
    normal, new = with_gaps(NORMAL[:600], 0.1), with_gaps(FAULTY, 0.3)
    first, second = (monitor(each).check(new) for each in (normal, normal.iloc[:, ::-1]))
    assert_frame_equal(first, second, rtol=1e-6)


def test_a_dict_or_a_series_is_one_row():
    row = FAULTY.iloc[-1]
    expected = watcher().check(FAULTY[-1:])
    assert_frame_equal(watcher().check(row), expected)
    assert_frame_equal(watcher().check(dict(row[::-1])), expected.reset_index(drop=True))
    assert len(watcher().check(FAULTY[:3].to_dict("list"))) == 3
    assert watcher().check(dict(row) | {"s0": None, "mode": None})["column"][0] == "s3"


def test_a_row_of_nothing_has_no_score_and_no_alarm():
    checked = monitor(X, columns=None).check(np.full((1, 12), np.nan)).iloc[0]
    assert (checked["unit"], checked["alarm"], checked["column"]) == (-1, False, "")
    assert np.isnan(checked["score"])


@pytest.mark.parametrize(
    "options",
    [
        {"grid": (5, 4), "radius": 1, "columns": None},
        {"metric": "cosine"},
        {"metric": "manhattan", "feature_weights": "standardize"},
        {"feature_names": SENSORS, "sample_weight": np.arange(400) % 3},
        {"init": fastsom.train(X, (4, 4)), "epochs": 2},
    ],
)
def test_the_options_of_train_are_taken(options):
    found = monitor(X, **options)
    assert found.check(X)["alarm"].mean() < 0.03
    assert found.check(X + 9 * X.std(axis=0) * np.eye(1, 12))["alarm"].all()


@pytest.mark.parametrize(
    "normal",
    [np.ones((20, 2)), X[:10], X[:30, :1], np.c_[X[:50], np.full(50, np.nan)], X.reshape(12, -1)],
)
def test_odd_tables_are_watched(normal):
    found = monitor(normal)
    assert not found.check(normal)["alarm"].any()
    assert found.check(normal + 1e4)["alarm"].all()
    assert not found.drift(normal).has_changed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: monitor(X[:9]), "10 normal rows or more, not 9"),
        (lambda: monitor(X, 1), "false_alarms must be a share"),
        (lambda: monitor(X, som=watcher(), epochs=3), "already trained"),
        (lambda: monitor(X, epoch=3), "argument 'epoch'"),
        (lambda: watcher().check(FRESH.drop(columns="status")), "status"),
        (lambda: watcher().check(FRESH.assign(s1=np.inf)), "row 0, column 's1'"),
        (lambda: monitor(X, columns=None).drift(np.full((5, 12), np.nan)), "no usable rows"),
        (lambda: fastsom.plot.control(watcher().map, FRESH), "result of fastsom.monitor"),
    ],
)
def test_a_wrong_request_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_monitor_is_saved_whole_and_without_its_rows(tmp_path):
    fastsom.save(watcher(), tmp_path / "m")
    batch = FAULTY.assign(status=np.resize(["OK", "OK", "FAULT"], 300))
    for again in (fastsom.load(tmp_path / "m"), pickle.loads(pickle.dumps(watcher()))):
        assert_frame_equal(again.check(batch), watcher().check(batch), check_exact=True)
        assert again.drift(batch) == watcher().drift(batch)
    with np.load(tmp_path / "m") as arrays:
        assert all(len(NORMAL) not in each.shape for each in arrays.values())


@pytest.mark.parametrize("name", ["centers", "limits", "noise_variances", "levels", "hits"])
def test_a_damaged_file_is_refused(name, tmp_path):
    fastsom.save(watcher(), tmp_path / "m")
    with np.load(tmp_path / "m") as arrays:
        np.savez(tmp_path / "bad", **{**arrays, name: arrays[name][..., 1:]})
    with pytest.raises(ValueError, match="is damaged"):
        fastsom.load(tmp_path / "bad.npz")


def test_the_chart_shows_each_score_and_names_the_column_as_text():
    names = {"s3": "_$s3$"}
    found, batch = monitor(NORMAL[:500].rename(columns=names)), FAULTY.rename(columns=names)
    batch.index = pd.date_range("2026", periods=300, freq="h", tz="UTC")
    figure = Figure()
    axes = fastsom.plot.control(found, batch, ax=figure)
    figure.draw_without_rendering()
    drawn = np.concatenate([line.get_ydata() for line in axes.get_lines()[:-1]])
    assert_array_equal(np.sort(drawn), np.sort(found.check(batch)["score"]))
    first = axes.get_legend().get_texts()[0]
    assert (first.get_text(), first.get_parse_math()) == ("_$s3$", False)


def test_the_commands_make_a_monitor_and_write_its_columns(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NORMAL.to_csv("normal.csv", index=False)
    FAULTY.assign(status=["FAULT"] + ["OK"] * 299).to_csv("new.csv", index=False)
    assert main(["train", "normal.csv", "-o", "m", "--monitor", "--false-alarms", "0.001"]) == 0
    capsys.readouterr()
    assert main(["map", "m", "new.csv", "-o", "out.csv", "--json"]) == 0
    facts, written = json.loads(capsys.readouterr().out), pd.read_csv("out.csv")
    expected = fastsom.load("m").check(pd.read_csv("new.csv"))
    assert_frame_equal(written.iloc[:, -3:], expected.iloc[:, -3:], check_dtype=False)
    assert written["column"][[0, 299]].tolist() == ["status", "s3"]
    assert (facts["alarms"], facts["drift"]["columns"][0]) == (written["alarm"].sum(), "s3")
    assert main(["report", "m", "new.csv", "-o", "out.html"]) == 0
    assert main(["train", "normal.csv", "-o", "m", "--false-alarms", "0.1"]) == 1
