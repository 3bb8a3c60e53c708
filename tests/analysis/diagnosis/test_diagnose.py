import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastsom
from fastsom import Grid, Map, decompose, diagnose, faults, repair, train
from tests.cases import GRIDS, clusters, problems

FLAT = np.random.default_rng(0).random((4000, 2)) * [1, 1.5]
NAMES = ["width", "height"]
HEX = Grid((16, 12), "hex")


def kinds(findings):
    return [finding.kind for finding in findings]


@pytest.fixture(scope="module", params=["rect", "hex"])
def som(request):
    return train(FLAT, Grid((16, 12), request.param), feature_names=NAMES)


def test_a_sound_map_raises_no_alarm_and_is_left_alone(som):
    assert diagnose(som, FLAT) == []
    assert repair(som, FLAT) is som


@pytest.mark.parametrize("pair", [(0, 191), (30, 100), (5, 77)])
def test_a_swap_is_named_and_undone(som, pair):
    swapped = faults.swap(som, *pair)
    (finding,) = diagnose(swapped, FLAT)
    assert (finding.kind, finding.units) == ("misplaced", pair)
    assert "height" in finding.message
    assert_array_equal(repair(swapped, FLAT).codebook, som.codebook)


@pytest.mark.parametrize(("axis", "start"), [(0, 1), (0, 9), (1, 4), (1, 11)])
def test_a_twist_is_placed_and_undone(som, axis, start):
    twisted = faults.twist(som, start, axis)
    (finding,) = diagnose(twisted, FLAT)
    assert (finding.kind, finding.features) == ("twist", (axis,))
    assert set(np.unravel_index(finding.units, (16, 12))[axis]) == {start - 1, start}
    assert NAMES[axis] in finding.message
    assert_array_equal(repair(twisted, FLAT).codebook, som.codebook)


def test_several_faults_are_all_found_where_they_now_lie(som):
    faulty = faults.swap(faults.swap(faults.twist(faults.twist(som, 4), 11), 14, 87), 2, 180)
    findings = diagnose(faulty, FLAT)
    assert sorted(kinds(findings)) == ["misplaced", "misplaced", "twist", "twist"]
    assert {f.units for f in findings if f.kind == "misplaced"} == {(14, 87), (2, 180)}
    assert [f.severity for f in findings] == sorted((f.severity for f in findings), reverse=True)
    assert_array_equal(repair(faulty, FLAT).codebook, som.codebook)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_findings_do_not_depend_on_scale_or_offset(som, scale, offset):
    faulty = faults.swap(faults.twist(som, 9), 14, 87)
    moved = diagnose(Map(faulty.codebook * scale + offset, som.grid), FLAT * scale + offset)
    for found, expected in zip(moved, diagnose(faulty, FLAT), strict=True):
        assert (found.units, found.features) == (expected.units, expected.features)
        assert found.severity == pytest.approx(expected.severity)


def test_a_stray_prototype_is_named_alone_and_brought_back(som):
    codebook = som.codebook.copy()
    codebook[40] = codebook[150]
    faulty = Map(codebook, som.grid)
    assert [(f.kind, f.units) for f in diagnose(faulty, FLAT)] == [("misplaced", (40,))]
    assert decompose(repair(faulty, FLAT), FLAT).total < 1.01 * decompose(som, FLAT).total


