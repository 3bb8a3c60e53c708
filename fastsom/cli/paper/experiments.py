"""The paper's experiments. It gives no number of samples and no 2-D map size, so these are ours."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from fastsom.analysis import faults
from fastsom.analysis.selection import Sweep, radius_sweep
from fastsom.data import checks
from fastsom.decomposition import Decomposition, decompose
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats
from fastsom.training.batch import train

N_SAMPLES = 2000
EPOCHS = 25
RADII = (0, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 4, 6, 8, 10, 12)
CHAIN = (100,)
SHEET = (10, 10)
TALL_SHEET = (16, 10)
SWAPPED = 22, 76
TWIST_ROW = 11
_NAMES = "x", "y"


class Fault(NamedTuple):
    """Data, with the decompositions of a sound map and of the same map with an error."""

    X: Floats
    sound: Decomposition
    faulty: Decomposition


def uniform(n_features: int, seed: int = 0) -> Floats:
    """Draw from the unit cube."""
    return np.random.default_rng(seed).random((N_SAMPLES, n_features))


def two_rectangles(gap: float, seed: int = 0) -> Floats:
    """Draw from two rectangles of width 1, one above the other and `gap` apart."""
    X = uniform(2, seed) * [1, 1.2]
    X[X[:, 1] > 0.6, 1] += gap
    return X


def stiffness(
    shape: tuple[int, ...], n_features: int, repeats: int, radii: Sequence[float] = RADII
) -> Sweep:
    """Vary the final radius on uniform data, drawn afresh for each repeat (Figs. 1 and 2)."""
    seeds = range(checks.integer(repeats, "repeats", 1))
    runs = [
        astuple(radius_sweep(uniform(n_features, s), shape, radii, 1, epochs=EPOCHS)) for s in seeds
    ]
    finals, *results = zip(*runs, strict=True)
    return Sweep(finals[0], *map(np.hstack, results))


def stiff_chain() -> tuple[Floats, Decomposition]:
    """Train the chain with a final radius of 12 (Fig. 3)."""
    X = uniform(2)
    return X, decompose(train(X, CHAIN, 50, 12, feature_names=_NAMES), X)


def _with_fault(X: Floats, som: Map, faulty: Map) -> Fault:
    return Fault(X, decompose(som, X), decompose(faulty, X))


def swap() -> Fault:
    """Exchange two distant prototypes (Figs. 4 and 5)."""
    X = uniform(2) * [1, 1.1]  # a little taller than wide, so that the map starts upright
    som = train(X, SHEET, feature_names=_NAMES)
    return _with_fault(X, som, faults.swap(som, *SWAPPED))


def twist(gap: float = 0.5) -> Fault:
    """Mirror one end of a map of two rectangles (Figs. 6 and 7)."""
    X = two_rectangles(gap)
    som = train(X, TALL_SHEET, feature_names=_NAMES)
    return _with_fault(X, som, faults.twist(som, TWIST_ROW))
