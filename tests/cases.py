"""Maps and data that several test files share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastsom import Grid, Map
from fastsom.geometry.neighborhoods import NEIGHBORHOODS

#: Made-up tables, as people save them.
TABLES = Path(__file__).parent / "files" / "tables"
_OUR_SPELLING = {"hexa": "hex", "toroid": "torus", "cutgauss": "cut_gaussian"}


class Reference:
    """One file of `tests/reference`, with its map."""

    def __init__(self, path):
        with np.load(path) as arrays:
            self.values = dict(arrays)
        names = (str(self[key]) for key in ("lattice", "topology", "kernel"))
        lattice, topology, kernel = (_OUR_SPELLING.get(name, name) for name in names)
        grid = Grid(self["codebook"].shape[:2], lattice, topology)
        settings = self["radius"], kernel, "euclidean", self["feature_weights"]
        self.X = self["data"]
        self.som = Map(self["codebook"], grid, *settings)
        self.start = Map(self["batch_init"], grid, *settings)

    @classmethod
    def having(cls, key):
        cases = map(cls, sorted((Path(__file__).parent / "reference").glob("*.npz")))
        return [case for case in cases if key in case.values]

    def __getitem__(self, key):
        return self.values[key]

    def flat(self, key):
        return self[key].reshape(self.som.grid.n_units, *self[key].shape[2:])


def two_component_graph():
    adjacency = np.zeros((9, 9))
    for i, j in [(0, 1), (1, 2), (2, 3), (3, 0), (1, 4), (5, 6), (6, 7)]:
        adjacency[i, j] = 1
    return Grid.from_graph(adjacency)


GRIDS = [
    *(
        Grid(shape, lattice, topology)
        for topology in ("sheet", "cylinder", "torus")
        for shape, lattice in [
            ((7,), "rect"),
            ((1, 1), "rect"),
            ((2, 2), "rect"),
            ((5, 1), "rect"),
            ((4, 7), "rect"),
            ((2, 3, 4), "rect"),
            ((2, 1), "hex"),
            ((2, 2), "hex"),
            ((6, 5), "hex"),
        ]
    ),
    Grid((5, 4), "hex"),
    Grid((3, 3), "hex", "cylinder"),
    Grid((1, 6), "hex"),
    two_component_graph(),
]

seeds = st.integers(0, 2**32 - 1)


@st.composite
def problems(draw, grid):
    """A map on the grid, data and sample weights: any neighbourhood, metric, gaps and weighting."""
    rng = np.random.default_rng(draw(seeds))
    n, d = rng.choice([2, 17, 90]), rng.choice([1, 3, 8, 19])
    X = rng.normal(size=(n, d))
    X[2:][rng.random((n - 2, d)) < rng.choice([0, 0.2, 0.9])] = np.nan

    def weights(count):
        drawn = rng.random(count) * (rng.random(count) < 0.7)
        drawn[:2] = 1.5
        return drawn if rng.random() < 0.5 else None

    radius, kind = rng.choice([0, 0.4, 1, 1.5, 2, 50]), rng.choice(NEIGHBORHOODS)
    codebook, feature_weights = rng.normal(size=(grid.n_units, d)), weights(d)
    metric = rng.choice(["euclidean", "manhattan", "chebyshev", "cosine" if d > 1 else "euclidean"])
    som = Map(codebook, grid, radius, kind, metric, feature_weights)
    return som, X, weights(n)


def clusters(n, d, seed=0):
    rng = np.random.default_rng(seed)
    centers = 4 * rng.normal(size=(12, d))
    return centers[rng.integers(12, size=n)] + rng.normal(size=(n, d))


def run_python(code, **options):
    """Run code in a fresh interpreter, and return what it printed."""
    options.setdefault("cwd", Path(__file__).parent.parent)
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same(som, other):
    for name in ("grid", "radius", "neighborhood", "metric", "feature_names", "unit_labels"):
        assert getattr(som, name) == getattr(other, name)
    assert_array_equal(som.codebook, other.codebook)
    assert_array_equal(som.feature_weights, other.feature_weights)
