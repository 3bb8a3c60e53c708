"""How the radius shrinks over the course of training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.model.map import Map
from fastsom.runtime.arrays import Floats

# Their radii are listed beforehand, so the number needs a bound.
MAX_EPOCHS = 10_000_000
#: A geometric decay never reaches 0, so toward 0 it runs to this radius, where h is nearly 0 too.
_SMALLEST_DECAYED = 0.2


@dataclass(frozen=True)
class RadiusRequest:
    """The checked radius arguments: either every radius, or the two ends of a decay."""

    listed: Floats | None
    final: float | None
    start: float | None

    @classmethod
    def of(cls, radius: ArrayLike | None, start_radius: float | None) -> "RadiusRequest":
        """Check the arguments."""
        start = None if start_radius is None else checks.non_negative(start_radius, "start_radius")
        if radius is None:
            return cls(None, None, start)
        if checks.real_array(radius, "radius").ndim == 0:
            return cls(None, checks.non_negative(radius, "radius"), start)
        listed = checks.finite_array(radius, "radius")
        if listed.ndim != 1 or not len(listed):
            raise ValueError(
                f"radius must be one number or a list of them, not of shape {listed.shape}"
            )
        checks.non_negative(listed.min(), "radius")
        if start is not None:
            raise ValueError("start_radius cannot be combined with a list of radii")
        return cls(listed, float(listed[-1]), None)

    def final_for(self, som: Map) -> float:
        """Return the radius at which training ends."""
        return som.radius if self.final is None else self.final

    def facts(self, som: Map) -> dict[str, Any]:
        """Return what tells this request from any other."""
        radius = self.final_for(som) if self.listed is None else self.listed
        return {"radius": radius, "start_radius": self.start}

    def per_epoch(self, som: Map, n_epochs: int) -> Floats:
        """Return the radius of each epoch."""
        if self.listed is not None:
            return self.listed
        return self.decay(som, n_epochs, np.arange(n_epochs, dtype=np.float64))

    def decay(self, som: Map, count: int, steps: Floats) -> Floats:
        """Return the radii at some `steps` of `count`, from the start to the final radius."""
        final = self.final_for(som)
        start = max(som.grid.longest_side / 4, final) if self.start is None else self.start
        if start < final:
            raise ValueError(f"start_radius {start:g} is below the final radius {final:g}")
        end = final or min(_SMALLEST_DECAYED, start)
        last = count - 1 if final else count - 2  # the step at which the decay gets there
        progress = steps / max(last, 1)
        return np.where(steps < count - 1, start * (end / (start or 1)) ** progress, final)
