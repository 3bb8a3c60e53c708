"""Memory that a thread uses again from block to block.

Where the allocator returns freed memory to the system at once, as Dask's workers set it to, the
page faults of a new buffer for each block would cost more than the search.
"""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike

from fastsom.runtime.arrays import Array, aligned

# An array of fewer elements is cheap to allocate.
_SMALLEST = 2**13
# One of more is not worth holding on to.
_LARGEST = 2**22

_local = threading.local()


def reused(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return an uninitialised array, which is valid until this thread next asks for `name`."""
    size = math.prod(shape)
    if not _SMALLEST <= size <= _LARGEST:
        return aligned(shape, dtype)
    buffer: Array | None = vars(_local).get(name)
    if buffer is None or len(buffer) < size or buffer.dtype != np.dtype(dtype):
        buffer = vars(_local)[name] = aligned((size,), dtype)
    return buffer[:size].reshape(shape)
