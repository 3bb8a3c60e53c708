"""Keep a run's progress in a file, so that the same call can go on from there."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.labels import is_numbered
from fastsom.model import Map, npz
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike
from fastsom.training.features import Features
from fastsom.training.start import Settings, Start

# Sums over the same data differ by far less than this when they are cut into other chunks.
_ROUNDING = 1e-9


class Checkpoint:
    """The file of one run: a map file that also says which run it is, and how far that got.

    Without a path nothing is read or written.
    """

    def __init__(
        self, path: PathLike | None, start: Start, settings: Settings, features: Features
    ) -> None:
        self._weights = features.weights
        self._path, self._start, self._settings = path, start, settings

    def resume(self, start: Map, schedule: dict[str, Any]) -> tuple[Map, int]:
        """Return the map from which to go on, and the number of epochs that it has behind it."""
        if self._path is None:
            return start, 0
        init, weights = self._settings.init, self._weights
        facts = schedule | {
            "sampling": self._start.pool is not None,
            "seed": self._settings.seed,
            "grid": repr(start.grid),
            "graph": start.grid.graph and start.grid.edges,
            "init": init if isinstance(init, str) else _codebook_of(init, start),
            "feature_weights": weights if isinstance(weights, str) else start.feature_weights,
            **{name: getattr(start, name) for name in ("neighborhood", "metric", "feature_names")},
        }
        facts["feature_names"] = None if is_numbered(start.feature_names) else start.feature_names
        self._run = {name: _digest(value) for name, value in facts.items()}
        if Path(self._path).exists():
            return self._read(self._path, start, schedule["epochs"])
        self.keep(start, 0)  # a path that cannot be written is found before the work
        return start, 0

    def keep(self, som: Map, done: int) -> None:
        """Replace the file, in one step, with the map after so many epochs."""
        if self._path is not None:
            progress = {"run": json.dumps(self._run), "epochs_done": done}
            npz.write(
                som,
                self._path,
                progress | {"rows": self._start.whole.digest},
            )

    def _read(self, path: PathLike, start: Map, epochs: int) -> tuple[Map, int]:
        som, progress = npz.read(path)
        advice = "choose another path, or delete the file to start afresh"
        if not {"run", "epochs_done"} <= progress.keys():
            raise ValueError(f"{path} is a map, but not a checkpoint; {advice}")
        try:
            run = dict(json.loads(progress["run"].item()))
            run.setdefault("sampling", self._run["sampling"])  # format version 1 has no such fact
            done = checks.integer(progress["epochs_done"].item(), "its count of epochs", 0)
            is_same_data = self._is_same_data(progress)
        except (KeyError, ValueError, TypeError) as error:
            raise ValueError(f"the checkpoint {path} is damaged: {error}; {advice}") from error
        others = [name for name in self._run if run.get(name) != self._run[name]]
        if others or not is_same_data:
            what = ", ".join(others) or "X or sample_weight"
            raise ValueError(f"{path} is the checkpoint of a run that differs in {what}; {advice}")
        if done > epochs or (som.grid, som.n_features) != (start.grid, start.n_features):
            raise ValueError(
                f"the checkpoint {path} is damaged: it has {done} of {epochs} epochs done, and a "
                f"codebook of shape {som.codebook.shape} for {start.codebook.shape}; {advice}"
            )
        return start.moved(som.codebook, som.radius), done

    def _is_same_data(self, progress: dict[str, Array]) -> bool:
        """Compare the digests. Format version 1 has only the moments."""
        if "rows" in progress:
            return bool(progress["rows"].item() == self._start.whole.digest)
        profile, survey = progress["data"], replace(self._start.survey, table=self._start.table)
        counts, means, sds = survey.profile
        allowed = _ROUNDING * np.array([counts, sds + np.abs(means) * 1e-5, sds])
        same_shape = profile.shape == allowed.shape
        return same_shape and bool((np.abs(profile - survey.profile) <= allowed).all())


def _codebook_of(init: Any, start: Map) -> Array:
    return (
        start.codebook if hasattr(init, "columns") else np.asarray(getattr(init, "codebook", init))
    )


def _digest(value: Any) -> str:
    is_array = isinstance(value, np.ndarray)
    content = value.astype("<f8").tobytes() if is_array else json.dumps(value, default=int).encode()
    return hashlib.sha256(content).hexdigest()
