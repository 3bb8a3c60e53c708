"""Train a map, check that it raises no alarm, and plant a swap and a twist in it."""

from collections import defaultdict

import numpy as np
from sklearn import datasets

import fastsom
from asv_bench.benchmarks.workloads import clusters, photo
from asv_bench.race.timing import print_table
from fastsom import Grid, faults

SHAPES = [(10, 10), (12, 16), (20, 10), (15, 24), (24, 25), (40, 25)]
COLUMNS = "clean", "swap named", "twist placed", "twist's feature", "swap mended", "twist mended"


def two_rectangles(rng, n, gap):
    X = rng.random((n, 2)) * [1, 1.2]
    X[X[:, 1] > 0.6, 1] += gap
    return X


def blobs(rng, n, count, d):
    return datasets.make_blobs(n, d, centers=count, random_state=int(rng.integers(2**31)))[0]


def real(load):
    X = load().data
    return X / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


TUNING = {
    "uniform, 2-D": lambda rng, n: rng.random((n, 2)) * [1, 1.4],
    "uniform, 5-D": lambda rng, n: rng.random((n, 5)),
    "two rectangles": lambda rng, n: two_rectangles(rng, n, 0.5),
    "5 clusters, 8-D": lambda rng, n: blobs(rng, n, 5, 8),
    "6 clusters, 2-D": lambda rng, n: blobs(rng, n, 6, 2),
    "wine": lambda rng, n: real(datasets.load_wine),
    "wine, unscaled": lambda rng, n: datasets.load_wine().data,
    "one wide feature": lambda rng, n: rng.normal(size=(n, 4)) * [1, 1, 10 ** rng.uniform(1, 3), 1],
    "iris": lambda rng, n: datasets.load_iris().data,
}
HELD_OUT = {
    "uniform, 2-D": lambda rng, n: rng.random((n, 2)) * [2, 1],
    "uniform, 3-D": lambda rng, n: rng.random((n, 3)),
    "two rectangles": lambda rng, n: two_rectangles(rng, n, 0.25),
    "10 clusters, 4-D": lambda rng, n: blobs(rng, n, 10, 4),
    "30 clusters, 16-D": lambda rng, n: clusters(n, 16, seed=int(rng.integers(2**31))),
    "digits": lambda rng, n: datasets.load_digits().data,
    "breast cancer": lambda rng, n: real(datasets.load_breast_cancer),
    "photo's pixels": lambda rng, n: rng.choice(photo().reshape(-1, 3), n),
}


def of_kind(som, X, *kinds):
    return [finding for finding in fastsom.diagnose(som, X) if finding.kind in kinds]


def is_mended(faulty, som, X):
    return (
        fastsom.decompose(fastsom.repair(faulty, X), X).total
        < 1.03 * fastsom.decompose(som, X).total
    )


def run_case(rng, X, grid):
    """Return whether each of `COLUMNS` came out right, or None where it does not apply."""
    som = fastsom.train(X, grid)
    far_pairs = np.argwhere(np.triu(grid.distances() >= 5))
    pair = tuple(rng.choice(far_pairs))
    swapped = faults.swap(som, *pair)
    named = {unit for finding in of_kind(swapped, X, "misplaced") for unit in finding.units}

    axis = int(rng.integers(2))
    start = int(rng.integers(2, grid.shape[axis] - 1))
    twisted = faults.twist(som, start, axis)
    seams = of_kind(twisted, X, "twist")
    lines = np.unravel_index(seams[0].units, grid.shape)[axis] if seams else np.inf
    is_placed = np.abs(lines - (start - 0.5)).max() <= 2  # its two lines, each within 1.5
    rise = fastsom.decompose(twisted, X).per_feature - fastsom.decompose(som, X).per_feature
    return (
        not of_kind(som, X, "misplaced", "twist"),
        named == set(pair),
        is_placed,
        is_placed and seams[0].features[0] == rise.argmax() if X.shape[1] == 2 else None,
        is_mended(swapped, som, X),
        is_mended(twisted, som, X),
    )


def run_study(data_sets, seed, repeats):
    rng, results = np.random.default_rng(seed), defaultdict(list)
    for name, make in data_sets.items():
        for shape in SHAPES * repeats:
            for lattice in ("rect", "hex"):
                X = make(rng, 5000) * 10.0 ** rng.uniform(-3, 4)
                results[name].append(run_case(rng, X, Grid(shape, lattice)))
    results["all"] = [case for cases in results.values() for case in cases]
    return {name: np.ma.masked_invalid(np.array(cases, float)) for name, cases in results.items()}


def tangles(count):
    """Of random starts with a small radius that end tangled: how many are noticed, and mended."""
    outcomes = []
    for seed in range(count):
        X = np.random.default_rng(seed).random((3000, 2)) * [1, 1 + seed % 3 / 2]
        grid = Grid(SHAPES[seed % 4], ("rect", "hex")[seed // 4 % 2])
        sound = fastsom.train(X, grid)
        som = fastsom.train(X, grid, 30, init="sample", start_radius=1.5, seed=seed)
        if fastsom.decompose(som, X).total > 1.1 * fastsom.decompose(sound, X).total:
            outcomes.append((bool(of_kind(som, X, "twist", "fold")), is_mended(som, sound, X)))
    return np.array(outcomes)


def relative_terms():
    rows = []
    for n, side, radius in [
        (10**4, 12, 1),
        (10**5, 12, 1),
        (10**5, 6, 1),
        (10**5, 24, 1),
        (10**5, 12, 0.5),
        (10**5, 12, 2),
    ]:
        row = [f"{n:,}", f"{side} x {side}", radius]
        for d in (2, 5):
            X = np.random.default_rng(0).random((n, d)) * np.linspace(1, 1.2, d)
            relative = fastsom.decompose(fastsom.train(X, (side, side), radius=radius), X).relative
            row.append(" / ".join(f"{value:.4f}" for value in relative))
        rows.append(row)
    print_table(["samples", "map", "radius", "2-D: qx / nb / nv", "5-D: qx / nb / nv"], rows)


def main(is_calibration):
    results = run_study(*((TUNING, 1) if is_calibration else (HELD_OUT, 2)), repeats=4)
    rows = [
        (name, len(cases), *("" if r is np.ma.masked else f"{r:.1%}" for r in cases.mean(axis=0)))
        for name, cases in results.items()
    ]
    print_table(["data", "maps", *COLUMNS], rows)
    outcomes = tangles(96)
    noticed, mended = outcomes.mean(axis=0)
    print(f"\n{len(outcomes)} tangled maps: {noticed:.0%} noticed, {mended:.0%} mended\n")
    relative_terms()
