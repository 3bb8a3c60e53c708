"""The maps that people really get wrong."""

import numpy as np
import pytest
from sklearn import datasets

import fastsom
from fastsom import Map, diagnose, quality, repair, train

X = datasets.load_digits().data
SOUND = train(X, (10, 10))


def kinds(som, X):
    return [finding.kind for finding in diagnose(som, X)]


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"init": "sample", "radius": 0.3, "start_radius": 0.3}, "disordered"),
        ({"init": "sample", "epochs": 0}, "disordered"),
        ({"radius": 10}, "collapsed"),
        ({"radius": 10, "neighborhood": "bubble", "start_radius": 20}, "collapsed"),
    ],
)
def test_a_ruined_map_is_named_and_mended(options, kind):
    som = train(X, (10, 10), **options)
    assert kinds(som, X) == [kind]
    assert quality.map_error(som, X) > 0.9
    mended = repair(som, X)
    assert set(kinds(mended, X)) <= {"fold"}
    sound = train(X, (10, 10), neighborhood=som.neighborhood)
    assert quality.map_error(mended, X) < 1.05 * quality.map_error(sound, X) < 0.8


def test_one_unit_at_the_mean_has_a_map_error_of_one():
    for metric in ("euclidean", "manhattan", "chebyshev"):
        assert quality.map_error(Map([X.mean(axis=0)], 1, metric=metric), X) == pytest.approx(1)


def test_other_data_are_a_mismatch_but_fresh_rows_and_one_class_are_not():
    assert kinds(SOUND, X * 16) == ["mismatch"]
    (finding,) = diagnose(SOUND, X + 40 * (np.arange(64) == 20))
    assert (finding.kind, finding.features) == ("mismatch", (20,))
    for rows in (X[1::2], X[1:60:2], X[datasets.load_digits().target == 3]):
        assert set(kinds(train(X[::2], (10, 10)), rows)) <= {"fold"}


@pytest.mark.parametrize("columns", [None, "auto"])
@pytest.mark.parametrize(("rows", "features"), [(20, slice(None)), (1200, 30)])
def test_a_code_for_no_data_is_named_however_common(rows, features, columns):
    coded = X.copy()
    coded[:rows, features] = -9999
    finding = diagnose(train(coded, (10, 10), columns=columns), coded)[0]
    assert (finding.kind, finding.rows) == ("no_data_value", tuple(range(rows)))
    assert "-9999" in finding.advice


def test_a_unit_with_two_populations_is_named_with_the_smaller_ones_rows():
    rows = np.random.default_rng(0).normal(size=(900, 3)) + np.repeat(
        [[0], [12], [90]], [400, 100, 400], axis=0
    )
    (finding,) = diagnose(train(rows, (2,), radius=0), rows)
    assert (finding.kind, finding.rows) == ("mixed", tuple(range(400, 500)))


@pytest.mark.parametrize(("name", "features"), [("wine", (12,)), ("breast_cancer", (23, 3))])
def test_unscaled_features_are_always_named(name, features):
    raw = getattr(datasets, f"load_{name}")().data
    assert [f.features for f in diagnose(train(raw), raw) if f.kind == "dominant_feature"] == [
        features
    ]


def test_the_worst_unit_is_not_just_the_fullest():
    rows = [[-0.2], [0.2]] * 150 + [[9.9], [10.1]] * 5 + [[19.5], [20.5]] * 5
    lines = repr(fastsom.decompose(Map([[0], [10], [20]], 3, 0), rows)).splitlines()
    assert lines[2].split()[-3] == "2"


@pytest.mark.parametrize("shape", [(2, 3), (3, 4), (5, 5)])
def test_a_small_map_does_not_shrink_and_stays_ordered(shape):
    som, best = train(X, shape), train(X, shape, radius=0)
    assert quality.explained_variance(som, X) > 0.85 * quality.explained_variance(best, X)
    assert quality.topographic_error(som, X) < 0.25
