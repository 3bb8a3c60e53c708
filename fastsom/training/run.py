"""What both trainers do around their epochs: start, resume, save and report."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from fastsom.data import checks
from fastsom.model import Map
from fastsom.runtime.atomic import PathLike
from fastsom.runtime.pool import thread_count
from fastsom.training.checkpoint import Checkpoint
from fastsom.training.features import Features
from fastsom.training.progress import counted
from fastsom.training.start import Settings, starting_map

Callback: TypeAlias = Callable[[int, Map], object]


class Run:
    """One training. `som` is the map after the last epoch that was finished."""

    def __init__(
        self,
        features: Features,
        settings: Settings,
        n_jobs: int | None,
        callback: Callback | None,
        checkpoint: PathLike | None,
    ) -> None:
        checks.function(callback, "callback")
        self.threads, self.rng = thread_count(n_jobs), checks.generator(settings.seed)
        self.som, self.survey = starting_map(features, settings, self.rng, self.threads)
        self.is_watched = callback is not None or checkpoint is not None
        self._callback, self._saved = (
            callback,
            Checkpoint(checkpoint, self.survey, settings, features),
        )
        self.done = 0

    def epochs(self, count: int, facts: dict[str, Any], progress: bool) -> Iterable[int]:
        """Resume from the checkpoint of a run with the same `facts`, and count the epochs left."""
        self.som, self.done = self._saved.resume(self.som, facts | {"epochs": count})
        return counted(count, progress, first=self.done)

    def finish_epoch(self, som: Map) -> None:
        """Save the map, and show it to the callback."""
        self.som, self.done = som, self.done + 1
        self._saved.keep(som, self.done)
        if self._callback is not None:
            self._callback(self.done - 1, som)
