"""The progress bar."""

from collections.abc import Iterable


def counted(count: int, progress: bool, unit: str = "epoch", first: int = 0) -> Iterable[int]:
    """Count from `first`, with a bar on standard error if `progress` is set."""
    if not progress:
        return range(first, count)
    from tqdm import trange

    return trange(first, count, initial=first, total=count, desc="training", unit=unit)
