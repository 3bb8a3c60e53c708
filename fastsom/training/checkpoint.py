"""Keep a run's progress in a file, so that the same call can go on from there."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.data import checks
from fastsom.data.labels import is_numbered
from fastsom.model import npz
from fastsom.model.map import Map, held_map, moved
from fastsom.runtime.arrays import Array
from fastsom.runtime.atomic import PathLike
from fastsom.training.problem import Problem
from fastsom.training.start import Init, Start
from fastsom.training.summary import FeatureSummary

# Sums over the same data differ by far less than this when they are cut into other chunks.
_ROUNDING = 1e-9
# A constant has no sd, so its mean may differ by that share of this much of itself.
_OF_MEAN = 1e-5
_ADVICE = "choose another path, or delete the file to start afresh"


def facts_of(problem: Problem, start: Start, init: Init, seed: int | None) -> dict[str, Any]:
    """Return what tells a run from any other on the same rows, apart from its schedule."""
    som, weights = start.som, problem.feature_weights
    if inherited := held_map(init):
        init = inherited.codebook
    elif hasattr(init, "columns"):
        init = som.codebook
    return {
        "sampling": start.pool is not None,
        "seed": seed,
        "grid": repr(som.grid),
        "graph": som.grid.graph and som.grid.edges,
        "init": init if isinstance(init, str) else np.asarray(init),
        "feature_weights": weights if isinstance(weights, str) else som.feature_weights,
        "neighborhood": som.neighborhood,
        "metric": som.metric,
        "feature_names": None if is_numbered(som.feature_names) else som.feature_names,
    }


@dataclass(frozen=True)
class Checkpoint:
    """The file of one run: a map file that also says which run it is, and how far that got."""

    path: PathLike
    start: Start
    facts: dict[str, Any]  #: among them the number of "epochs"

    def resume(self, first: Map) -> tuple[Map, int]:
        """Return the map from which to go on, and the number of epochs that it has behind it."""
        if Path(self.path).exists():
            return self._read(first)
        self.keep(first, 0)  # a path that cannot be written is found before the work
        return first, 0

    def keep(self, som: Map, done: int) -> None:
        """Replace the file, in one step, with the map after so many epochs."""
        run = json.dumps(self._digests)
        npz.write(
            som, self.path, {"run": run, "epochs_done": done, "rows": self.start.whole.digest}
        )

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: _digest(value) for name, value in self.facts.items()}

    def _read(self, first: Map) -> tuple[Map, int]:
        path, epochs = self.path, self.facts["epochs"]
        som, stored = npz.read(path)
        if not {"run", "epochs_done"} <= stored.keys():
            raise ValueError(f"{path} is a map, but not a checkpoint; {_ADVICE}")
        try:
            run = dict(json.loads(stored["run"].item()))
            run.setdefault("sampling", self._digests["sampling"])  # version 1 has no such fact
            done = checks.integer(stored["epochs_done"].item(), "its count of epochs", 0)
            is_same_data = self._is_same_data(stored)
        except (KeyError, ValueError, TypeError) as error:
            raise ValueError(f"the checkpoint {path} is damaged: {error}; {_ADVICE}") from error
        others = [name for name, digest in self._digests.items() if run.get(name) != digest]
        if others or not is_same_data:
            what = ", ".join(others) or "X or sample_weight"
            raise ValueError(f"{path} is the checkpoint of a run that differs in {what}; {_ADVICE}")
        if done > epochs or (som.grid, som.n_features) != (first.grid, first.n_features):
            raise ValueError(
                f"the checkpoint {path} is damaged: it has {done} of {epochs} epochs done, and a "
                f"codebook of shape {som.codebook.shape} for {first.codebook.shape}; {_ADVICE}"
            )
        return moved(first, som.codebook, som.radius), done

    def _is_same_data(self, stored: dict[str, Array]) -> bool:
        """Compare the digests. Format version 1 has only each feature's count, mean and sd."""
        start = self.start
        if "rows" in stored:
            return bool(stored["rows"].item() == start.whole.digest)
        stats = FeatureSummary(start.table, start.som.feature_weights, start.whole.threads).stats
        counts, means, sds = own = np.array([stats.counts[0], np.nan_to_num(stats.mean), stats.sds])
        allowed = _ROUNDING * np.array([counts, sds + np.abs(means) * _OF_MEAN, sds])
        theirs = stored["data"]
        return theirs.shape == own.shape and bool((np.abs(theirs - own) <= allowed).all())


def _digest(value: Any) -> str:
    is_array = isinstance(value, np.ndarray)
    content = value.astype("<f8").tobytes() if is_array else json.dumps(value, default=int).encode()
    return hashlib.sha256(content).hexdigest()
