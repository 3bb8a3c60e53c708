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
