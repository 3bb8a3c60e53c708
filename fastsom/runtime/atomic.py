"""Write a file so that it is either complete or as it was."""

import contextlib
import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

type PathLike = str | os.PathLike[str]
# An empty file this young may belong to a writer that has yet to lock it.
_SECONDS_TO_LOCK = 2


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` once the block has ended without an error."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device, not a file")
    _sweep(target.parent)
    temporary = target.with_name(f".fastsom-{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            with contextlib.suppress(OSError):  # some file systems have no locks
                _lock(file)
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # elsewhere the lock must outlast the temporary name
                file.close()
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _lock(file: BinaryIO) -> None:
    """Claim a file until it is closed or its process dies. On Windows, opening it does that."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _sweep(folder: Path) -> None:
    """Remove the temporary files of writers that were killed."""
    for path in folder.glob(f".fastsom-{'[0-9a-f]' * 32}.tmp"):
        with contextlib.suppress(OSError):
            status = path.stat()
            if status.st_size or time.time() - status.st_mtime > _SECONDS_TO_LOCK:
                with path.open("r+b") as file:
                    _lock(file)
                path.unlink()
