"""Say what kind of segments were found, and whether they can be relied on."""

import numpy as np

from fastsom.analysis.segments.choice import Kind
from fastsom.runtime.arrays import Floats

# Below this overlap a segment's borders depend on which rows there happen to be (Hennig, 2007).
_STABLE = 0.8
# More numbers than this do not fit in a sentence.
_MOST_LISTED = 6

_KINDS: dict[Kind, str] = {
    "distinct": "distinct groups, with few rows between them",
    "overlapping": "groups that touch or overlap",
    "slices": "slices of one cloud, and no natural groups",
    "unknown": "not known to be natural groups",
}


def verdict(kind: Kind, stability: Floats) -> str:
    """Judge some segments in two sentences."""
    if kind == "cloud":
        return "1 segment: the rows form one cloud, without groups. Give a number to slice it."
    if len(stability) == 1:
        return "1 segment."
    what = f"{len(stability)} segments: {_KINDS[kind]}."
    if np.isnan(stability).any():
        return f"{what} Their stability is unknown; segment the data again to learn it."
    shaky = np.flatnonzero(stability < _STABLE).tolist()
    if not shaky:
        return f"{what} Each comes back on resampled rows."
    if len(shaky) == len(stability):
        which = "them"
    elif len(shaky) > _MOST_LISTED:
        which = f"{len(shaky)} of them"
    else:
        which = ("segments " if len(shaky) > 1 else "segment ") + ", ".join(map(str, shaky))
    return f"{what} Do not rely on {which}: resampled rows give other borders."
