"""What the thin layers cost over the core: ``python -m asv_bench.race faces``."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fastsom
from asv_bench.benchmarks.workloads import cells, clusters
from asv_bench.race.timing import best_times, print_table
from fastsom.cli.main import main


def _compare(jobs):
    best, _ = best_times(jobs)
    first = next(iter(best.values()))
    print_table(
        ("", "ms", "ratio"), [(k, f"{t * 1e3:.0f}", f"{t / first:.2f}") for k, t in best.items()]
    )
    print()


def _on_large_data(X):
    frame, shape = pd.DataFrame(X).add_prefix("x"), (20, 20)
    print(f"{len(X):,} x {X.shape[1]}\n")
    _compare(
        {
            "train, array": lambda: fastsom.train(X, shape),
            "train, pandas frame": lambda: fastsom.train(frame, shape),
            'train, columns="auto"': lambda: fastsom.train(frame, shape, columns="auto"),
            "SOM.fit": lambda: fastsom.SOM(shape).fit(X),
            "train, cosine": lambda: fastsom.train(X, shape, metric="cosine"),
            "train, manhattan": lambda: fastsom.train(X, shape, metric="manhattan"),
            "train, chain": lambda: fastsom.train(X, 400),
        }
    )


def race_faces():
    X = clusters(300_000, 32)
    _on_large_data(X)
    _on_large_data(clusters(100_000, 230))
    _compare(
        {
            "train, default grid": lambda: fastsom.train(X),
            "segment": lambda: fastsom.segment(X),
            "tune": lambda: fastsom.tune(X),
            "train, 20 full epochs": lambda: fastsom.train(X, epochs=20),
        }
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        path, output = Path(folder, "table.csv"), f"{folder}/map.npz"
        table = pd.DataFrame(clusters(10**6, 10).astype(np.float64).round(5)).add_prefix("x")
        table.to_csv(path, index=False)

        def command():
            with contextlib.redirect_stdout(io.StringIO()):
                main(["train", str(path), "-o", output])

        _compare(
            {
                "pandas.read_csv and train": lambda: fastsom.train(pd.read_csv(path)),
                "fastsom train": command,
            }
        )
        X = cells(500_000, d=60)[0]
        som, page = fastsom.train(X, (40, 50)), Path(folder, "report.html")
        _compare({"report: 2,000 units, 500,000 x 60": lambda: fastsom.report(som, X, page)})
        print(f"The page has {page.stat().st_size / 1e6:.1f} MB.")
