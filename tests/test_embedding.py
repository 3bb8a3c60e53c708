"""fastsom inside someone else's process. Each test starts one."""

import os
import platform
import textwrap

import pytest

from tests.cases import run_python

JOB = """
import numpy as np, fastsom
X = np.random.default_rng(0).random((50_000, 4))
def job(_=None):
    return fastsom.train(X, (12, 12), epochs=2, init="sample", n_jobs=2).codebook.tobytes()
"""


def after_use(program, **options):
    return run_python(JOB + "expected = job()\n" + textwrap.dedent(program), **options).split()


def test_python_threads_train_at_once_and_share_one_map():
    program = """
    from concurrent.futures import ThreadPoolExecutor
    som = fastsom.train(X, (30, 30), 1)
    parts = [X[: 10**power] for power in range(6)] * 4
    with ThreadPoolExecutor(6) as threads:
        print(set(threads.map(job, range(12))) == {expected})
        winners = list(threads.map(som.bmus, parts))
    print(all((each == som.bmus(X)[: len(each)]).all() for each in winners))
    """
    assert after_use(program) == ["True", "True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_trains_after_a_fork_in_mid_training():
    program = """
    import multiprocessing, threading
    threading.Thread(target=lambda: [job() for _ in range(30)]).start()
    with multiprocessing.get_context("fork").Pool(3) as workers:
        print(set(workers.map(job, range(3))) == {expected})
    """
    assert after_use(program) == ["True"]


@pytest.mark.parametrize(
    "results",
    [
        "multiprocessing.get_context('spawn').Pool(2).map(job, range(2))",
        "joblib.Parallel(2)(joblib.delayed(job)(i) for i in range(2))",
        "dask.compute(*map(dask.delayed(job), range(2)), scheduler='processes', num_workers=2)",
    ],
    ids=["spawn", "joblib", "dask"],
)
def test_worker_processes_train(results, tmp_path):
    (tmp_path / "work.py").write_text(JOB)
    program = f"""
    import multiprocessing, dask, joblib
    from work import job
    print(set({results}) == {{job()}})
    """
    assert run_python(program, cwd=tmp_path).strip() == "True"


@pytest.mark.parametrize("before", ["job()", "pass"], ids=["again", "first"])
def test_a_call_at_interpreter_exit_works(before):
    program = f"import atexit\n{before}\natexit.register(lambda: print(len(job()), job().hex()))"
    assert run_python(JOB + program).split() == [
        str(8 * 144 * 4),
        *after_use("print(expected.hex())"),
    ]


@pytest.mark.parametrize("method", ["train", "train_online"])
def test_ctrl_c_stops_training_and_the_next_call_is_right(method):
    program = f"""
    import signal, threading
    fastsom.{method}(X, (12, 12), 1)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    try:
        fastsom.{method}(X, (40, 40), 10**6, n_jobs=2)
    except KeyboardInterrupt:
        print(job() == expected)
    """
    assert after_use(program) == ["True"]


def test_a_thousand_fits_leak_neither_memory_nor_threads():
    program = """
    import gc, threading, tracemalloc
    def fits(count):
        for i in range(count):
            som = fastsom.train(X[:20_000], (5 + i % 10, 9), 1, init="sample", seed=i, n_jobs=2)
            fastsom.decompose(som, X[:100])
        gc.collect()
        return tracemalloc.get_traced_memory()[0], threading.active_count()
    fits(10)
    tracemalloc.start()
    before, after = fits(50), fits(1000)
    print(after[0] - before[0] < 100_000, before[1], after[1])
    """
    assert after_use(program) == ["True", "2", "2"]


IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


@pytest.mark.parametrize(
    "setting",
    [
        {"NUMBA_CPU_NAME": "generic"},
        pytest.param(
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""},
            marks=pytest.mark.skipif(not IS_X86, reason="needs an x86 CPU"),
        ),
        {"NUMBA_BOUNDSCHECK": "1"},
    ],
    ids=["generic", "haswell", "bounds checking"],
)
def test_other_ways_to_compile_give_the_plain_equations(setting):
    program = """
    import numpy as np, fastsom
    from tests import naive
    rng = np.random.default_rng(0)
    for n, d, rank in [(60_001, 3, 3), (30_001, 67, 2), (30_001, 45, 45)]:
        X = 1e4 + rng.normal(size=(n, rank)) @ rng.normal(size=(rank, d))
        X[::50, 1] = np.nan
        som, few = fastsom.train(X, (25, 23), 2, n_jobs=1), X[-101:]
        units, expected = som.nearest(X, n_jobs=1)[0][-101:], naive.nearest(som, few, 2)[0]
        total = fastsom.decompose(som, few).total
        print((units == expected).all(), np.isclose(total, naive.distortion(som, few).sum(), 1e-9))
    """
    assert run_python(program, env=os.environ | setting).split() == ["True"] * 6
