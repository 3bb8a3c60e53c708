import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom import Map, quality
from tests.cases import clusters


@pytest.mark.parametrize(("n", "d", "units"), [(150_000, 20, 12), (60_000, 5, 2500), (900, 700, 9)])
def test_statistics_are_those_of_each_voronoi_set(n, d, units):
    rng = np.random.default_rng(0)
    X, weights = clusters(n, d), rng.random(n) * (rng.random(n) < 0.9)
    som = Map(X[:units], units)
    X[n // 2 :][rng.random((n - n // 2, d)) < 0.1] = np.nan
    stats, winners = som.voronoi(X, weights), som.bmus(X)
    for unit in range(0, units, units // 9):
        members, w = np.ma.masked_invalid(X[winners == unit]), weights[winners == unit]
        centroid, counts = np.ma.average(members, axis=0, weights=w, returned=True)
        assert stats.hits[unit] == pytest.approx(w.sum())
        assert_allclose(stats.counts[unit], counts)
        assert_allclose(stats.centroids[unit], centroid, atol=1e-12)
        assert_allclose(stats.scatter[unit], w @ ((members - centroid) ** 2).filled(0), atol=1e-20)


def test_parts_add_up_to_the_whole_far_from_zero():
    X = clusters(999, 4) + 1e8
    som = Map(X[:12], (3, 4))
    X[700:720, 1] = np.nan
    parts = [pickle.loads(pickle.dumps(som.voronoi(part))) for part in np.split(X, [1, 500])]
    whole, added = som.voronoi(X), sum(parts)
    assert_array_equal(added.hits, whole.hits)
    assert_allclose(added.scatter, whole.scatter, rtol=1e-12)
    assert_allclose(*(fastsom.batch_step(som, s).codebook for s in (added, whole)), rtol=1e-15)
    assert parts[0].hits.sum() == 1


@pytest.mark.parametrize(
    "other", [Map([[0, 0], [1, 2]], 2), Map([[0, 0]], 1), Map(np.eye(2), 2, feature_weights=[1, 2])]
)
def test_statistics_of_another_map_are_refused(other):
    som, stats = Map(np.eye(2), 2), other.voronoi([[0, 1]])
    with pytest.raises(ValueError, match="different codebooks"):
        som.voronoi([[0, 1]]) + stats
    for use in (fastsom.decompose, fastsom.batch_step):
        with pytest.raises(ValueError, match="another map"):
            use(som, stats)


@pytest.mark.parametrize(
    ("n", "d", "shape", "order"),
    [(200_000, 24, (5, 5), "C"), (200_000, 24, (5, 5), "F"), (30_000, 70, (30, 30), "F")],
)
def test_results_are_the_same_to_the_bit_for_any_n_jobs(n, d, shape, order):
    X = np.asarray(clusters(n, d), np.float32, order)
    X[n // 3, 2] = np.nan
    weights = np.random.default_rng(0).random(n)

    def results(n_jobs):
        options = {"sample_weight": weights, "n_jobs": n_jobs}
        som = fastsom.train(X, shape, epochs=2, feature_weights="standardize", **options)
        d = fastsom.decompose(som, X, **options)
        found = som.codebook, d.per_unit_feature, *som.nearest(X, n_jobs=n_jobs)
        return [array.tobytes() for array in found], quality.summary(som, X, **options)

    assert results(1) == results(2) == results(7)
