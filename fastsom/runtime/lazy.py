"""A cached property without a lock.

In Python 3.11, `functools.cached_property` holds one lock for all instances of a class. Threads
that train different maps would wait for each other, and a fork could copy the lock while held.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Compute an attribute on first use. Two threads may both compute it, to the same result."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
