import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastsom
from fastsom import SOM, SOMClassifier, SOMRegressor, quality

UNIFORM = np.random.default_rng(0).random((1500, 2))


@parametrize_with_checks([SOM(), SOMClassifier(), SOMRegressor()])
def test_scikit_learns_own_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("algorithm", "train"), [("batch", fastsom.train), ("online", fastsom.train_online)]
)
def test_the_estimator_is_the_core(algorithm, train):
    fitted = SOM((4, 5), lattice="hex", algorithm=algorithm, metric="manhattan").fit(UNIFORM)
    som = train(UNIFORM, fastsom.Grid((4, 5), "hex"), metric="manhattan")
    assert_array_equal(fitted.map_.codebook, som.codebook)
    assert_array_equal(fitted.labels_, fitted.predict(UNIFORM))
    assert_array_equal(fitted.transform(UNIFORM).argmin(axis=1), fitted.labels_)
    assert_allclose(fitted.transform(UNIFORM).min(axis=1), -fitted.score_samples(UNIFORM))
    assert fitted.score(UNIFORM) == -quality.map_error(som, UNIFORM)


def test_a_grid_search_picks_an_ordered_map():
    X, radii = np.random.default_rng(0).random((1500, 3)), [0, 0.3, 1, 2, 5]
    search = GridSearchCV(SOM(), {"radius": radii}, cv=3, n_jobs=2).fit(X)
    assert radii[1] < search.best_params_["radius"] < radii[-1]
    assert quality.topographic_error(search.best_estimator_.map_, X) < 0.4


def test_a_pipeline_keeps_names_and_survives_a_dump(tmp_path):
    X = load_iris(as_frame=True).data
    pipeline = make_pipeline(StandardScaler(), SOM((2, 2))).set_output(transform="pandas")
    distances = pipeline.fit_transform(X)
    assert list(distances.columns) == ["som0", "som1", "som2", "som3"]
    assert pipeline[-1].map_.feature_names == tuple(X.columns)
    joblib.dump(pipeline, tmp_path / "pipeline.joblib")
    pd.testing.assert_frame_equal(joblib.load(tmp_path / "pipeline.joblib").transform(X), distances)
    assert_array_equal(clone(pipeline).fit(X).predict(X), pipeline.predict(X))


def test_nullable_columns_are_gaps_and_a_text_column_is_named():
    frame = pd.DataFrame({"a": [0, None, 9, None], "b": [0, 1, 9, None]}, dtype="Int64")
    assert_array_equal(SOM((1, 2), radius=0).fit_predict(frame), [0, 0, 1, -1])
    with pytest.raises(TypeError, match="column 'city'"):
        SOM().fit(frame.assign(city="Oulu"))


def test_partial_fit_learns_from_every_batch():
    estimator = SOM((8, 8)).partial_fit(UNIFORM[:50])
    first = quality.quantization_error(estimator.map_, UNIFORM)
    for batch in np.array_split(UNIFORM[50:], 20):
        estimator.partial_fit(batch)
    whole = quality.quantization_error(SOM((8, 8)).fit(UNIFORM).map_, UNIFORM)
    assert quality.quantization_error(estimator.map_, UNIFORM) < 1.02 * whole < first
    assert_array_equal(estimator.labels_, estimator.predict(batch))


def test_the_predictors_learn():
    assert cross_val_score(SOMClassifier(), *load_iris(return_X_y=True)).mean() > 0.93
    assert cross_val_score(SOMRegressor(), UNIFORM, np.sin(3 * UNIFORM).sum(axis=1)).mean() > 0.8


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
def test_empty_units_answer_as_their_nearest_neighbors_do(neighborhood):
    init = np.arange(12.0)[:, None]
    options = {"epochs": 0, "init": init, "radius": 0, "neighborhood": neighborhood}
    fitted = SOMRegressor((12,), **options).fit([[0], [11]], [10, 20])
    assert_allclose(fitted.predict([[0], [3], [8], [np.nan]]), [10, 10, 20, 15])


def test_partial_fit_learns_from_one_row_at_a_time():
    estimator = SOM((5, 5))
    for row in UNIFORM[:600]:
        estimator.partial_fit([row])
    whole = quality.quantization_error(SOM((5, 5)).fit(UNIFORM).map_, UNIFORM)
    assert quality.quantization_error(estimator.map_, UNIFORM) < 1.1 * whole


def test_partial_fit_revives_a_dead_map():
    estimator = SOM((5, 5)).fit(np.ones((200, 2))).partial_fit(UNIFORM)
    assert quality.explained_variance(estimator.map_, UNIFORM) > 0.8


@pytest.mark.parametrize("kind", [SOM, SOMClassifier, SOMRegressor])
def test_a_failed_refit_changes_nothing(kind):
    fitted = kind((2, 2)).fit(UNIFORM, UNIFORM[:, 0] > 0.5)
    before = fitted.predict(UNIFORM)
    with pytest.raises(ValueError, match="inf"):
        fitted.fit([[1, 2, np.inf]], [1])
    assert fitted.n_features_in_ == 2
    assert_array_equal(fitted.predict(UNIFORM), before)


def test_no_random_state_means_numpys_global_one():
    def codebook(seed):
        np.random.seed(seed)  # noqa: NPY002
        return SOM((3, 3), init="sample", epochs=0, random_state=None).fit(UNIFORM).map_.codebook

    assert_array_equal(codebook(1), codebook(1))
    assert (codebook(1) != codebook(2)).any()


def test_labels_shape_the_map_and_rows_without_one_are_no_class():
    X = np.random.default_rng(0).normal(size=(23_000, 8))
    y = X[:, 0] + X[:, 1] > 0
    partly = np.where(np.arange(20_000) % 2, np.nan, y[:20_000])
    shaped, alone = (
        SOMClassifier((10, 10), supervision=s).fit(X[:20_000], y[:20_000]) for s in (1, 0)
    )
    assert shaped.score(X[20_000:], y[20_000:]) > 0.87 > 0.8 > alone.score(X[20_000:], y[20_000:])
    assert shaped.map_.n_features == 8
    fitted = SOMClassifier().fit(X[:20_000], partly)
    assert fitted.classes_.tolist() == [0, 1]
    assert fitted.score(X[20_000:], y[20_000:]) > 0.8


def test_partial_fit_standardizes_a_feature_that_the_first_batch_lacks():
    X = np.random.default_rng(0).normal(0, [1, 10], (1500, 2))
    X[:500, 1] = np.nan
    estimator = fastsom.SOM(shape=(5, 5), feature_weights="standardize")
    for batch in np.split(X, 3):
        estimator.partial_fit(batch)
    assert estimator.map_.feature_weights[1] == pytest.approx(1 / X[500:1000, 1].var())


def test_an_index_that_a_pipeline_invents_does_not_move_the_targets():
    iris = load_iris(as_frame=True).frame.sample(frac=1, random_state=0)
    X, y = iris.drop(columns="target"), iris["target"]
    pipeline = make_pipeline(StandardScaler(), SOMClassifier()).set_output(transform="pandas")
    assert pipeline.fit(X.to_numpy(), y).score(X.to_numpy(), y.to_numpy()) > 0.95
    score, permuted, _ = permutation_test_score(SOMClassifier(), X, y, n_permutations=3)
    assert score > 0.9 > 0.5 > permuted.max()
