"""What a user may attach to a training: a progress bar, a callback and a checkpoint."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fastsom.data import checks
from fastsom.model.map import Map
from fastsom.runtime.atomic import PathLike
from fastsom.training.checkpoint import Checkpoint

type Callback = Callable[[int, Map], object]


@dataclass(frozen=True)
class Watch:
    """The arguments of `train` that have the same names."""

    progress: bool = False
    callback: Callback | None = None
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        checks.function(self.callback, "callback")

    @property
    def wants_maps(self) -> bool:
        """Whether the map after each epoch is of use."""
        return self.callback is not None or self.checkpoint is not None

    def stops_after(self, epoch: int, som: Map, checkpoint: Checkpoint | None) -> bool:
        """Save the map, and show it to the callback. Tell whether that ends the training."""
        if checkpoint:
            checkpoint.keep(som, epoch + 1)
        try:
            if self.callback is not None:
                self.callback(epoch, som)
        except StopIteration:
            return True
        return False


UNWATCHED = Watch()


def counted(count: int, progress: bool, unit: str = "epoch", first: int = 0) -> Iterable[int]:
    """Count from `first`, with a bar on standard error if `progress` is set."""
    if not progress:
        return range(first, count)
    from tqdm import trange

    return trange(first, count, initial=first, total=count, desc="training", unit=unit)
