"""The race in search and in ten batch epochs, from the same data, start and radii."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

import fastsom
from asv_bench.race.peers import BASELINES
from asv_bench.race.timing import best_times, print_table

EPOCHS = 10
_CHECKED_ROWS = 2000


class Result(NamedTuple):
    search: float
    train: float
    quantization_error: float
    wrong: float
    is_scaled: bool


def race(X, shape, peers):
    start = fastsom.train(X, shape, epochs=0).codebook
    radii = np.geomspace(max(shape) / 4, 1, EPOCHS)
    codebook = fastsom.train(X, shape, radius=radii, init=start).codebook
    order = np.random.default_rng(0).permutation(len(X))
    parts = {}
    for name, peer in peers.items():
        count = math.ceil(min(max(peer.max_work / codebook.size, 200), len(X)))
        parts[name] = X if count == len(X) else X[order[:count]]

    def times(job, *arguments):
        jobs = {name: partial(getattr(peers[name], job), parts[name], *arguments) for name in peers}
        best, results = best_times(jobs)
        return {name: best[name] * len(X) / len(parts[name]) for name in peers}, results

    searching, _ = times("search", codebook, shape)
    training, codebooks = times("train", start, shape, radii)
    checked = X[order[:_CHECKED_ROWS]]
    exact = [((row - codebook) ** 2).sum(axis=1).argmin() for row in checked]
    return {
        name: Result(
            searching[name],
            training[name],
            fastsom.quality.quantization_error(fastsom.Map(codebooks[name], shape), X),
            np.mean(peer.search(checked, codebook, shape) != exact),
            len(parts[name]) < len(X),
        )
        for name, peer in peers.items()
    }


def print_race(results):
    ours = results["fastsom"]
    header = "", "search, ms", "ratio", f"{EPOCHS} epochs, ms", "ratio", "QE", "wrong winners"
    rows = [
        (
            name + " (scaled from fewer rows)" * result.is_scaled,
            f"{result.search * 1e3:.1f}",
            f"{result.search / ours.search:.1f}",
            f"{result.train * 1e3:.0f}",
            f"{result.train / ours.train:.1f}",
            f"{result.quantization_error:.4g}",
            f"{result.wrong:.2%}",
        )
        for name, result in results.items()
    ]
    print_table(header, rows)


def speedup(results, job, names):
    """How many times faster fastsom is than the fastest of these peers."""
    times = [getattr(results[name], job) for name in names if name in results]
    return min(times, default=math.nan) / getattr(results["fastsom"], job)


def print_summary(races):
    others = [name for name in next(iter(races.values())) if name not in ("fastsom", *BASELINES)]
    header = "workload", "search, ms", "baseline", f"{EPOCHS} epochs, ms", "baseline", *others
    rows = [
        (
            workload,
            f"{results['fastsom'].search * 1e3:.1f}",
            f"{speedup(results, 'search', BASELINES):.1f}x",
            f"{results['fastsom'].train * 1e3:.0f}",
            f"{speedup(results, 'train', BASELINES):.1f}x",
            *(f"{speedup(results, 'train', [name]):.1f}x" for name in others),
        )
        for workload, results in races.items()
    ]
    print_table(header, rows)


def draw_chart(races, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, _), marker in zip(next(iter(races.values())).items(), "osD^vPX", strict=False):
        ratios = [speedup(results, "train", [name]) for results in races.values()]
        axes.plot(ratios, list(races), marker, label=name, color="k" if name == "fastsom" else None)
    axes.set(xscale="log", xlabel=f"time for {EPOCHS} batch epochs, as a multiple of fastsom's")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)