def test_a_twist_that_training_has_smoothed_is_found_and_mended(som):
    smoothed = train(FLAT, init=faults.twist(som, 8), radius=[1] * 15)
    finding = diagnose(smoothed, FLAT)[0]
    assert finding.kind == "twist"
    assert abs(np.mean(finding.units) // 12 - 7.5) <= 1.5
    assert decompose(repair(smoothed, FLAT), FLAT).total < 1.03 * decompose(som, FLAT).total


def test_a_tangle_from_a_random_start_is_unfolded(som):
    tangled = train(FLAT, som.grid, init="sample", start_radius=1)
    sound = decompose(som, FLAT).total
    assert decompose(tangled, FLAT).total > 1.1 * sound
    assert decompose(repair(tangled, FLAT), FLAT).total < 1.03 * sound


def test_a_fold_in_flat_data_is_a_fault_and_in_deeper_data_is_none():
    x, y = HEX.positions.T
    folded = Map(np.column_stack([x, np.abs(y - y[8 * 12])]), HEX)
    (fault,) = diagnose(folded, folded.codebook)
    assert (fault.kind, fault.features) == ("fold", (1,))
    assert set(np.array(fault.units) // 12) <= {7, 8, 9}
    assert fault.severity > 0.1
    chain = train(FLAT, 200)
    assert diagnose(chain, FLAT) == []
    assert repair(chain, FLAT) is chain


@pytest.mark.parametrize("value", [8, 1e6])
@pytest.mark.parametrize("trained_on_it", [False, True])
def test_an_outlier_is_traced_to_its_row_and_feature(som, value, trained_on_it):
    X = FLAT.copy()
    X[123, 0] = value
    som = train(X, init=som) if trained_on_it else som
    finding, *others = diagnose(som, X)
    assert (finding.kind, finding.units, finding.features) == ("outlier", (som.bmus(X)[123],), (0,))
    assert "Row 123" in finding.message
    assert "dominant_feature" not in kinds(others)
    assert "outlier" not in kinds(diagnose(som, X, sample_weight=np.arange(4000) != 123))


def test_an_unscaled_feature_is_named_until_it_is_standardized():
    X = np.random.default_rng(0).normal(size=(3000, 4)) * [1, 1, 500, 1]
    finding = diagnose(train(X, HEX), X)[0]
    assert (finding.kind, finding.features) == ("dominant_feature", (2,))
    assert set(kinds(diagnose(train(X, HEX, feature_weights="standardize"), X))) <= {"fold"}


@pytest.mark.parametrize(
    "grid",
    [
        Grid(60),
        Grid((12, 12), "hex", "torus"),
        Grid((5, 5, 5)),
        Grid.from_graph(HEX.distances() == 1),
    ],
    ids=repr,
)
def test_swaps_are_found_on_other_grids(grid):
    X = np.random.default_rng(0).random((3000, 3))
    som = train(X, grid)
    assert set(kinds(diagnose(som, X))) <= {"fold"}
    pair = 7, int(grid.distances()[7].argmax())
    assert diagnose(faults.swap(som, *pair), X)[0].units == pair


@pytest.mark.parametrize("grid", [*GRIDS, HEX], ids=repr)
@settings(max_examples=5)
@given(st.data())
def test_any_map_can_be_diagnosed_and_repair_never_raises_its_distortion(grid, data):
    som, X, weights = data.draw(problems(grid))
    assert all(0 <= f.severity <= 1 for f in diagnose(som, X, sample_weight=weights))
    before, after = (
        decompose(each, X, sample_weight=weights).total
        for each in (som, repair(som, X, sample_weight=weights))
    )
    assert after <= before


def test_equal_prototypes_and_equal_rows_have_no_findings():
    assert diagnose(Map(np.ones((192, 3)), HEX), np.ones((50, 3))) == []


def test_relative_terms_compare_across_scales_and_sample_sizes():
    X = np.random.default_rng(1).random((100_000, 2)) * [1, 1.5]
    few, many, scaled = (decompose(train(Y, HEX), Y).relative for Y in (X[:10_000], X, X * 1e4))
    assert list(scaled) == pytest.approx(list(many), rel=1e-9)
    assert list(few) == pytest.approx(list(many), rel=0.05)
    Y = clusters(300, 4)
    d = decompose(train(Y, (4, 4)), Y, normalize=True)
    assert sum(d.relative) == pytest.approx(d.total / len(Y) / Y.var(axis=0).sum())


def test_the_tail_of_one_normal_feature_is_no_outlier():
    X = np.random.default_rng(0).normal(size=(3000, 1))
    assert fastsom.diagnose(fastsom.train(X), X) == []


@pytest.mark.parametrize("seed", [0, 3, 6])
def test_a_rough_map_has_no_stray_until_one_is_planted(seed):
    X = np.random.default_rng(seed).normal(size=(3000, 2))
    som = fastsom.train(X, fastsom.Grid((18, 18), "hex"), radius=0.3, columns="auto")
    assert "misplaced" not in {finding.kind for finding in fastsom.diagnose(som, X)}
    codebook = som.codebook.copy()
    codebook[144] = 9, 9
    findings = fastsom.diagnose(fastsom.Map(codebook, som.grid, som.radius), X)
    assert any(each.kind == "misplaced" and each.units == (144,) for each in findings)
