from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import datasets

import fastsom
from asv_bench.study.shapes import placed, shapes
from fastsom import quality, tune
from fastsom.analysis.tuning.tune import _chosen
from fastsom.analysis.tuning.unfolding import Unfolding
from fastsom.cli.main import main
from fastsom.training.problem import prepare
from tests.cases import TABLES, clusters


@pytest.mark.parametrize(
    "case", list(shapes(np.random.default_rng(7), 2500)), ids=lambda case: case[0]
)
def test_the_form_of_a_noisy_shape_is_named(case):
    _, form, columns, ratio = case
    tuning = tune(placed(np.random.default_rng(7), columns, 0.02))
    shape = tuning.best.grid.shape
    assert tuning.chosen.form == form
    assert not ratio or 1 / 1.5 < max(shape) / min(shape) / ratio < 1.5


def test_a_swiss_roll_is_unrolled():
    X = datasets.make_swiss_roll(3000, noise=0.05, random_state=4)[0]
    assert quality.topographic_error(tune(X).best, X) < 0.02


@pytest.mark.parametrize("name", ["wine", "iris", "digits", "diabetes"])
def test_the_result_is_no_worse_than_the_default(name):
    X = getattr(datasets, f"load_{name}")().data
    tuning = tune(X)
    assert quality.map_error(tuning.best, X) <= quality.map_error(
        fastsom.train(X, columns="auto"), X
    )
    assert tuning.to_frame()["chosen"].sum() == 1
    assert 0 < tuning.agreement <= 1


def test_the_size_is_kept_and_progress_is_shown(capsys):
    assert 50 <= tune(datasets.load_digits().data, 60, progress=True).best.grid.n_units <= 70
    assert "map" in capsys.readouterr().err


def test_the_command_prints_what_it_tried(tmp_path, capsys):
    assert (
        main(["train", str(TABLES / "customers.csv"), "-o", str(tmp_path / "map"), "--tune"]) == 0
    )
    assert "Agreement between starts" in capsys.readouterr().err


@pytest.mark.parametrize(("seed", "noise"), [(2, 0.06), (3, 0.09)])
def test_a_curve_with_much_noise_still_gets_a_chain(seed, noise):
    arc = next(shapes(np.random.default_rng(seed), 1500))[2]
    assert tune(placed(np.random.default_rng(seed), arc, noise)).chosen.form == "chain"


def test_the_default_map_is_kept_where_no_trial_beats_it():
    X = clusters(120, 4, 0)
    default = fastsom.train(X, columns="auto")
    assert quality.map_error(tune(X).best, X) <= quality.map_error(default, X)


def test_a_chain_follows_a_spiral_without_drawing_its_turns_together():
    rng = np.random.default_rng(0)
    angles = 6 * np.pi * np.sqrt(rng.uniform(0.05, 1, 2000))
    X = angles[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    X += 0.15 * rng.normal(size=X.shape)
    tuning = tune(X)
    assert tuning.chosen.form == "chain"
    assert quality.map_error(tuning.best, X) < 0.02


def test_a_heavy_row_counts_in_the_trials_as_its_copies_do():
    rng = np.random.default_rng(0)
    X = np.vstack([0.01 * rng.random((300, 2)), rng.random((300, 2))])
    weights = np.repeat([12, 1], 300)
    weighted = tune(X, sample_weight=weights, n_units=36).trials[0]
    copied = tune(np.repeat(X, weights, axis=0), n_units=36).trials[0]
    assert weighted.map_error == pytest.approx(copied.map_error, rel=0.25)


def test_a_gain_that_may_be_chance_ends_the_search():
    trials = [SimpleNamespace(map_error=error) for error in (1, 0.9, 0.899, 0.5)]
    assert _chosen(trials, is_patient=False) is trials[1]


def test_a_square_is_no_curve():
    square = np.random.default_rng(0).random((2000, 2))
    assert not Unfolding(prepare(square), 0).is_curve


def test_a_small_table_that_is_no_curve_gets_no_chain():
    X = datasets.load_wine().data
    assert quality.map_error(tune(X[::2]).best, X[1::2]) < 0.7


def test_clusters_in_a_row_are_no_curve():
    rng = np.random.default_rng(0)
    line = np.column_stack([rng.random(2000), rng.normal(0, 0.002, 2000)])
    pieces = line + np.outer(line[:, 0] // 0.25, [0.1, 0])
    answers = [Unfolding(prepare(X), 0).is_curve for X in (line, pieces)]
    assert answers == [True, False]


@pytest.mark.parametrize(("n_rows", "most"), [(60, 90), (1200, 1400)])
def test_the_map_grows_up_to_two_units_for_a_row_or_eight_times_the_default(n_rows, most):
    tuning = tune(np.random.default_rng(0).random((n_rows, 2)))
    assert 0.8 * most < max(trial.grid.n_units for trial in tuning.trials) <= most


def test_the_radius_falls_only_while_that_helps():
    tuning = tune(datasets.load_digits().data, 60)
    radii = [trial.radius for trial in tuning.trials if trial.stage == "radius"]
    assert min(radii) < tuning.chosen.radius


def test_each_start_is_another_and_nothing_is_tried_twice():
    tuning = tune(datasets.load_wine().data)
    settings = [(trial.grid, trial.radius, trial.start) for trial in tuning.trials]
    assert len(set(settings)) == len({trial.map_error for trial in tuning.trials}) == len(settings)


def test_weights_decide_the_form():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 1500)
    X = np.vstack(
        [np.column_stack([np.cos(angles), np.sin(angles)]), rng.uniform(-1, 1, (1500, 2))]
    )
    assert tune(X, sample_weight=np.repeat([1, 0], 1500)).chosen.form == "ring"
    assert tune(X, sample_weight=np.repeat([0, 1], 1500)).chosen.form == "sheet"


@pytest.mark.parametrize("X", [[[0.0], [1], [5]], np.ones((30, 2))])
@pytest.mark.parametrize("n_units", [None, 1, 2])
def test_the_smallest_problems_have_an_answer(X, n_units):
    tuning = tune(X, n_units)
    assert tuning.best.grid.n_units <= (n_units or 30)
    assert np.isfinite(tuning.agreement)


def test_fresh_rows_of_real_tables_gain_a_tenth():
    ratios = []
    for name in ("wine", "iris", "digits", "diabetes", "breast_cancer"):
        X = getattr(datasets, f"load_{name}")().data
        maps = tune(X[::2]).best, fastsom.train(X[::2], columns="auto")
        tuned, default = (quality.map_error(som, X[1::2]) for som in maps)
        ratios.append(tuned / default)
    assert max(ratios) < 1.02
    assert np.mean(ratios) < 0.92


def test_copies_of_the_rows_do_not_flatter_a_trial():
    X = datasets.load_wine().data
    once, often = (tune(rows, 60).trials[0] for rows in (X, np.tile(X, (5, 1))))
    assert often.map_error == pytest.approx(once.map_error, rel=0.1)
