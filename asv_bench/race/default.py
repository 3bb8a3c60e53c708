"""Default training, against twenty hand-written epochs and against SuperKMeans."""

from functools import partial
from importlib.util import find_spec

import numpy as np

import fastsom
from asv_bench.benchmarks.workloads import FASHION, WORKLOADS, clusters
from asv_bench.race import baselines
from asv_bench.race.timing import best_times, print_table
from fastsom.training.epochs import rows_needed

EPOCHS = 20


def _sampled_by_hand(search, X, start, shape, radii):
    """The baseline, on as many rows per epoch as we use."""
    rng, codebook = np.random.default_rng(0), start
    for radius, count in zip(radii[:-1], rows_needed(len(start), radii), strict=False):
        rows = X.take(rng.integers(len(X), size=min(count, len(X))), axis=0)
        codebook = baselines.train(search, rows, codebook, shape, [radius])
    return baselines.train(search, X, codebook, shape, radii[-1:])


def _superkmeans(X, count):
    from superkmeans import SuperKMeans

    return SuperKMeans(count, X.shape[1], hierarchical=True).train(X)


def _row(name, X, shape):
    start, radii = (
        fastsom.train(X, shape, epochs=0).codebook,
        np.geomspace(max(shape) / 4, 1, EPOCHS),
    )
    searches = [baselines.numpy_search, *[baselines.faiss_search] * bool(find_spec("faiss"))]
    once, _ = best_times({search: partial(search, X, start) for search in searches})
    search = min(once, key=once.get)
    jobs = {
        "ours": lambda: fastsom.train(X, shape),
        "full": lambda: fastsom.train(X, shape, EPOCHS),
        "by hand": lambda: baselines.train(search, X, start, shape, radii),
        "sampled": lambda: _sampled_by_hand(search, X, start, shape, radii),
        "radius 0": lambda: fastsom.train(X, shape, radius=0),
    }
    if find_spec("superkmeans"):
        jobs["SuperKMeans"] = lambda: _superkmeans(X, len(start))
    best, found = best_times(jobs)
    ours, full = (fastsom.quality.summary(found[job], X) for job in ("ours", "full"))
    row = [
        name,
        f"{best['ours'] * 1e3:.0f}",
        *(f"{best[job] / best['ours']:.1f}x" for job in ("by hand", "sampled", "full")),
        f"{ours.quantization_error / full.quantization_error - 1:+.1%}",
        f"{ours.topographic_error - full.topographic_error:+.3f}",
    ]
    if "SuperKMeans" in found:
        maps = found["radius 0"], fastsom.Map(found["SuperKMeans"], len(found["SuperKMeans"]))
        own, theirs = (som.voronoi(X).squared_error for som in maps)
        row += [f"{best['SuperKMeans'] / best['radius 0']:.2f}x", f"{own / theirs - 1:+.1%}"]
    return row


def race_default():
    names = [
        name for name in WORKLOADS if name != "small" and (name != "fashion" or FASHION.exists())
    ]
    rows = [_row(name, WORKLOADS[name].data(), WORKLOADS[name].shape) for name in names]
    header = "workload", "ms", "baseline", "baseline, sampled", "our full epochs", "QE", "TE"
    print_table([*header, "radius 0: SuperKMeans", "squared error"][: len(rows[0])], rows)
    X = clusters(4_000_000, 16)
    codebook = fastsom.train(X, (32, 32)).codebook
    best, _ = best_times(
        {
            "train": lambda: fastsom.train(X, (32, 32)),
            "search": lambda: fastsom.Map(codebook, (32, 32)).bmus(X),
        }
    )
    print(
        f"\n4,000,000 x 16: {best['train']:.2f} s, or {best['train'] / best['search']:.1f} searches"
    )
