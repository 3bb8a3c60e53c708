"""What the search kernels are given, and the guarantee on which exact winners rest.

Rows and prototypes are moved into a *frame*: centred, weighted and scaled to suit float32. There
a row is y and prototype j is c_j, and the squared distance is ``|y|² + 2 S_j`` with the *score*

    S_j = |c_j|² / 2 - y · c_j.

A *screen* estimates the scores cheaply, as ``L_j = bias_j + z · vector_j``, where z is y itself or
its projection onto a few directions. Whichever it is, and with all rounding included,

    L_j - slack(y)  <=  S_j  <=  L_j + slack(y) + excess_j + 2 residual(y) residual_j.      (*)

A unit whose lower bound lies above the upper bound of another cannot win. Only that is ever
concluded from a screen: the units that remain are compared in float64 (`fastsom.kernels.settle`).
`fastsom.search.screens` builds the terms of (*) and derives them.
"""

from typing import NamedTuple

from fastsom.kernels.tile import PANEL, WIDTH
from fastsom.runtime.arrays import Array
from fastsom.runtime.jit import inline
from fastsom.runtime.simd import Vector
from fastsom.runtime.vector_loads import load, store

#: A row whose ``|y|²`` is above this could overflow float32, so no screen applies to it.
MAX_LENGTH = 2.0**120
#: Part of every slack. It covers underflow, since the longest c_j is about ``2**30``.
UNDERFLOW = 2.0**-100
#: The length to which a vector is scaled before it is rounded to int16.
INT16_LENGTH = 32000.0


class Frame(NamedTuple):
    """The codebook, and the map ``y = (x - center) * scales``."""

    codebook: Array
    weights: Array  #: per feature
    is_weighted: bool  #: False if all of them are 1
    center: Array  #: padded with zeros to whole chunks, as are the scales
    scales: Array  #: ``zoom * sqrt(weights)``
    zoom: float
    reach: float  #: the largest ``|c_j|``


class Panels(NamedTuple):
    """The units, each at a *place*. Places are padded to whole panels, with an infinite bias."""

    units: Array
    bias: Array
    vectors: Array  #: float32, (places, depth); empty if `pairs` is used
    pairs: Array  #: the vectors in int16, two to an int32
    excess: Array  #: per panel, the largest of its places
    residuals: Array  #: likewise
    depth: int  #: the coordinates of z: `rank`, and the row's residual if it is projected
    rank: int
    error: float  #: the relative error of a float32 estimate
    pair_step: float  #: what 1 stands for in `pairs`
    pair_error: float  #: the error of an int16 estimate, per unit of ``|z|``


class Groups(NamedTuple):
    """Balls that each hold a run of places, so that a row can rule out many units at once."""

    starts: Array  #: group g has panels ``starts[g]`` to ``starts[g + 1]``; one group if no balls
    vectors: Array  #: minus (centre, 0 for the residual if there is one, radius)
    center_bias: Array
    ball_bias: Array
    max_residual: float
    error: float


class Scratch(NamedTuple):
    """One thread's working memory. The flat arrays are runs of *slots*, with a lane per row."""

    tile: Array  #: z, transposed
    pairs: Array  #: the tile in int16
    scores: Array  #: a slot of L_j for each place
    lows: Array  #: a slot for each panel, with the lowest of its scores
    floats: Array  #: slots named below
    integers: Array
    visited: Array  #: the panels scored for this tile
    stamps: Array  #: per group, the last tile that visited it


# Slots of `Scratch.floats`: a score above LIMIT cannot be among the nearest. From BALLS on
# come the scores of one panel of groups.
LIMIT, SLACK, BALLS = range(3)
# Slots of `Scratch.integers`: the row of Z in each lane.
MEMBER = 0
# In both, k slots follow with the scores and the places of the k most promising units.
PICKS = BALLS + PANEL


@inline
def get_slot(array: Array, slot: int) -> Vector:
    """Read all lanes of a slot."""
    return load(array, slot * WIDTH, WIDTH)


@inline
def set_slot(array: Array, slot: int, lanes: Vector) -> None:
    """Write all lanes of a slot."""
    store(array, slot * WIDTH, lanes)
