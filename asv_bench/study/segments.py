"""Does `segment` find the groups, and how many?"""

import time

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.preprocessing import scale

import fastsom
from asv_bench.benchmarks.workloads import cells
from asv_bench.race.timing import print_table


def rare_found(truth, labels):
    """For each population under 1%, whether some segment matches it with an F1 above 0.8."""
    table = confusion_matrix(truth, labels)
    f1 = 2 * table / np.maximum(table.sum(axis=1, keepdims=True) + table.sum(axis=0), 1)
    sizes = table.sum(axis=1)
    return f1.max(axis=1)[(sizes > 0) & (sizes < 0.01 * len(truth))] > 0.8


def blobs(rng):
    count, d, n = (
        rng.integers(2, 13),
        rng.choice([2, 3, 5, 10, 20]),
        rng.choice([2000, 5000, 20_000]),
    )
    centers = []
    while len(centers) < count:
        center = rng.uniform(-1, 1, d) * {2: 20, 3: 12}.get(d, 8)
        if all(np.linalg.norm(center - other) > 7 for other in centers):
            centers.append(center)
    shares = np.geomspace(1, 0.02, count)
    labels = rng.choice(count, n, p=shares / shares.sum())
    return np.array(centers)[labels] + rng.normal(size=(n, d)) * rng.uniform(0.6, 1.2, count)[
        labels, None
    ], count


def scores(X, truth):
    start = time.perf_counter()
    untold = fastsom.segment(X)
    seconds = time.perf_counter() - start
    labels, told = untold.predict(X), fastsom.segment(X, len(set(truth))).predict(X)
    return (
        untold.n_segments,
        adjusted_rand_score(truth, labels),
        adjusted_rand_score(truth, told),
        seconds,
        labels,
    )


def main(is_calibration):
    rng, rows, first = np.random.default_rng(int(is_calibration)), [], 100 * is_calibration
    for seed in range(first, first + (3 if is_calibration else 8)):
        X, truth = cells(300_000, seed)
        count, untold, told, seconds, labels = scores(X, truth)
        rare = rare_found(truth, labels)
        rows.append(
            (
                f"cells, {rare.sum()} of {len(rare)} rare found",
                count,
                f"{untold:.3f}",
                f"{told:.3f}",
                "",
                f"{seconds:.2f}",
            )
        )
    for name in ("wine", "breast_cancer", "iris", "digits"):
        X, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
        suited = scale(X) if name in ("wine", "breast_cancer") else X
        theirs = KMeans(len(set(truth)), n_init=10, random_state=0).fit_predict(suited)
        count, untold, told, seconds, _ = scores(X, truth)
        rows.append(
            (
                name,
                count,
                f"{untold:.2f}",
                f"{told:.2f}",
                f"{adjusted_rand_score(truth, theirs):.2f}",
                f"{seconds:.2f}",
            )
        )
    print_table(["data", "segments", "ARI", "told", "k-means, told", "seconds"], rows)

    outcomes = [
        (fastsom.segment(X).n_segments, count, X.shape)
        for X, count in (blobs(rng) for _ in range(60))
    ]
    print(f"\nBlobs: the right number in {np.mean([a == b for a, b, _ in outcomes]):.0%}")
    clouds = {
        (kind, n, d): fastsom.segment(
            getattr(rng, kind)(size=(n, d)) * np.linspace(1, 2, d)
        ).n_segments
        for kind in ("normal", "random")
        for n in (100, 500, 3000, 50_000)
        for d in (1, 2, 5, 20, 100)
    }
    print(f"One cloud: one segment in {np.mean(np.array(list(clouds.values())) == 1):.0%}")
    if is_calibration:
        print(
            [each for each in outcomes if each[0] != each[1]],
            {k: v for k, v in clouds.items() if v > 1},
        )
