import os
import shutil
from pathlib import Path

import fastsom
from tests.cases import run_python


def test_importing_compiles_nothing_and_loads_no_extra():
    program = """
    import sys, fastsom
    from fastsom.kernels.search import find_nearest
    extras = {"sklearn", "matplotlib", "pandas", "tqdm", "scipy.sparse"}
    print(sorted(extras & set(sys.modules)), find_nearest.signatures)
    """
    assert run_python(program).strip() == "[] []"


def test_a_changed_callee_in_another_file_is_recompiled(tmp_path):
    package = tmp_path / "fastsom"
    shutil.copytree(Path(fastsom.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    callee = "from fastsom.runtime.jit import inline\n@inline\ndef value(): return {}\n"
    (package / "kernels/caller.py").write_text(
        "from fastsom.runtime.jit import kernel\n"
        "from fastsom.kernels.callee import value\n"
        "@kernel\ndef call(): return value()\n"
    )
    for value in (1, 22):
        (package / "kernels/callee.py").write_text(callee.format(value))
        program = "from fastsom.kernels.caller import call; print(call())"
        assert int(run_python(program, cwd=tmp_path)) == value


def test_kernels_compile_without_a_writable_cache():
    program = """
    import numpy as np
    from fastsom.kernels.codebook import orthonormalize
    rows = 2 * np.eye(8)
    orthonormalize(rows)
    print(rows.sum(), orthonormalize.stats.cache_path)
    """
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert run_python(program, env=os.environ | nowhere).split() == ["8.0", "None"]
