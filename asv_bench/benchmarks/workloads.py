"""The data sets on which fastsom is timed. Synthetic ones are seeded."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

# Where Debian's and Ubuntu's package dataset-fashion-mnist puts it.
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def clusters(n, d, seed=0):
    """30 Gaussians, each in a 10-dimensional subspace of its own, plus noise."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(30, size=n)
    X = 0.1 * rng.standard_normal((n, d), dtype=np.float32)
    for label in range(30):
        members = labels == label
        subspace = rng.normal(size=(10, d)) / np.sqrt(10)
        X[members] += 3 * rng.normal(size=d) + rng.normal(size=(members.sum(), 10)) @ subspace
    return X


def noise(n, d, seed=0):
    return np.random.default_rng(seed).standard_normal((n, d), dtype=np.float32)


def photo():
    from sklearn.datasets import load_sample_image

    return load_sample_image("china.jpg")


def patches(n):
    windows = np.lib.stride_tricks.sliding_window_view(photo(), (4, 4, 3)).reshape(-1, 48)
    return np.random.default_rng(0).permutation(windows)[:n]


def fashion():
    pixels = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784)


def digits():
    from sklearn.datasets import load_digits

    return load_digits().data


class Workload(NamedTuple):
    make: Callable[[], np.ndarray]
    shape: tuple[int, int]

    def data(self):
        return np.ascontiguousarray(self.make(), dtype=np.float32)


WORKLOADS = {
    "pixels": Workload(lambda: photo().reshape(-1, 3), (32, 32)),
    "clusters-16": Workload(lambda: clusters(200_000, 16), (32, 32)),
    "cytometry": Workload(lambda: clusters(500_000, 32), (10, 10)),
    "patches": Workload(lambda: patches(200_000), (64, 64)),
    "clusters-128": Workload(lambda: clusters(100_000, 128), (40, 40)),
    "fashion": Workload(fashion, (32, 32)),
    "noise": Workload(lambda: noise(100_000, 64), (32, 32)),
    "small": Workload(digits, (15, 15)),
}


def cells(n, seed=0, d=30, n_populations=15):
    """Simulated cytometry: related populations from 30% down to 0.1%, and each cell's own."""
    rng = np.random.default_rng(seed)
    levels = [rng.choice([0.3, 3.0], d, p=[0.7, 0.3])]
    while len(levels) < n_populations:  # each differs from an earlier one in a few markers
        child = levels[rng.integers(len(levels))].copy()
        changed = rng.choice(d, rng.integers(2, 5), replace=False)
        child[changed] = np.where(child[changed] > 1.5, 0.3, rng.uniform(2.2, 3.8, len(changed)))
        levels.append(child)
    shares = rng.permutation(np.geomspace(0.3, 0.001, n_populations))
    labels = rng.choice(n_populations, n, p=shares / shares.sum())
    means = np.array(levels, np.float32)[labels]
    spread = (0.3 + 0.06 * means) * rng.standard_normal((n, d), np.float32)
    return means * (1 + 0.06 * rng.standard_normal((n, 1), np.float32)) + spread, labels
