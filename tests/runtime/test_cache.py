"""Each test has its own copy of the package, with two tiny kernels added."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fastsom
from tests.cases import run_python

CALLEE = "from fastsom.runtime.jit import inline\n@inline\ndef factor(): return {}\n"


@pytest.fixture
def call(tmp_path):
    package = tmp_path / "fastsom"
    shutil.copytree(Path(fastsom.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "kernels/callee.py").write_text(CALLEE.format(1))
    (package / "kernels/caller.py").write_text(
        "from fastsom.runtime.jit import kernel\n"
        "from fastsom.kernels.callee import factor\n"
        "@kernel\ndef call(values): return int(factor() * values[2])\n"
    )
    program = """
    import numpy as np
    from fastsom.kernels.caller import call
    print(call(np.ones(3, "{}")), "loaded" if call.stats.cache_hits else "compiled")
    """
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/.cache")}
    environment = os.environ | home | {"NUMBA_CACHE_DIR": ""}
    return lambda dtype="f8", **more: run_python(
        program.format(dtype), cwd=tmp_path, env=environment | more
    ).split()


def test_an_upgrade_of_a_callee_over_a_warm_cache_is_noticed(call, tmp_path):
    assert [call(), call()] == [["1", "compiled"], ["1", "loaded"]]
    (tmp_path / "fastsom/kernels/callee.py").write_text(CALLEE.format(22))
    assert call() == ["22", "compiled"]


def test_an_install_that_cannot_be_written_uses_the_home_folder_or_nothing(call, tmp_path):
    # A file in a folder's place stops even root, as permissions would not.
    (tmp_path / "fastsom/kernels/__pycache__").touch()
    assert [call(), call()] == [["1", "compiled"], ["1", "loaded"]]
    shutil.rmtree(tmp_path / "home")
    (tmp_path / "home").touch()
    assert [call(), call()] == [["1", "compiled"]] * 2


def test_a_warm_cache_is_read_without_a_write_even_after_a_move(call, tmp_path):
    call(NUMBA_CACHE_DIR=str(tmp_path / "built"))
    folder = (tmp_path / "built").rename(tmp_path / "image")
    os.utime(folder / "fastsom", (0, 0))
    os.utime(tmp_path / "fastsom/kernels/caller.py", (0, 0))
    assert call(NUMBA_CACHE_DIR=str(folder)) == ["1", "loaded"]
    assert (folder / "fastsom").stat().st_mtime == 0


def test_processes_that_compile_at_once_each_keep_their_own_code(call):
    dtypes = ["f8", "f4", "u1", "f8"]
    with ThreadPoolExecutor(len(dtypes)) as threads:
        assert [result for result, _ in threads.map(call, dtypes)] == ["1"] * 4
        assert list(threads.map(call, dtypes)) == [["1", "loaded"]] * 4


def test_a_file_that_was_cut_short_is_compiled_again(call, tmp_path):
    call()
    (stored,) = tmp_path.glob("fastsom/kernels/__pycache__/*.nbc")
    stored.write_bytes(stored.read_bytes()[:100])
    assert [call(), call()] == [["1", "compiled"], ["1", "loaded"]]


def test_zeroed_machine_code_is_compiled_again(call, tmp_path):
    call()
    (stored,) = tmp_path.glob("fastsom/kernels/__pycache__/*.nbc")
    content = stored.read_bytes()
    stored.write_bytes(content[:400] + bytes(512) + content[912:])
    assert [call(), call()] == [["1", "compiled"], ["1", "loaded"]]


def test_kernels_run_without_numbas_private_names(tmp_path):
    program = """
    import sys
    from numba.core import caching, compiler
    del caching.NullCache.flush, compiler.CompileResult._reduce, compiler.CompileResult._rebuild
    sys.modules["numba.misc.appdirs"] = None
    import numpy as np, fastsom
    print(fastsom.quality.u_matrix(fastsom.Map([[0], [2]], 2)))
    """
    assert run_python(program).strip() == "[2. 2.]"
