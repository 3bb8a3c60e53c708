import numpy as np
import pandas as pd
import pytest

import fastsom
from fastsom import monitor
from tests.analysis.monitoring.plant import FRESH, NORMAL, plant, shifted, watcher, with_gaps

BATCH = FRESH[:3000]


def scrambled(column):
    return BATCH.assign(**{column: BATCH[column].to_numpy()[::-1]})


@pytest.mark.parametrize(
    ("batch", "column", "how"),
    [
        (shifted(BATCH, "s2", 0.3), "s2", "is higher"),
        (shifted(BATCH, "s9", -0.3), "s9", "is lower"),
        (BATCH.assign(s4=NORMAL["s4"].mean()), "s4", "varies less"),
        (scrambled("s7"), "s7", "agrees less with the other columns"),
        (BATCH.assign(setpoint=21), "setpoint", "is higher"),
        (BATCH.assign(status=np.resize(["OK"] * 19 + ["FAULT"], 3000)), "status", "often"),
    ],
)
def test_a_change_is_found_and_told(batch, column, how):
    drift = watcher().drift(batch)
    assert drift.p_value < 1e-6
    assert drift.columns[0] == column
    assert sorted(drift.columns) == sorted(NORMAL.columns)
    assert how in drift.changes[column]
    assert f"{column} {drift.changes[column]}" in str(drift)


@pytest.mark.parametrize(("n_rows", "gaps"), [(1, 0), (20, 0), (300, 0), (300, 0.3), (3000, 0)])
def test_fresh_normal_batches_pass(n_rows, gaps):
    batches = (with_gaps(plant(n_rows, seed), gaps) for seed in range(10, 50))
    drifts = list(map(watcher().drift, batches))
    assert sum(each.has_changed for each in drifts) <= 1
    assert "are like the normal ones" in str(max(drifts, key=lambda each: each.p_value))


def test_and_so_they_do_if_rows_are_correlated_in_time():
    found = monitor(plant(1000, 1, 0.9))
    assert sum(found.drift(plant(1000, seed, 0.9)).has_changed for seed in range(2, 22)) <= 1


def test_one_wild_row_is_no_drift():
    batch = pd.concat([FRESH[:50], shifted(FRESH[:1], "s0", 1e6).assign(status="FAULT")])
    assert not watcher().drift(batch).has_changed


def test_the_units_that_filled_or_emptied_are_those_of_the_rows_that_came_or_went():
    drift = watcher().drift(FRESH[FRESH["mode"] == "day"])
    modes = watcher().map.patterns()["mode"].to_numpy()
    assert (modes[list(drift.filled)] == "day").mean() > 0.95
    assert (modes[list(drift.emptied)] == "night").mean() > 0.95
    assert min(len(drift.filled), len(drift.emptied)) > len(modes) / 4


def test_a_weight_counts_as_copies():
    batch = shifted(FRESH[:100], "s2", 0.2)
    weighted = watcher().drift(batch, sample_weight=np.full(100, 4))
    assert weighted.p_value == pytest.approx(watcher().drift(pd.concat([batch] * 4)).p_value)
    assert weighted.p_value < 0.01
    as_shares = watcher().drift(batch, sample_weight=np.full(100, 0.01))
    assert as_shares.p_value == pytest.approx(watcher().drift(batch).p_value)
    assert watcher().drift(shifted(batch, "s2", 2), sample_weight=np.full(100, 0.01)).has_changed


def test_a_column_of_weights_is_no_feature_of_a_plain_map():
    table = NORMAL[["s0", "s1"]][:300]
    weighted = table.assign(count=2)
    found = monitor(weighted, som=fastsom.train(table), sample_weight="count")
    assert sorted(found.drift(weighted, sample_weight="count").columns) == ["s0", "s1"]
