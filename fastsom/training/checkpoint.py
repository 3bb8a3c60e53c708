"""Keep a run's progress in a file, so that the same call can go on from there."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.model import Map, npz
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike
from fastsom.training.start import Settings
from fastsom.training.survey import Survey

# Sums over the same data differ by far less than this when they are cut into other chunks.
_ROUNDING = 1e-9


class Checkpoint:
    """The file of one run: a map file that also says which run it is, and how far that got.

    Without a path nothing is read or written.
    """

    def __init__(self, path: PathLike | None, survey: Survey, settings: Settings) -> None:
        self._path, self._survey, self._settings = path, survey, settings

    def resume(self, start: Map, schedule: dict[str, Any]) -> tuple[Map, int]:
        """Return the map from which to go on, and the number of epochs that it has behind it."""
        if self._path is None:
            return start, 0
        init, weights = self._settings.init, self._settings.feature_weights
        facts = schedule | {
            "seed": self._settings.seed,
            "grid": repr(start.grid),
            "graph": start.grid.graph and start.grid.edges,
            "init": init if isinstance(init, str) else np.asarray(getattr(init, "codebook", init)),
            "feature_weights": weights if isinstance(weights, str) else start.feature_weights,
            **{name: getattr(start, name) for name in ("neighborhood", "metric", "feature_names")},
        }
        self._run = {name: _digest(value) for name, value in facts.items()}
        if Path(self._path).exists():
            return self._read(self._path)
        self.keep(start, 0)  # a path that cannot be written is found before the work
        return start, 0

    def keep(self, som: Map, done: int) -> None:
        """Replace the file, in one step, with the map after so many epochs."""
        if self._path is not None:
            progress = {"run": json.dumps(self._run), "epochs_done": done}
            npz.write(som, self._path, progress | {"data": self._survey.profile})

    def _read(self, path: PathLike) -> tuple[Map, int]:
        som, progress = npz.read(path)
        advice = "choose another path, or delete the file to start afresh"
        if not {"run", "epochs_done", "data"} <= progress.keys():
            raise ValueError(f"{path} is a map, but not a checkpoint; {advice}")
        run = json.loads(progress["run"].item())
        others = [name for name in self._run if run.get(name) != self._run[name]]
        if others or not self._is_same_data(progress["data"]):
            what = ", ".join(others) or "X or sample_weight"
            raise ValueError(f"{path} is the checkpoint of a run that differs in {what}; {advice}")
        return som, int(progress["epochs_done"])

    def _is_same_data(self, profile: Array) -> bool:
        counts, means, sds = self._survey.profile
        allowed = _ROUNDING * np.array([counts, sds + np.abs(means) * 1e-5, sds])
        same_shape = profile.shape == allowed.shape
        return same_shape and bool((np.abs(profile - self._survey.profile) <= allowed).all())


def _digest(value: Any) -> str:
    is_array = isinstance(value, np.ndarray)
    content = value.astype("<f8").tobytes() if is_array else json.dumps(value, default=int).encode()
    return hashlib.sha256(content).hexdigest()
