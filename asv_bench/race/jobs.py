"""`segment` and `tune`, against the tools that people use for the same jobs."""

import itertools
import time
import warnings
from importlib.util import find_spec

import numpy as np
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import fastsom
from asv_bench.benchmarks.workloads import cells
from asv_bench.race.timing import print_table
from asv_bench.study.segments import rare_found

_HDBSCAN_ROWS = 20_000


def _timed(job, X):
    start = time.perf_counter()
    return job(X), time.perf_counter() - start


def _flowsom(X):
    from flowsom.models import FlowSOMEstimator

    return FlowSOMEstimator(n_clusters=15, seed=0).fit_predict(X)


def race_segment():
    warnings.simplefilter("ignore", FutureWarning)
    (X, truth), rows = cells(300_000), []
    jobs = {
        "fastsom, not told": (lambda X: fastsom.segment(X).predict(X), len(X)),
        "k-means, told": (cluster.KMeans(15, random_state=0).fit_predict, len(X)),
        f"HDBSCAN, on {_HDBSCAN_ROWS:,} rows": (cluster.HDBSCAN().fit_predict, _HDBSCAN_ROWS),
    }
    if find_spec("flowsom"):
        jobs["FlowSOM, told"] = _flowsom, len(X)
    for name, (job, count) in jobs.items():
        job(X[:12_000][: count // 10])  # compiles
        labels, seconds = _timed(job, X[:count])
        rare = rare_found(truth[:count], labels)
        score = adjusted_rand_score(truth[:count], labels)
        rows.append((name, f"{seconds:.2f}", f"{score:.3f}", f"{rare.sum()} of {len(rare)}"))
    print_table(["", "seconds", "ARI", "rare populations"], rows)


def _minisom_search(X):
    """Return the lowest map error of twenty maps of the usual size, ten passes each."""
    from minisom import MiniSom

    side, errors = round((5 * len(X) ** 0.5) ** 0.5), []
    for sigma, rate in itertools.product([1, 1.5, 2, 3, 4], [0.1, 0.3, 0.5, 1]):
        som = MiniSom(side, side, X.shape[1], sigma, rate, random_seed=0)
        som.pca_weights_init(X)
        som.train(X, 10 * len(X), random_order=True)
        errors.append(fastsom.quality.map_error(fastsom.Map(som.get_weights(), (side, side)), X))
    return min(errors)


def race_tune():
    rows = []
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X = getattr(datasets, f"load_{name}")().data
        X = scale(X) if name in ("wine", "breast_cancer") else X
        fastsom.tune(X, columns=None)  # compiles
        tuning, seconds = _timed(lambda X: fastsom.tune(X, columns=None), X)
        theirs, their_seconds = _timed(_minisom_search, X)
        errors = [fastsom.quality.map_error(som, X) for som in (tuning.best, fastsom.train(X))]
        rows.append(
            (name, *np.round([*errors, theirs], 3), f"{seconds:.2f}", f"{their_seconds:.1f}")
        )
    print_table(["data", "tune", "default", "MiniSom's best", "seconds", "MiniSom's"], rows)
