"""``fastsom demo``: the main job, on real data."""

import argparse
import sys
import textwrap
from typing import Any

import fastsom
from fastsom.runtime.extras import require


def add_to(commands: Any) -> None:
    """Register the command."""
    parser = commands.add_parser("demo", help="train, decompose, twist and mend a map")
    parser.set_defaults(run=run)


def run(_: argparse.Namespace) -> None:
    """Train on the wine data that scikit-learn ships, decompose the map, twist it and mend it."""
    wine = require("sklearn.datasets").load_wine()
    print("The first run compiles the kernels, which takes some seconds.", file=sys.stderr)
    X, grid = wine.data, fastsom.Grid((10, 7), lattice="hex")
    som = fastsom.train(X, grid, feature_weights="standardize", feature_names=wine.feature_names)
    print(f"{len(X)} wines (UCI Machine Learning Repository), standardized\n{som}\n")
    print(fastsom.quality.summary(som, X), end="\n\n")
    sound = fastsom.decompose(som, X)
    print(sound)

    twisted = fastsom.faults.twist(som, 6)
    print("\nNow mirror the map from row 6 on. The quantization error does not notice:")
    for name, each in [("sound", som), ("twisted", twisted)]:
        print(f"  {name:9}{fastsom.quality.quantization_error(each, X):.4f}")
    print("\nfastsom.diagnose, which sees only the twisted map, finds:")
    for finding in fastsom.diagnose(twisted, X):
        print(textwrap.fill(str(finding), 90, initial_indent="  ", subsequent_indent="    "))
    before, after = (fastsom.decompose(m, X).total for m in (twisted, fastsom.repair(twisted, X)))
    print(
        f"\nfastsom.repair brings the distortion from {before:.0f} to {after:.0f}. "
        f"The sound map has {sound.total:.0f}."
    )
