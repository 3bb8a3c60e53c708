"""Maps and data of which it is known what is wrong with them, if anything."""

from dataclasses import replace

import numpy as np
from sklearn import datasets

import fastsom
from fastsom import Grid, faults, train


def _clusters(rng, n, d, count=5, spread=4):
    return spread * rng.normal(size=(count, d))[rng.integers(count, size=n)] + rng.normal(
        size=(n, d)
    )


def _curve(rng, n, d):
    along = rng.uniform(0, 3, (n, 1))
    return np.sin(along * rng.uniform(0.3, 1.5, d)) + 0.03 * rng.normal(size=(n, d))


def _real(load):
    return lambda rng, n, d: rng.permutation(rng.permutation(load().data)[:n], axis=1)[:, :d]


DATA = {
    "uniform": lambda rng, n, d: rng.random((n, d)) * rng.uniform(1, 2, d),
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "clusters": _clusters,
    "islands": lambda rng, n, d: _clusters(rng, n, d, count=30, spread=15),
    "curve": _curve,
    "skewed": lambda rng, n, d: rng.lognormal(0, rng.uniform(0.3, 2, d), (n, d)),
    "tailed": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "counts": lambda rng, n, d: rng.poisson(rng.lognormal(0, 1.5, d), (n, d)).astype(float),
    "answers": lambda rng, n, d: rng.integers(0, rng.integers(2, 7, d), (n, d)).astype(float),
    "unscaled": lambda rng, n, d: _clusters(rng, n, d) * 10 ** rng.uniform(0, 3, d),
    "wine": _real(datasets.load_wine),
    "cancer": _real(datasets.load_breast_cancer),
    "diabetes": _real(datasets.load_diabetes),
}
#: The grid and the final radius.
MAPS = {
    "default": (None, None),
    "rough": (Grid((8, 8), "hex"), 0.3),
    "small": ((4, 4), None),
    "large": ((16, 12), None),
    "chain": (20, None),
    "torus": (Grid((8, 8), topology="torus"), None),
}


def _standardized(X):
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


def _trained(X, kind, **options):
    grid, radius = MAPS[kind]
    return train(X, grid, radius=radius, **{"feature_weights": "standardize"} | options)


def _changed(X, rng, count, change):
    """Change one column in some rows."""
    X, column = X.copy(), rng.integers(X.shape[1])
    X[rng.permutation(len(X))[:count], column] = change(X[:, column])
    return X


def _swapped(X, kind, rng):
    som = _trained(X, kind)
    return faults.swap(som, *rng.choice(som.grid.n_units, 2, replace=False).tolist()), X


def _stray(X, kind, rng):
    som = _trained(X, kind)
    codebook = som.codebook.copy()
    codebook[rng.integers(len(codebook))] += 3 * X.std(axis=0)
    return replace(som, codebook=codebook), X


def _twisted(X, kind, rng):
    som = _trained(X, kind)
    return faults.twist(som, som.grid.shape[0] // 2), X


def _bow_tie(X, kind, rng):
    som = _twisted(X, kind, rng)[0]
    return train(X, init=som, radius=[som.radius] * 3), X


def _shuffled(X, kind, rng):
    som = _trained(X, kind)
    return replace(som, codebook=rng.permutation(som.codebook)), X


def _stiff(X, kind, rng):
    som = _trained(X, kind)
    return train(X, init=som, radius=som.grid.longest_side * rng.choice([0.5, 1, 100])), X


def _on_own_rows(X, kind, **options):
    return _trained(X, kind, **options), X


def _coded(X, kind, rng):
    code, count = rng.choice([-9999, 99999, -1e6]), rng.choice([1, 6, len(X) // 10])
    return _on_own_rows(
        _changed(_standardized(X) + 20, rng, max(count, 6 * (code == -1e6)), lambda _: code), kind
    )


def _with_outlier(X, kind, rng):
    far = rng.choice([15, 40]) + rng.random()
    return _on_own_rows(
        _changed(_standardized(X), rng, 1, lambda _: far), kind, feature_weights=None
    )


def _drowned(X, kind, rng):
    factors = np.where(np.arange(X.shape[1]) < max(X.shape[1] // 5, 1), 300, 1)
    return _on_own_rows(_standardized(X) * factors, kind, feature_weights=None)


def _crowded(X, kind, rng):
    places = 40 * rng.normal(size=(12, X.shape[1]))
    X = _standardized(X) + places[rng.integers(12, size=len(X))]
    return train(X, (2, 3), radius=0.1), X


def _with_shifted_column(X, kind, rng):
    return _trained(X, kind), X + 4 * X.std(axis=0) * (np.arange(X.shape[1]) == 0)


#: What each situation is, and the finding that it calls for.
SITUATIONS = {
    "sound": (lambda X, kind, rng: _on_own_rows(X, kind), None),
    "unscaled": (lambda X, kind, rng: _on_own_rows(X, kind, feature_weights=None), None),
    "held out": (lambda X, kind, rng: (_trained(X[::2], kind), X[1::2]), None),
    "few rows": (lambda X, kind, rng: (_trained(X, kind), X[: rng.choice([3, 10, 30])]), None),
    "swap": (_swapped, "misplaced"),
    "stray": (_stray, "misplaced"),
    "twist": (_twisted, "twist"),
    "bow tie": (_bow_tie, "twist"),
    "shuffled": (_shuffled, "disordered"),
    "stiff": (_stiff, "collapsed"),
    "times 16": (lambda X, kind, rng: (_trained(X, kind), X * 16), "mismatch"),
    "over 16": (lambda X, kind, rng: (_trained(X, kind), X / 16), "mismatch"),
    "shifted": (_with_shifted_column, "mismatch"),
    "code": (_coded, "no_data_value"),
    "outlier": (_with_outlier, "outlier"),
    "drowned": (_drowned, "dominant_feature"),
    "crowded": (_crowded, "mixed"),
}


def made_up(data, n_rows, n_features, kind, situation, seed):
    """Return a map and its data."""
    rng = np.random.default_rng(seed)
    return SITUATIONS[situation][0](DATA[data](rng, n_rows, n_features), kind, rng)


def kinds_found(som, X):
    return {finding.kind for finding in fastsom.diagnose(som, X)}
