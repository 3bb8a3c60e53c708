"""What a new process pays before its first result."""

import os
import subprocess
import sys
import tempfile

_FIRST_JOB = """
import numpy, fastsom
X = numpy.random.default_rng(0).random((20_000, 16))
fastsom.decompose(fastsom.train(X, (20, 20), epochs=2), X)
"""


def _run(code, **environment):
    subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True)


class Startup:
    number, repeat, rounds, warmup_time = 1, 3, 1, 0

    def setup(self):
        _run(_FIRST_JOB)

    def time_import(self):
        _run("import fastsom")

    def time_first_job_with_a_warm_cache(self):
        _run(_FIRST_JOB)

    def time_first_job_with_compilation(self):
        with tempfile.TemporaryDirectory() as empty:
            _run(_FIRST_JOB, NUMBA_CACHE_DIR=empty)

    def time_warmup(self):
        with tempfile.TemporaryDirectory() as empty:
            _run("import fastsom; fastsom.warmup()", NUMBA_CACHE_DIR=empty)
