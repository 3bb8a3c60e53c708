import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import fastsom
from fastsom import monitor
from fastsom.analysis.monitoring.noise import Noise
from fastsom.analysis.monitoring.score import Misfits
from tests import naive
from tests.analysis.monitoring.plant import FRESH, NORMAL, plant, shifted, watcher, with_gaps


@pytest.mark.parametrize(("n_rows", "width"), [(200, 6), (8, 12), (4, 12)])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_the_whole_misfit_is_the_mahalanobis_distance_of_what_is_observed(n_rows, width, gaps):
    rng = np.random.default_rng(0)
    normal, new = rng.normal(size=(2, n_rows, width)) @ rng.normal(size=(width, width))
    new[:, 1:][rng.random((n_rows, width - 1)) < gaps] = np.nan
    found = Misfits.of(np.ones(width, bool), new, Noise.of(normal).widened(0.1))
    expected = naive.misfits(new, normal.T @ normal / n_rows + 0.1 * np.eye(width))
    assert_allclose(found.whole * found.observed, expected, rtol=1e-8)


@pytest.mark.parametrize("gaps", [0, 0.1, 0.4])
def test_false_alarms_come_at_the_rate_asked_for_whatever_the_gaps(gaps):
    assert 0.005 < watcher().check(with_gaps(FRESH, gaps))["alarm"].mean() < 0.015


def test_and_so_they_do_with_gaps_in_training_or_another_rate():
    found = monitor(with_gaps(NORMAL.drop(columns="status"), 0.2), 0.05)
    assert 0.035 < found.check(with_gaps(FRESH, 0.2))["alarm"].mean() < 0.065


def test_rows_that_are_correlated_in_time_raise_few_more():
    rates = [monitor(plant(500, seed, 0.95)).check(FRESH)["alarm"].mean() for seed in range(4)]
    assert np.mean(rates) < 0.03


def test_a_rate_rarer_than_the_rows_is_foreseen():
    often, rare = (monitor(NORMAL[:200], rate).check(FRESH)["score"] for rate in (0.005, 1e-5))
    assert (rare < 0.8 * often).all()


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (shifted(FRESH, "s0", 6), "s0"),
        (shifted(FRESH, "s11", -6), "s11"),
        (with_gaps(FRESH, 0.2).assign(s5=shifted(FRESH, "s5", 6)["s5"]), "s5"),
        (FRESH.assign(setpoint=20.01), "setpoint"),
        (FRESH.assign(status="FAULT"), "status"),
        (FRESH.assign(mode="FAULT"), "mode"),
    ],
)
def test_a_fault_raises_the_alarm_and_is_named(table, column):
    checked = watcher().check(table[:500])
    assert (checked["alarm"] & (checked["column"] == column)).mean() > 0.95
    parts = watcher().contributions(table[:500])
    assert_allclose(parts.sum(axis=1), checked["score"])
    assert (parts.idxmax(axis=1) == checked["column"]).all()


def test_one_sensor_of_many_independent_ones_is_found():
    normal, new = np.random.default_rng(0).normal(size=(2, 2000, 50))
    assert monitor(normal).check(new + 6 * np.eye(1, 50))["alarm"].mean() > 0.95


def test_of_two_sensors_that_agree_the_one_that_moved_is_named():
    twins = NORMAL[["s3"]].assign(copy=2 * NORMAL["s3"])
    assert (monitor(twins).check(shifted(twins, "s3", 6))["column"] == "s3").mean() > 0.95


def test_a_new_level_of_an_ordered_column_or_a_tick_box_raises_the_alarm():
    sizes = pd.Categorical(np.resize(["S", "M", "L"], 300), ["S", "M", "L"], ordered=True)
    table = NORMAL[["s0", "s1"]][:300].assign(size=sizes, box=np.resize(["x", None], 300))
    found = monitor(table)
    for column in ("size", "box"):
        with pytest.warns(UserWarning, match="none of its levels"):
            checked = found.check(dict(table.iloc[0]) | {column: "FAULT"})
        assert (checked["alarm"] & (checked["column"] == column)).all()


