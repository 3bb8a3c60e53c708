"""Rules of the diagnosis that only special data call on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsom
from fastsom import Grid, Map, diagnose, quality, repair, train
from fastsom.analysis.diagnosis.diagnose import assess_for_diagnosis
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.folds import count_creased
from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.data.intake import as_table
from tests.analysis.diagnosis.situations import kinds_found, made_up
from tests.cases import clusters, two_component_graph

SQUARE = np.random.default_rng(0).random((2000, 2)) * [1, 1.5]


def with_values(X, column, *values):
    X = X.copy()
    X[: len(values), column] = values
    return X


@pytest.mark.parametrize(
    ("scale", "offset", "values", "is_code"),
    [
        (1000, 0, [-99, -99], True),  # among amounts, it needs no wide gap
        (1000, 0, [-99], False),  # once, it may be a debt
        (1000, -90, [-99, -99], False),  # the others are negative too
        (90, 0, [99, 99], False),  # it is just the highest
        (10, 0, [99], True),
    ],
)
def test_a_known_code_must_stand_apart_from_the_other_values(scale, offset, values, is_code):
    X = with_values(SQUARE * [scale, 1] + [offset, 0], 0, *values)
    som = train(X, (5, 5), feature_weights="standardize")
    assert ("no_data_value" in kinds_found(som, X)) == is_code


def test_a_code_in_a_feature_without_weight_does_no_harm():
    X = with_values(SQUARE, 0, -9999, -9999)
    assert "no_data_value" not in kinds_found(train(X, 9, feature_weights=[0, 1]), X)


def test_a_code_that_makes_a_mismatch_hides_no_other_fault():
    X = np.column_stack([SQUARE, SQUARE[:, 0] / 1000])
    som = fastsom.faults.swap(train(X, (12, 8)), 9, 70)
    assert kinds_found(som, with_values(X, 2, *[9.999] * 1200)) == {"no_data_value", "misplaced"}


def test_one_feature_of_many_that_is_off_is_a_mismatch():
    X = clusters(2000, 40)
    (finding,) = diagnose(train(X, (10, 10)), X + 3.25 * (np.arange(40) == 7))
    assert (finding.kind, finding.features) == ("mismatch", (7,))


@pytest.mark.parametrize(("n_rows", "width"), [(2000, 50), (60, 5000)])
def test_one_feature_of_many_that_swings_is_a_mismatch_and_chance_is_none(n_rows, width):
    rng = np.random.default_rng(0)
    X, fresh = rng.standard_t(5, (2, n_rows // 2, width))
    som = train(X, columns="auto", feature_weights="standardize")
    assert "mismatch" not in kinds_found(som, fresh)
    fresh[:, 7] += 12 * (-1) ** np.arange(len(fresh))
    (finding,) = diagnose(som, fresh)
    assert (finding.kind, finding.features) == ("mismatch", (7,))


def test_data_that_swing_wider_have_moved_and_are_not_trained_on():
    X = np.random.default_rng(0).normal(size=(1000, 50))
    som = train(X)
    (finding,) = diagnose(som, 3 * X)
    assert finding.kind == "mismatch"
    assert "train" not in finding.advice
    assert repair(som, 3 * X) is som


def test_a_twisted_map_is_not_trained_on_data_that_have_moved():
    som, X = made_up("uniform", 600, 2, "default", "bow tie", 0)
    assert quality.map_error(repair(som, X), X) < 0.95 * quality.map_error(som, X)
    assert repair(som, X + 5).codebook.max() <= som.codebook.max()


def test_a_map_of_noise_has_not_collapsed():
    X = np.random.default_rng(0).normal(size=(200, 40))
    assert kinds_found(train(X[::2], (3, 3)), X[1::2]) <= {"fold"}


def test_tiny_weights_are_not_few_rows():
    som = train(SQUARE, (8, 8))
    assert diagnose(som, SQUARE + 5, sample_weight=np.full(2000, 1e-6))[0].kind == "mismatch"
    X = with_values(SQUARE, 0, 9.5)
    assert diagnose(train(X, (8, 8)), X, sample_weight=np.full(2000, 100))[0].rows == (0,)


def test_one_unit_has_not_collapsed_and_separate_graphs_are_not_disordered():
    assert diagnose(train(SQUARE, 1), SQUARE) == []
    som = Map(SQUARE[:9], two_component_graph())
    assert "disordered" not in kinds_found(som, SQUARE)


@pytest.mark.parametrize(("n_rows", "count", "are_few"), [(30_000, 20, True), (2000, 20, False)])
def test_a_larger_table_may_have_more_outliers(n_rows, count, are_few):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 2))
    som = train(X, (8, 8))
    assert ("outlier" in kinds_found(som, with_values(X, 0, *rng.uniform(5, 6, count)))) == are_few


def test_outliers_of_a_large_table_are_found_when_they_share_a_unit():
    rng = np.random.default_rng(0)
    X = rng.random((30_000, 2))
    som = train(X, (8, 8))
    X[:20, 0] = rng.uniform(5, 6, 20)
    X[:20, 1] = 0.5
    assert "outlier" in kinds_found(som, X)


def test_a_feature_that_takes_all_units_dominates_though_it_leaves_little_distortion():
    X = np.random.default_rng(0).random((4000, 2)) * [25, 1]
    som = train(X, 25, radius=0.5)
    per_feature = fastsom.decompose(som, X).per_feature
    assert 0.5 < per_feature[0] / per_feature.sum() < 0.9
    assert "dominant_feature" in kinds_found(som, X)
    assert "dominant_feature" in kinds_found(som, sparse.csr_array(X))


@pytest.mark.parametrize(
    ("X", "grid"),
    [
        (SQUARE, Grid(60)),
        (SQUARE, Grid((10, 10), topology="torus")),
        (SQUARE[:, :1], Grid((10, 10))),
    ],
)
def test_a_fold_that_cannot_be_avoided_is_no_finding(X, grid):
    som = train(X, grid, init="sample", start_radius=2)
    assert count_creased(som)
    assert "fold" not in kinds_found(som, X)


def test_no_fault_is_reported_twice():
    findings = diagnose(*made_up("tailed", 40, 12, "rough", "stray", 6))
    assert [finding.kind for finding in findings] == ["misplaced"]


def test_repair_leaves_a_map_of_other_data_alone():
    som = train(SQUARE, (8, 8))
    assert repair(som, SQUARE * 16) is som


@pytest.mark.parametrize("seed", range(12))
def test_repair_of_a_ruin_never_raises_its_errors(seed):
    X = clusters(150, 4, seed)
    som = train(X, (9, 9), radius=0.2)
    som = replace(som, codebook=np.random.default_rng(seed).permutation(som.codebook))
    mended = repair(som, X)
    assert mended.radius == som.radius  # too few rows for each unit to ask for a larger one
    assert quality.map_error(mended, X) <= quality.map_error(som, X)
    assert fastsom.decompose(mended, X).total <= fastsom.decompose(som, X).total


@pytest.mark.parametrize(
    ("case", "most_error"),
    [
        (("counts", 150, 6, "large", "stiff", 2), 0.345),
        (("diabetes", 40, 12, "torus", "shuffled", 4), 0.5),
    ],
)
def test_repair_brings_the_error_of_a_bad_map_down(case, most_error):
    som, X = made_up(*case)
    assert quality.map_error(repair(som, X), X) < most_error < quality.map_error(som, X)


@pytest.mark.parametrize(
    "case",
    [("counts", 150, 6, "large", "stiff", 2), ("counts", 150, 6, "default", "shuffled", 8)],
)
def test_a_stiff_or_shuffled_map_is_repaired_to_the_usual_radius(case):
    assert repair(*made_up(*case)).radius == 1.0


@pytest.mark.parametrize(
    ("kind", "severity", "start"),
    [
        ("fold", 0.05, "This map is sound"),
        ("fold", 0.5, "This map is usable but folds"),
        ("no_data_value", 0.2, "This map is usable but takes a code"),
        ("no_data_value", 0.9, "Do not rely on this map, because it takes a code"),
        ("collapsed", 0.9, "Do not rely on this map, because it has collapsed"),
    ],
)
def test_the_verdict_follows_the_worst_finding(kind, severity, start):
    assessment = assess_for_diagnosis(train(SQUARE, (4, 4)), as_table(SQUARE), 1)
    assert verdict(assessment, [Finding(kind, (), (), severity, "", "")]).startswith(start)


def test_a_stiff_map_has_not_collapsed_because_its_data_have_spread():
    assert kinds_found(train(SQUARE, (10, 10), radius=2), 16 * (SQUARE - [0.5, 0.75])) == {
        "mismatch"
    }


def test_the_segment_map_of_a_few_distinct_rows_is_sound():
    answers = np.repeat([["a", "yes"], ["a", "no"], ["b", "yes"], ["b", "no"]], [56, 19, 41, 34], 0)
    X = pd.DataFrame(answers, columns=["group", "bought"])
    assert diagnose(fastsom.segment(X), X) == []
