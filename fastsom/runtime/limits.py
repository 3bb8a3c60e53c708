"""How large a value or a job may be."""

import functools
import os

#: The largest magnitude of a value or a weight. Weighted squares of these still fit a float64.
MAX_MAGNITUDE = 1e100


@functools.cache
def _physical_memory() -> float:
    if not hasattr(os, "sysconf"):
        return float("inf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(n_bytes: int, what: str) -> None:
    """Raise a ValueError if `what` needs more memory than the machine has."""
    if n_bytes > _physical_memory():
        raise ValueError(
            f"{what} would need {n_bytes / 1e9:,.0f} GB of memory, and this machine has "
            f"{_physical_memory() / 1e9:,.0f} GB"
        )
