"""Does the map error compare maps across data sizes, scales, radii and architectures?"""

import numpy as np
from sklearn.datasets import load_digits

import fastsom
from asv_bench.race.timing import print_table
from fastsom import Grid, train
from fastsom.quality import map_error


def main(is_calibration):
    rng, rows = np.random.default_rng(int(is_calibration)), []
    for count, scale in [(10_000, 1), (100_000, 1), (100_000, 1000)]:
        X = scale * rng.random((count, 2)) * [1.5, 1]
        rows.append((f"rectangle, {count:,} rows, scale {scale}", map_error(train(X, (15, 10)), X)))
    X = rng.permutation(load_digits().data)
    known, fresh = X[:1200], X[1200:]
    for radius in (0, 0.3, 0.5, 1, 2):
        som = train(known, (10, 10), radius=radius)
        rows.append((f"digits, radius {radius}", map_error(som, fresh)))
    shuffled = fastsom.Map(rng.permutation(train(known, (10, 10)).codebook), (10, 10))
    rows.append(("digits, radius 1, units shuffled", map_error(shuffled, fresh)))
    turns = 2 * np.pi * rng.random(5000)
    X = np.column_stack([np.cos(turns), np.sin(turns), 3 * rng.random(5000)])
    for grid in (Grid((144,)), Grid((12, 12)), Grid((9, 16), topology="cylinder")):
        som = train(X[:4000], grid)
        rows.append((f"tube, {grid}", map_error(som, X[4000:])))
    print_table(["case", "map error"], [(name, f"{error:.3f}") for name, error in rows])
