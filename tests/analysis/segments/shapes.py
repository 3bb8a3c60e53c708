"""Made-up groups of awkward shapes. Each function returns rows and labels, with -1 for noise."""

import numpy as np


def labelled(*groups, noise=()):
    labels = [np.full(len(group), number) for number, group in enumerate(groups)]
    return np.vstack([*groups, *noise]), np.concatenate([*labels, np.full(len(noise), -1)])


def spirals(rng):
    turns = np.sqrt(np.linspace(1, 45, 105))
    arms = [turns * np.exp(1j * (turns + 2 * np.pi * arm / 3)) for arm in range(3)]
    return labelled(*(np.c_[z.real, z.imag] + rng.normal(0, 0.02, (105, 2)) for z in arms))


def bars_in_noise(rng, n=1500):
    bars = [rng.random((n, 2)) * [12, 1] + [0, 1.7 * bar] for bar in range(4)]
    return labelled(*bars, noise=rng.random((n // 2, 2)) * [14, 8] - 1)


def core_and_shell(rng):
    directions = rng.normal(size=(400, 3))
    shell = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return labelled(rng.normal(0, 4, (400, 3)), shell * rng.normal(50, 1, (400, 1)))


def two_bars_and_a_sun(rng):
    flat = rng.random((200, 2)) * [4, 0.9]
    upright = rng.normal([1, 3.5], [0.15, 0.8], (100, 2))
    return labelled(flat, upright, rng.normal([3, 2.5], 0.35, (100, 2)))


def blobs(rng, count, size, width, apart):
    centers = rng.normal(0, apart, (count, width))
    return labelled(*(rng.normal(center, 1, (size, width)) for center in centers))


def unequal_blobs(rng, count, size, width, apart):
    centers = rng.normal(0, apart, (count, width))
    sizes = np.maximum(size // 2 ** np.arange(count), 15)
    both = zip(centers, sizes, strict=True)
    return labelled(*(rng.normal(at, rng.uniform(0.3, 1.5), (n, width)) for at, n in both))


def rounded_blobs(rng, count, size, width, apart):
    X, labels = blobs(rng, count, size, width, apart)
    return (X / 2).round(), labels


def blobs_and_a_speck(rng, count, size, width, apart):
    X, labels = blobs(rng, count, size, width, apart)
    X[: size // 3] = X[0] + 0.05 * rng.normal(size=(size // 3, width))
    return X, labels


def slanted_cloud_with_gaps(rng, size, width):
    X = rng.normal(size=(size, width)) @ rng.normal(size=(width, width))
    return labelled(np.where(rng.random(X.shape) < 0.2, np.nan, X))


def counts(rng, size, width, mean):
    return labelled(rng.poisson(mean, (size, width)))
