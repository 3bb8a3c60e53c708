"""The options with which every kernel is compiled.

Kernels release the GIL and run on `fastsom.runtime.pool`. They are compiled without Numba's
reference counting, whose atomic updates on shared arrays would make threads wait for each other.
A kernel therefore cannot allocate: its caller passes outputs and scratch space.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

config: Any = numba.config
_njit: Any = numba.njit


def _fingerprint() -> str:
    """Digest everything that compiled code is made from."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(repr(config.BOUNDSCHECK).encode())
    for source in sorted([*package.glob("runtime/*.py"), *package.glob("kernels/*.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_FINGERPRINT = _fingerprint()


def _compile(function: Function, **options: bool) -> Function:
    return cast(Function, _njit(nogil=True, error_model="numpy", _nrt=False, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    # Numba names cache files after the function and misses changes to callees in other files.
    # With the fingerprint in the name, no edit or upgrade can meet stale code.
    function.__qualname__ += f"_{_FINGERPRINT}"
    try:
        return _compile(function, cache=True, no_cfunc_wrapper=True)
    except RuntimeError:  # no cache folder is writable
        return _compile(function, no_cfunc_wrapper=True)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
