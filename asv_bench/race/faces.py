"""What the thin layers cost over the core: ``python -m asv_bench.race faces``."""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fastsom
from asv_bench.benchmarks.workloads import clusters
from asv_bench.race.timing import best_times, print_table
from fastsom.cli import tables


def _compare(jobs):
    best, _ = best_times(jobs)
    first = next(iter(best.values()))
    print_table(
        ("", "ms", "ratio"), [(k, f"{t * 1e3:.0f}", f"{t / first:.2f}") for k, t in best.items()]
    )
    print()


def race_faces():
    X, shape = clusters(300_000, 32), (20, 20)
    frame = pd.DataFrame(X).add_prefix("x")
    _compare(
        {
            "train, array": lambda: fastsom.train(X, shape),
            "train, pandas frame": lambda: fastsom.train(frame, shape),
            "SOM.fit, array": lambda: fastsom.SOM(shape).fit(X),
            "train, cosine": lambda: fastsom.train(X, shape, metric="cosine"),
            "train, manhattan": lambda: fastsom.train(X, shape, metric="manhattan"),
        }
    )
    parser = argparse.ArgumentParser()
    tables.add_options(parser)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        path = Path(folder, "table.csv")
        pd.DataFrame(clusters(10**6, 10).astype(np.float64).round(5)).add_prefix("x").to_csv(
            path, index=False
        )
        options = parser.parse_args([str(path)])
        _compare(
            {
                "pandas.read_csv": lambda: pd.read_csv(path),
                "our reader": lambda: tables.read(options, None),
            }
        )
