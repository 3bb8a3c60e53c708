"""Data on disk, streamed and through Dask: ``python -m asv_bench.race large``."""

import logging
import shutil
import tempfile
import time
import tracemalloc
from importlib.util import find_spec
from pathlib import Path

import dask.array as da
import h5py
import numpy as np

import fastsom
from asv_bench.benchmarks.workloads import clusters
from asv_bench.race.timing import print_table
from fastsom.runtime.pool import thread_count

ROWS, FEATURES, SHAPE, EPOCHS = 10_000_000, 32, (10, 10), 5
_CHUNK_ROWS = 100_000_000 // (4 * FEATURES)


def _write(path, n_rows):
    X = np.lib.format.open_memmap(path, "w+", np.float32, (n_rows, FEATURES))
    block = clusters(_CHUNK_ROWS, FEATURES)
    for number, start in enumerate(range(0, n_rows, _CHUNK_ROWS)):
        X[start : start + _CHUNK_ROWS] = block[: n_rows - start] + number / 1000
    X.flush()


def _in_chunks(path):
    """Let each task map its own part of the file."""

    def read(block_info):
        return np.load(path, mmap_mode="r")[slice(*block_info[None]["array-location"][0])]

    X = np.load(path, mmap_mode="r")
    chunks = da.core.normalize_chunks((_CHUNK_ROWS, -1), X.shape)
    return da.map_blocks(read, chunks=chunks, meta=np.empty((0, 0), X.dtype))


def _job(X):
    return fastsom.decompose(fastsom.train(X, SHAPE, EPOCHS), X).total


def _measure(X, *, is_local=True):
    _job(X[: 4 * _CHUNK_ROWS])  # loads the kernels
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        total = _job(X)
        seconds.append(time.perf_counter() - start)
    if not is_local:
        return min(seconds), "not traced", total
    tracemalloc.start()
    _job(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), f"{peak / 1e6:.0f}", total


def race_large():
    with tempfile.TemporaryDirectory() as folder:
        path, room = Path(folder, "X.npy"), shutil.disk_usage(folder).free
        n_rows = min(ROWS, room // (3 * 4 * FEATURES))
        _write(path, n_rows)
        results = {"memory map": _measure(np.load(path, mmap_mode="r"))}
        with h5py.File(Path(folder, "X.h5"), "w") as file:
            results["h5py"] = _measure(file.create_dataset("X", data=np.load(path, "r")))
        results["Dask, threads"] = _measure(_in_chunks(path))
        if find_spec("distributed"):
            from distributed import Client

            options = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
            with Client(n_workers=thread_count(None), threads_per_worker=1, **options):
                results["Dask, worker processes"] = _measure(_in_chunks(path), is_local=False)
    print(f"{n_rows:,} x {FEATURES} float32 on {SHAPE}: a start, {EPOCHS} epochs, and decompose.\n")
    plain = results["memory map"][0]
    rows = [
        (name, f"{seconds:.1f}", f"{seconds / plain:.2f}", peak, f"{total:.12g}")
        for name, (seconds, peak, total) in results.items()
    ]
    print_table(("", "seconds", "ratio", "allocated, MB", "distortion"), rows)
