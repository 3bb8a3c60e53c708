import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import fastsom
from fastsom import plot, segment
from fastsom.cli.main import main
from tests.analysis.segments.test_segments import CUSTOMERS, GROUPS, blobs
from tests.cases import TABLES


@pytest.fixture(scope="module")
def found():
    return segment(CUSTOMERS)


def lie_within(fine, coarse):
    return len(set(zip(fine.unit_labels, coarse.unit_labels, strict=True))) == fine.n_segments


def test_the_levels_of_the_tree_lie_within_each_other(found):
    levels = [found.cut(count) for count in range(1, 12)]
    assert [len(each.shares) for each in levels] == list(range(1, 12))
    assert all(map(lie_within, levels[1:], levels))
    assert all((np.diff(each.shares) <= 0).all() for each in levels)
    assert_array_equal(levels[-1].cut(4).unit_labels, found.unit_labels)


def test_a_finer_level_finds_the_groups_that_a_number_hid():
    coarse = segment(CUSTOMERS, 2)
    assert adjusted_rand_score(GROUPS, coarse.cut(4).predict(CUSTOMERS)) > 0.95
    assert coarse.cut(4).stability.min() > 0.95


def test_a_split_leaves_the_other_segments_alone():
    X, _ = blobs([1500, 300], d=8)
    before = segment(X).rename({0: "many", 1: "few"})
    after = before.split("many")
    assert lie_within(after, before)
    assert after.names == ("0", "1", "few")
    assert after.stability[2] == 1
    assert after.stability[:2].max() < 0.8
    assert "distinct" not in after.verdict


def test_any_segments_can_be_merged_and_split_again(found):
    for pair in ([0, 3], [1, 2], [2, 3]):
        merged = found.merge(pair)
        expected = np.where(np.isin(found.unit_labels, pair), -1, found.unit_labels)
        assert adjusted_rand_score(expected, merged.unit_labels) == 1
        assert lie_within(merged, merged.cut(2))
        assert merged.merges[-1, 2] == pytest.approx(merged.explained_variance)
        own = merged.unit_labels[found.unit_labels == pair[0]][0]
        assert_array_equal(merged.split(own).unit_labels, found.unit_labels)


def test_a_name_follows_its_segment(found):
    merged = found.rename({0: "basic"}).merge([1, 2, 3])
    assert merged.names == ("0", "basic")
    assert merged.stability[1] == found.stability[0]
    assert found.names == ("0", "1", "2", "3")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.cut(0), "n_segments"),
        (lambda s: s.cut(10**6), "n_segments"),
        (lambda s: s.split(4), "segment"),
        (lambda s: s.split("students"), "students"),
        (lambda s: s.merge([1, 1]), "two different"),
        (lambda s: s.merge(1), "two different"),
        (lambda s: s.rename({0: "a", 1: "a"}), "two segments"),
        (lambda s: s.rename({0: "7"}), "mistaken"),
        (lambda s: s.rename({0: 5}), "text"),
        (lambda s: s.rename(["a"]), "dict"),
    ],
)
def test_a_wrong_request_names_its_cause(found, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(found)


def test_steering_is_saved_and_goes_on_from_the_file(found, tmp_path):
    steered = found.split(0).merge([3, 4]).rename({0: "Zoë's"})
    fastsom.save(steered, tmp_path / "s.npz")
    loaded = fastsom.load(tmp_path / "s.npz")
    assert repr(loaded) == repr(steered)
    assert repr(loaded.cut(7)) == repr(steered.cut(7))
    pd.testing.assert_frame_equal(loaded.assign(CUSTOMERS), steered.assign(CUSTOMERS))


def test_names_are_shown_everywhere_as_text(found, tmp_path, capsys):
    name = "<i>$a^$</i>"
    named = found.rename({1: name})
    assert named.profile(CUSTOMERS).index[1] == named.counts(CUSTOMERS, "region").columns[1] == name
    rows = named.assign(CUSTOMERS)
    assert_array_equal(rows["segment_name"] == name, rows["segment"] == 1)
    for axes in (plot.tree(named), plot.profiles(named, CUSTOMERS), plot.clusters(named)):
        axes.figure.canvas.draw()
        assert any(name in text.get_text() for text in [*axes.get_xticklabels(), *axes.texts])

    stored, table, output = (str(tmp_path / "s.npz"), str(TABLES / "customers.csv"), tmp_path / "o")
    fastsom.save(named, stored)
    assert main(["map", stored, table, "-o", str(output)]) == 0
    assert_array_equal(pd.read_csv(output)["segment_name"], rows["segment_name"])
    assert main(["report", stored, table, "-o", f"{output}.html", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["segments"][1]
    assert (listed["name"], listed["stability"]) == (name, named.stability[1])
    page = (tmp_path / "o.html").read_text("utf-8")
    assert "1: &lt;i&gt;$a^$&lt;/i&gt;" in page
    assert name not in page


def test_a_row_between_two_segments_is_unsure():
    X = np.random.default_rng(0).uniform(0, [3, 1], (2000, 2))
    path = np.column_stack([np.linspace(0, 3, 3000), np.full(3000, 0.5)])
    rows = segment(X, 2, columns=None).assign(np.vstack([path, [[np.nan, np.nan]]]))
    border = np.flatnonzero(np.diff(rows["segment"]))[0]
    confidence = rows["confidence"].to_numpy()
    assert_allclose(confidence[[0, 500, 2500, 2999]], 1)
    assert confidence[border] + confidence[border + 1] == pytest.approx(1, abs=0.05)
    assert np.isnan(confidence[-1])


def test_a_large_segment_is_told_by_its_own_mark_and_not_by_a_small_ones():
    rng = np.random.default_rng(0)
    group = np.repeat(range(4), [1700, 120, 120, 60])
    table = pd.DataFrame(rng.normal(size=(2000, 5)), columns=list("abcde"))
    table["a"] += 8 * (group == 0)
    table[["b", "c", "d"]] += 40 * np.eye(4)[group, 1:]
    told = segment(table, 4, columns=None).profile(table)["set apart by"]
    assert [line.split(":")[0] for line in told[0].split("; ")] == ["a"]
    assert all(told)


def test_a_profile_gives_dates_as_dates_and_no_say_to_a_nearly_empty_column():
    X, labels = blobs([300, 200])
    more = pd.DataFrame({"day": pd.date_range("2020", periods=500), "rare": np.nan})
    more.loc[[0, *range(300, 320)], "rare"] = [100, *range(20)]
    profile = segment(X).profile(X, describe=more)
    assert profile["day"].tolist() == more.groupby(labels)["day"].mean().tolist()
    assert profile.attrs["whole"]["day"] == more["day"].mean()
    assert "rare" not in profile["set apart by"][0]
