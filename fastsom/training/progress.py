"""The progress bar."""

from collections.abc import Iterable


def counted(count: int, progress: bool, unit: str = "epoch") -> Iterable[int]:
    """Count from 0, with a bar on standard error if `progress` is set."""
    if not progress:
        return range(count)
    from tqdm import trange

    return trange(count, desc="training", unit=unit)
