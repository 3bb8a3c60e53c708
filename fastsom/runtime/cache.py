"""Compiled kernels on disk, each in a file named after all that its code depends on.

Numba's ``cache=True`` does not serve. It misses a change to a callee in another file. It ignores a
warm cache that is read-only, as in a container. And it numbers its files in an index, so processes
that compile different signatures at once can leave one's code under the other's name.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import user_cache_dir

from fastsom.runtime.atomic import replacing

_numba: Any = numba
_PACKAGE = Path(__file__).parent.parent


def _fingerprint() -> str:
    """Digest what all compiled code is made from."""
    tools = numba.__version__, sys.implementation.cache_tag, _numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(tools).encode())
    for source in sorted([*_PACKAGE.glob("runtime/*.py"), *_PACKAGE.glob("kernels/*.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()


_FINGERPRINT = _fingerprint()  # now, since the files may be upgraded under a running process


@functools.cache
def _folders() -> list[Path]:
    """List where to look. The first that can be written takes new files."""
    if _numba.config.CACHE_DIR:
        return [Path(_numba.config.CACHE_DIR, "fastsom").absolute()]
    home = Path(user_cache_dir("fastsom", appauthor=False))  # type: ignore[no-untyped-call]
    return [_PACKAGE / "kernels" / "__pycache__", *[home] * home.is_absolute()]


class DiskCache(caching.NullCache):
    """The cache of one kernel, as Numba's dispatcher calls it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        key = repr((_FINGERPRINT, codegen.magic_tuple(), [str(each) for each in signature]))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"
        return [folder / name for folder in _folders()]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None."""
        target_context.refresh()
        for path in self._paths(sig, target_context.codegen()):
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                rebuild: Any = compiler.CompileResult._rebuild
                return rebuild(target_context, *pickle.loads(path.read_bytes()))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store a compiled kernel."""
        content = serialize.dumps(cres._reduce())  # type: ignore[no-untyped-call]
        for path in self._paths(sig, cres.codegen):
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as file:
                    file.write(content)
                return
