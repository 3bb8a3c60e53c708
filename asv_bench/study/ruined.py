"""Maps that users really get wrong, beside sound ones."""

from collections import defaultdict

import numpy as np

import fastsom
from asv_bench.race.timing import print_table
from asv_bench.study.planted import HELD_OUT, TUNING
from fastsom import Grid

GRIDS = [Grid((3, 4)), Grid((5, 5), "hex"), Grid((10, 10)), Grid((15, 12), "hex"), None]
ALARMS = {
    "disordered",
    "collapsed",
    "mismatch",
    "no_data_value",
    "misplaced",
    "twist",
    "dominant_feature",
}


def cases(rng, X, grid):
    """Yield what was done, the right finding, the map and the data."""
    X = X[rng.permutation(len(X))]
    half, feature = len(X) // 2, int(X.std(axis=0).argsort()[-1 - rng.integers(2)])
    som, one = fastsom.train(X[:half], grid), np.arange(X.shape[1]) == feature
    grid, side = som.grid, max(som.grid.shape)
    yield "sound", None, som, X[:half]
    yield "sound, on fresh rows", None, som, X[half:]
    yield "sound, on 40 fresh rows", None, som, X[-40:]
    yield "sound, radius 0.5", None, fastsom.train(X, grid, radius=0.5), X
    yield "sound, online", None, fastsom.train_online(X[:1000], grid), X[:1000]
    yield (
        "random start, radius 0.3",
        "disordered",
        fastsom.train(X, grid, init="sample", radius=0.3, start_radius=0.3),
        X,
    )
    yield "random start, no epochs", "disordered", fastsom.train(X, grid, 0, init="sample"), X
    yield "radius as long as the side", "collapsed", fastsom.train(X, grid, radius=side), X
    yield "data times 16", "mismatch", som, X * 16
    yield "data over 16", "mismatch", som, X / 16
    yield "a feature times 10", "mismatch", som, X * (1 + 9 * one)
    yield "a feature 5 sd off", "mismatch", som, X + 5 * one * X.std(axis=0)
    for name, rows, columns in [
        ("20 rows", 20, slice(None)),
        ("a third of a feature", len(X) // 3, feature),
    ]:
        coded = X.astype(float)
        coded[:rows, columns] = -9999
        yield f"-9999 in {name}", "no_data_value", fastsom.train(coded, grid), coded


def main(is_calibration):
    rng, results = np.random.default_rng(int(is_calibration)), defaultdict(list)
    for name, make in (TUNING if is_calibration else HELD_OUT).items():
        for grid in GRIDS * 2 * (name not in ("wine, unscaled", "one wide feature")):
            for case, kind, som, X in cases(rng, make(rng, 3000), grid):
                kinds = {finding.kind for finding in fastsom.diagnose(som, X)}
                is_right = kind in kinds if kind else not kinds & ALARMS
                results[case].append((is_right, "mixed" in kinds))
                if is_calibration and not is_right:
                    print(name, som.grid.shape, case, kinds)
    rows = [
        (case, len(found), *(f"{share:.0%}" for share in np.mean(found, axis=0)))
        for case, found in results.items()
    ]
    print_table(["map", "cases", "right", "mixed"], rows)
