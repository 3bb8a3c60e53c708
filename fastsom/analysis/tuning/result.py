"""What `tune` returns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from fastsom.geometry.grid import Grid
from fastsom.model.map import Map
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {(1, "sheet"): "chain", (1, "cylinder"): "ring", (3, "sheet"): "box"}


class StartKind(StrEnum):
    """Where a trial's codebook starts."""

    PCA = "pca"
    GEODESIC = "geodesic"
    RANDOM = "random"


class Trial(NamedTuple):
    """One map that was tried, with its measures on the held-out rows."""

    stage: str
    grid: Grid
    radius: float
    start: StartKind
    map_error: float
    quantization_error: float
    topographic_error: float

    @property
    def form(self) -> str:
        """Its chain, ring, sheet, cylinder, torus or box."""
        return _NAMES.get((len(self.grid.shape), self.grid.topology), self.grid.topology)


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The results of `tune`.

    Attributes
    ----------
    best : Map
        The chosen settings, trained on all rows.
    chosen : Trial
    trials : tuple of Trial
    agreement : float
        The mean correlation between different starts, in how far apart they place pairs of rows.
        Near 1, the layout is the data's and not the start's.
    """

    best: Map
    chosen: Trial
    trials: tuple[Trial, ...]
    agreement: float

    def to_frame(self) -> "pd.DataFrame":
        """Return the trials as a pandas frame."""
        rows: list[dict[str, Any]] = [
            {
                "form": t.form,
                "n_units": t.grid.n_units,
                "shape": t.grid.shape,
                "lattice": t.grid.lattice,
                "topology": t.grid.topology,
            }
            | t._asdict()
            | {"start": str(t.start), "chosen": t is self.chosen}
            for t in self.trials
        ]
        return require("pandas").DataFrame(rows).drop(columns="grid")  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        lines = [
            "  stage    form      shape       lattice  radius  start     map error  topographic"
        ]
        for trial in self.trials:
            stage, grid, radius, start, error, _, apart = trial
            mark = "*" if trial is self.chosen else " "
            shape = "x".join(map(str, grid.shape))
            settings = f"{trial.form:10}{shape:12}{grid.lattice:7}{radius:8.2f}  {start:9}"
            lines.append(f"{mark} {stage:9}{settings}{error:10.4f}{apart:13.3f}")
        return "\n".join(
            [*lines, f"Best: {self.best}", f"Agreement between starts: {self.agreement:.2f}"]
        )
