"""pytest-benchmark timings of the kernels. Run them with ``pytest --benchmark-only``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from fastsom.data.intake import as_table
from fastsom.model.map import prototypes_of
from fastsom.search import dense
from tests.cases import clusters
from tests.search.cases import METHODS, forced


@pytest.fixture(scope="module")
def job():
    X = clusters(50_000, 32).astype(np.float32)
    som = fastsom.train(X, (24, 24), epochs=5)
    return som, as_table(X), som.bmus(X), som.voronoi(X)


@pytest.mark.parametrize("method", METHODS)
def test_search(benchmark, job, method):
    som, table, winners, _ = job
    planner = forced(som, 1, method, group_size=18, rank=16)
    found = benchmark(dense.nearest, planner, table, 1, measure=False)
    assert_array_equal(found.units[:, 0], winners)


def test_accumulation(benchmark, job):
    som, table, winners, stats = job
    summed = benchmark(dense.assigned, prototypes_of(som), table, winners, False, 1)
    assert_array_equal(summed.scatter, stats.scatter)


def test_smoothing(benchmark, job):
    som, _, _, stats = job
    flat = benchmark(fastsom.batch_step, som, stats, radius=1e9, n_jobs=1)
    assert_allclose(np.ptp(flat.codebook, axis=0), 0, atol=1e-12)


def test_terms(benchmark, job):
    som, table, _, stats = job
    d = benchmark(fastsom.decompose, som, stats, n_jobs=1)
    assert d.total == fastsom.decompose(som, table.values).total
