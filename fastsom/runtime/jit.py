"""The options with which every kernel is compiled.

Kernels release the GIL and run on `fastsom.runtime.pool`. They are compiled without Numba's
reference counting, whose atomic updates on shared arrays would make threads wait for each other.
A kernel therefore cannot allocate: its caller passes outputs and scratch space.
"""

from collections.abc import Callable
from typing import Any, cast

import numba

from fastsom.runtime.cache import DiskCache

config: Any = numba.config
_njit: Any = numba.njit


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    return cast(Function, _njit(nogil=True, error_model="numpy", _nrt=False, **options)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    compiled = _compile(function, no_cfunc_wrapper=True)
    vars(compiled)["_cache"] = DiskCache(function.__name__)
    return compiled


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