def test_where_new_levels_are_usual_they_raise_few_alarms():
    rng = np.random.default_rng(0)
    table = FRESH[["s0", "s1"]][:1000].assign(city=[f"c{n}" for n in rng.zipf(1.8, 1000)])
    assert (~table["city"][500:].isin(table["city"][:500])).mean() > 0.025
    assert monitor(table[:500]).check(table[500:])["alarm"].mean() < 0.025


def test_rare_events_in_some_columns_do_not_hide_a_fault_in_another():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(3000, 3)), rng.standard_t(2, (3000, 6))])
    assert monitor(X).check(X + 8 * np.eye(1, 9))["alarm"].mean() > 0.95


@pytest.mark.parametrize("name", ["score", "outlier_score"])
def test_a_score_grows_in_proportion_to_the_deviation(name):
    scores = [watcher().check(shifted(FRESH[:1], "s4", sds))[name][0] for sds in (100, 10_000)]
    assert scores[1] / scores[0] == pytest.approx(100, rel=0.1)


def test_so_does_the_score_of_an_estimator():
    som = fastsom.SOM(columns="auto").fit(NORMAL)
    rows = shifted(FRESH[:5], "s4", 1000)
    assert_allclose(-som.score_samples(rows), som.map_.assign(rows)["outlier_score"])
    assert_allclose(-som.score_samples(rows), 1000, rtol=0.02)


def test_another_class_is_found_about_as_well_as_by_nearest_neighbours():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    normal, new = X[y == 1][::2], np.vstack([X[y == 1][1::2], X[y == 0]])
    is_odd = np.arange(len(new)) >= len(X[y == 1][1::2])
    search = NearestNeighbors().fit(normal / normal.std(axis=0))
    theirs = search.kneighbors(new / normal.std(axis=0))[0][:, -1]
    ours = monitor(normal).check(new)["score"]
    assert roc_auc_score(is_odd, ours) > roc_auc_score(is_odd, theirs) - 0.01


def test_a_given_map_keeps_the_rate_however_it_was_trained():
    for som in (fastsom.segment(NORMAL), fastsom.train(FRESH[:50], (3, 3), columns="auto")):
        found = monitor(NORMAL, som=som)
        assert found.map is getattr(som, "map", som)
        assert 0.004 < found.check(FRESH)["alarm"].mean() < 0.016


FEW = NORMAL[["s0", "s1", "s2"]], FRESH[["s0", "s1", "s2"]]


def test_a_flag_with_gaps_is_a_constant_and_no_tick_box():
    normal, fresh = FEW
    found = monitor(normal.assign(flag=np.resize([True] * 9 + [None], len(normal))))
    assert (found.check(fresh.assign(flag=False))[["alarm", "column"]] == [True, "flag"]).all(
        axis=None
    )
    assert "flag" not in found.drift(fresh.assign(flag=True)).changes


def test_gaps_in_constants_raise_no_alarms():
    normal, fresh = (each.assign(**dict.fromkeys("abcde", 1.0)) for each in FEW)
    fresh.loc[1:, list("abcde")] = np.nan
    assert monitor(normal).check(fresh)["alarm"].mean() < 0.015


def test_a_new_level_is_found_among_more_than_a_map_tells_apart():
    normal, fresh = FEW
    found = monitor(normal.assign(tool=[f"t{row % 60}" for row in range(len(normal))]))
    assert found.check(fresh.assign(tool="new"))["alarm"].all()
    assert found.check(fresh.assign(tool="t59"))["alarm"].mean() < 0.05


def test_rows_that_the_map_fits_exactly_have_no_score():
    answers = pd.DataFrame({"answer": np.resize(list("xyz"), 2000)})
    assert monitor(answers).contributions(answers[:3])["answer"].max() < 1e-3
