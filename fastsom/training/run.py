"""What both trainers do around their epochs: start, resume, save and report."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from fastsom.data import checks
from fastsom.model import Map
from fastsom.runtime.atomic import PathLike
from fastsom.runtime.pool import thread_count
from fastsom.training.checkpoint import Checkpoint
from fastsom.training.features import Features
from fastsom.training.progress import counted
from fastsom.training.start import Settings, Start
from fastsom.training.survey import Survey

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
        *,
        may_sample: bool = False,
    ) -> None:
        checks.function(callback, "callback")
        self.threads, self.rng = thread_count(n_jobs), checks.generator(settings.seed)
        whole = Survey(features.table, None, self.threads, wants_digest=checkpoint is not None)
        self.start = Start(features, settings, whole, self.rng, may_sample=may_sample)
        self.som, self.done, self.is_stopped = self.start.som, 0, False
        self.is_watched = callback is not None or checkpoint is not None
        self._callback, self._saved = (
            callback,
            Checkpoint(checkpoint, self.start, settings, features),
        )

    def epochs(self, count: int, facts: dict[str, Any], progress: bool) -> Iterable[int]:
        """Resume from the checkpoint of a run with the same `facts`, and count the epochs left."""
        self.som, self.done = self._saved.resume(self.som, facts | {"epochs": count})
        return itertools.takewhile(
            lambda _: not self.is_stopped, counted(count, progress, first=self.done)
        )

    def finish_epoch(self, som: Map) -> None:
        """Save the map, and show it to the callback, which may stop the training."""
        self.som, self.done = som, self.done + 1
        self._saved.keep(som, self.done)
        try:
            if self._callback is not None:
                self._callback(self.done - 1, som)
        except StopIteration:
            self.is_stopped = True
