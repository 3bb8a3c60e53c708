"""Order rows by a small integer key."""

from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.vector_loads import item, put


@inline
def counting_sort(keys: Array, low: int, high: int, ends: Array, order: Array) -> None:
    """List in `order` the indices whose key is in ``range(low, high)``, by key and then by index.

    The run of key ``low + i`` ends at ``ends[i]``.
    """
    for i in range(high - low + 1):
        put(ends, i, 0)
    for key in keys:
        if low <= key < high:
            put(ends, key - low + 1, item(ends, key - low + 1) + 1)
    for i in range(high - low):
        put(ends, i + 1, item(ends, i + 1) + item(ends, i))
    for index, key in enumerate(keys):
        if low <= key < high:
            position = item(ends, key - low)
            put(order, position, index)
            put(ends, key - low, position + 1)
