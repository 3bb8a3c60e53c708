"""Compiled kernels on disk, each in a file named after all that its code depends on.

Numba's ``cache=True`` does not serve. It misses a change to a callee in another file. It ignores a
warm cache that is read-only, as in a container. And it numbers its files in an index, so processes
that compile different signatures at once can leave one's code under the other's name.

This rests on names that Numba keeps private. Where one of them fails, the kernel is compiled anew.
"""

import contextlib
import functools
import hashlib
import importlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import numba

from fastsom.runtime.atomic import replacing

_CHECKSUM_BYTES = 32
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
    folders = [_PACKAGE / "kernels" / "__pycache__"]
    with contextlib.suppress(ImportError, AttributeError):
        home = Path(_private("misc.appdirs").user_cache_dir("fastsom", appauthor=False))
        folders += [home] * home.is_absolute()
    return folders


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _private(module: str) -> Any:
    return importlib.import_module(f"numba.{module}")


class DiskCache:
    """The cache of one kernel, as Numba's dispatcher calls it."""

    cache_path = None

    def __init__(self, name: str) -> None:
        self._name = name

    def flush(self) -> None:
        """Keep the files: their names tell whether they still apply."""

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        key = repr((_FINGERPRINT, codegen.magic_tuple(), [str(each) for each in signature]))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"
        return [folder / name for folder in _folders()]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None. Damaged machine code would crash the process."""
        with contextlib.suppress(Exception):
            target_context.refresh()
            for path in filter(_is_readable, self._paths(sig, target_context.codegen())):
                stored = path.read_bytes()
                checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == hashlib.sha256(content).digest():
                    rebuild = _private("core.compiler").CompileResult._rebuild
                    return rebuild(target_context, *pickle.loads(content))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Store a compiled kernel."""
        with contextlib.suppress(Exception):
            content = _private("core.serialize").dumps(cres._reduce())
            for path in self._paths(sig, cres.codegen):
                with contextlib.suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as file:
                        file.write(hashlib.sha256(content).digest() + content)
                    return
