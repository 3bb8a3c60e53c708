"""Other operations and inputs, as multiples of our own search."""

import numpy as np

import fastsom
from asv_bench.benchmarks.workloads import WORKLOADS
from asv_bench.race.timing import best_times, print_table


def _ratios(X, shape):
    codebook = fastsom.train(X, shape, epochs=10).codebook
    wide, gappy = X.astype(np.float64), X.copy()
    gappy[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan

    def som():
        return fastsom.Map(codebook, shape)

    jobs = {
        "search": lambda: som().bmus(X),
        "one thread": lambda: som().bmus(X, n_jobs=1),
        "nearest two": lambda: som().nearest(X),
        "decompose": lambda: fastsom.decompose(som(), X),
        "summary": lambda: fastsom.quality.summary(som(), X),
        "manhattan": lambda: fastsom.Map(codebook, shape, metric="manhattan").bmus(X),
        "float64": lambda: som().bmus(wide),
        "10% NaN": lambda: som().bmus(gappy),
    }
    best, _ = best_times(jobs)
    search = best.pop("search")
    return {name: f"{time / search:.2f}" for name, time in best.items()}


def race_variants():
    names = "pixels", "cytometry", "clusters-128", "noise"
    ratios = {name: _ratios(WORKLOADS[name].data(), WORKLOADS[name].shape) for name in names}
    print_table(["workload", *ratios[names[0]]], [(k, *v.values()) for k, v in ratios.items()])
