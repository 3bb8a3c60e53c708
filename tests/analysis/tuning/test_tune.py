import numpy as np
import pytest
from sklearn import datasets

import fastsom
from asv_bench.study.shapes import placed, shapes
from fastsom import quality, tune
from fastsom.cli.main import main
from tests.cases import TABLES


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
