"""The progress bar."""

from collections.abc import Iterable


def epoch_numbers(epochs: int, progress: bool) -> Iterable[int]:
    """Count the epochs, with a bar on standard error if `progress` is set."""
    if not progress:
        return range(epochs)
    from tqdm import trange

    return trange(epochs, desc="training", unit="epoch")
