"""``fastsom demo``: the main job, on real data."""

import argparse
import sys
from typing import Any

import fastsom
from fastsom.runtime.extras import require


def add_to(commands: Any) -> None:
    """Register the command."""
    parser = commands.add_parser("demo", help="train a map on real data and decompose it")
    parser.set_defaults(run=run)


def run(_: argparse.Namespace) -> None:
    """Train on the wine data that scikit-learn ships, and print the decomposition."""
    wine = require("sklearn.datasets").load_wine()
    print("The first run compiles the kernels, which takes some seconds.", file=sys.stderr)
    X, grid = wine.data, fastsom.Grid((10, 7), lattice="hex")
    som = fastsom.train(X, grid, feature_weights="standardize", feature_names=wine.feature_names)
    print(f"{len(X)} wines (UCI Machine Learning Repository), standardized\n{som}\n")
    print(fastsom.quality.summary(som, X), end="\n\n")
    print(fastsom.decompose(som, X))
