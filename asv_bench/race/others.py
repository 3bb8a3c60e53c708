"""The races in online training and in trustworthiness."""

import contextlib
import io
from functools import cache, partial
from importlib.util import find_spec

import numpy as np

import fastsom
from asv_bench.benchmarks.workloads import clusters
from asv_bench.race.timing import best_times, print_table

ONLINE_SIZES = [(16, 32), (32, 10), (128, 40), (784, 30)]  # features, side
_STEPS = 20_000


def _numbasom(X, side):
    from numbasom import SOM

    with contextlib.redirect_stdout(io.StringIO()):
        SOM((side, side)).train(X, len(X))


@cache
def _chi_som_model(side, n_features):
    """Each model compiles its own kernels, so one is kept and trained again."""
    from chisom import Som

    return Som(side, side, n_features, map_distance="euclidean")


def _chi_som(X, side):
    with contextlib.redirect_stderr(io.StringIO()):
        _chi_som_model(side, X.shape[1]).train(X, 1, 0.5, batchsize=1000)


def _fastsom(X, side):
    fastsom.train_online(X, (side, side), epochs=1, init="sample")


def race_online():
    contenders = {"fastsom": _fastsom, "numbasom": _numbasom, "chisom": _chi_som}
    contenders = {name: job for name, job in contenders.items() if find_spec(name)}
    rows = []
    for d, side in ONLINE_SIZES:
        X = clusters(_STEPS, d)
        for job in contenders.values():
            job(X[:100], side)  # compiles
        best, _ = best_times({name: partial(job, X, side) for name, job in contenders.items()})
        ours = best.pop("fastsom")
        times = (f"{time / len(X) * 1e6:.1f}" for time in [ours, *best.values()])
        rows.append(
            (d, f"{side} x {side}", *times, f"{min(best.values(), default=np.nan) / ours:.1f}x")
        )
    print("Microseconds per online step.\n")
    print_table(("features", "map", *contenders, "speed-up"), rows)


def race_trustworthiness():
    from sklearn.manifold import trustworthiness

    rows = []
    for d in (16, 128, 784):
        X = clusters(10_000, d)
        som = fastsom.train(X, (20, 20))
        jobs = {
            "fastsom": partial(fastsom.quality.trustworthiness, som, X),
            "scikit-learn": partial(trustworthiness, X, som.project(X)),
        }
        ours, theirs = best_times(jobs)[0].values()
        rows.append((d, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x"))
    print("Seconds for the trustworthiness of 10,000 samples.\n")
    print_table(("features", *jobs, "speed-up"), rows)
