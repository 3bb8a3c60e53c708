import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import datasets
from sklearn.decomposition import PCA

import fastsom

RNG = np.random.default_rng(0)
DIGITS = datasets.load_digits().data


def columns_of(X, **options):
    return fastsom.train(X, (2,), 0, columns="auto", **options).columns


def shares(X):
    variances = X.var(axis=0) * columns_of(X).weights
    return variances / variances.sum()


@pytest.mark.parametrize("n_columns", [3, 8])
@pytest.mark.parametrize("draw", [RNG.normal, RNG.uniform])
def test_a_columns_share_changes_by_degrees_with_its_scale(draw, n_columns):
    X = draw(size=(500, n_columns))
    factors = np.geomspace(1, 30, 120)
    own = np.array([shares(X * np.where(np.arange(n_columns), 1, f))[0] for f in factors])
    assert np.abs(np.diff(own)).max() < 0.06
    assert own[-1] == pytest.approx(1 / n_columns, abs=0.01)


def test_each_part_of_a_mixture_has_a_voice():
    sds = [1.7, 0.5, 0.37, 4, 2.4, 0.13, 0.22, 0.14]
    X = RNG.normal([13, 1.3, 2.3, 73, 10, 0.3, 0.6, 0.2], sds, (500, 8))
    assert_allclose(shares(X), 1 / 8, atol=0.01)


def test_one_narrow_column_among_few_has_a_voice():
    assert_allclose(shares(RNG.random((500, 8)) * np.where(range(8), 100, 1)), 1 / 8)


def test_dead_dimensions_do_not_make_an_embedding_unlike():
    X = RNG.normal(0.3, 1, (500, 100)) * np.where(
        np.arange(100) < 3, 1e-7, RNG.uniform(1, 1.5, 100)
    )
    assert set(columns_of(X).weights) == {1}


def test_a_few_wild_values_make_columns_neither_alike_nor_unlike():
    pixels = DIGITS.copy()
    pixels[:5, 20] = -9999
    assert set(columns_of(pixels).weights) == {1}


def test_some_rows_of_principal_components_keep_their_scales_in_any_order():
    components = PCA(50, random_state=0).fit_transform(DIGITS)[::2]
    assert set(columns_of(RNG.permutation(components, axis=1)).weights) == {1}


@pytest.mark.parametrize(
    "X",
    [
        RNG.normal(size=(500, 12)) * np.geomspace(1, 1000, 12),
        (RNG.normal(size=(500, 8)) + 2 * RNG.normal(size=(500, 1))) * np.geomspace(1, 20, 8),
        RNG.normal(3, 1, (500, 8)) * np.geomspace(1, 20, 8),
        RNG.normal(size=(500, 4)) * np.geomspace(1, 12, 4),
    ],
    ids=["too far apart", "correlated", "not centered", "too few"],
)
def test_columns_that_only_resemble_components_are_scaled(X):
    assert_allclose(shares(X), 1 / X.shape[1], atol=0.01)


def test_a_rare_event_does_not_lie_absurdly_far_out():
    X = np.column_stack([np.arange(5000) == 7, RNG.normal(0, 100, 5000)])
    assert columns_of(X).weights[0] == pytest.approx(100)


def test_the_order_of_rows_and_columns_changes_no_bit():
    X = datasets.load_breast_cancer().data
    weights = columns_of(RNG.permutation(X)[:, ::-1]).weights[::-1]
    assert weights.tolist() == columns_of(X).weights.tolist()


@pytest.mark.parametrize("feature_weights", [None, "standardize"])
@pytest.mark.parametrize("n_rows", [500, 30_000])
def test_sparse_data_get_the_scales_of_dense_ones(n_rows, feature_weights):
    X = RNG.lognormal(0, 2, (n_rows, 6)) * (RNG.random((n_rows, 6)) < 0.3) * np.geomspace(1, 1e4, 6)
    X[:, 0] = RNG.normal(50, 1, n_rows) * (np.arange(n_rows) > 2)  # its zeros are wild
    X[:, 1] = np.arange(n_rows) == 2  # which a sample may miss
    options = {"columns": "auto", "feature_weights": feature_weights, "epochs": 3}
    dense, thin = (fastsom.train(each, (3, 3), **options) for each in (X, sparse.csr_array(X)))
    assert dict(thin.columns) == dict(dense.columns)
    assert_allclose(thin.codebook, dense.codebook, atol=1e-9)
