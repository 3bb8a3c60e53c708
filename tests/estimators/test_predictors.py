import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import fastsom
from fastsom import SOM, Grid, SOMClassifier, SOMRegressor

IRIS = datasets.load_iris(as_frame=True)
NAMES = pd.Series(IRIS.target_names[IRIS.target], dtype=object)


@pytest.mark.parametrize(
    ("ours", "theirs", "data"),
    [
        (SOMClassifier, KNeighborsClassifier, datasets.load_digits(return_X_y=True)),
        (
            SOMClassifier,
            KNeighborsClassifier,
            datasets.make_blobs(3000, 20, centers=77, cluster_std=5, random_state=0),
        ),
        (SOMRegressor, KNeighborsRegressor, datasets.load_diabetes(return_X_y=True)),
        (SOMRegressor, KNeighborsRegressor, datasets.make_friedman1(2000, random_state=0)),
    ],
)
def test_by_default_a_predictor_is_about_as_good_as_five_neighbours(ours, theirs, data):
    X, y = data
    found, expected = (
        kind().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for kind in (ours, theirs)
    )
    assert found > expected - 0.05


@pytest.mark.parametrize(
    ("predictor", "y"),
    [
        (SOMClassifier(), NAMES),
        (SOMClassifier(Grid((4, 4), "hex"), columns="auto", supervision=2), IRIS.target == 1),
        (SOMRegressor(), IRIS.target),
        (SOMRegressor((3, 3)), IRIS.data.iloc[:, :2]),
    ],
)
def test_a_predictor_is_saved_with_its_answers(predictor, y, tmp_path):
    fastsom.save(predictor.fit(IRIS.data, y), tmp_path / "p")
    loaded = fastsom.load(tmp_path / "p")
    assert (type(loaded), loaded.supervision) == (type(predictor), predictor.supervision)
    assert_array_equal(loaded.predict(IRIS.data), predictor.predict(IRIS.data))
    assert_array_equal(loaded.feature_names_in_, IRIS.data.columns)
    assert loaded.score(IRIS.data, y) == predictor.score(IRIS.data, y)


def test_what_cannot_be_saved_is_refused(tmp_path):
    with pytest.raises(NotFittedError):
        fastsom.save(SOMClassifier(), tmp_path / "p")
    with pytest.raises(TypeError, match="only a map_"):
        fastsom.save(SOM().fit(IRIS.data), tmp_path / "p")


def test_a_row_of_nothing_gets_the_overall_answer():
    regressor = SOMRegressor().fit(IRIS.data.to_numpy(), IRIS.target)
    assert regressor.predict(np.full((1, 4), np.nan)) == pytest.approx(1)
