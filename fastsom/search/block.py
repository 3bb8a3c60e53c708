"""Search one block of rows with one screen: give the kernels their scratch, and call them."""

import threading
from typing import NamedTuple

import numpy as np

from fastsom.kernels import embed, search
from fastsom.kernels.screen import PICKS, Scratch
from fastsom.kernels.tile import CHUNK, PANEL, WIDTH
from fastsom.runtime.arrays import NO_UNIT, Array, Floats, Indices, aligned, round_up
from fastsom.runtime.workspace import reused
from fastsom.search.screens import Screen

_NO_ROWS = np.empty(0, np.intp)
_UNSORTED = np.empty(0, np.int32)


class InvalidValueError(ValueError):
    """A block holds a value that is infinite or too large."""


class Work(NamedTuple):
    """What a search of a block did, and what it left."""

    n_rows: int
    wanted: int  #: places that rows could not rule out by group, summed over the rows
    measured: int  #: float64 distances
    left: Indices  #: rows that need the screen for gaps
    has_gaps: bool


class BlockSearch:
    """A screen, ready to find the k nearest units from any thread."""

    def __init__(self, screen: Screen, k: int) -> None:
        self.screen = screen
        self.k = k
        self._local = threading.local()
        spill = CHUNK if screen.gap_mark else 0
        #: The columns of an embedded row.
        self.width = screen.basis.shape[1] or round_up(screen.panels.rank + spill, CHUNK)

    def _scratch(self) -> tuple[Scratch, Array]:
        if not hasattr(self._local, "scratch"):
            panels = self.screen.panels
            groups = self.screen.groups
            basis = self.screen.basis
            depth = round_up(panels.depth + 1, CHUNK)
            n_panels = len(panels.excess)
            scratch = Scratch(
                tile=aligned((depth, WIDTH), np.float32),
                pairs=aligned((depth // 2 if panels.pairs.size else 0, WIDTH), np.int32),
                scores=aligned((n_panels * PANEL * WIDTH,), np.float32),
                lows=aligned((n_panels * WIDTH,), np.float32),
                floats=aligned(((PICKS + self.k) * WIDTH,), np.float32),
                integers=aligned(((PICKS + self.k) * WIDTH,), np.int32),
                visited=np.empty(n_panels, np.intp),
                stamps=np.empty(len(groups.starts), np.intp),
            )
            staging = aligned((PANEL, round_up(len(basis), CHUNK)), np.float32)
            staging[...] = 0
            self._local.scratch = scratch, staging
        return self._local.scratch  # type: ignore[no-any-return]

    def __call__(
        self, X: Array, units: Indices, distances: Floats | None, rows: Indices | None = None
    ) -> Work:
        """Fill `units`, and any `distances` with squares. A screen for gaps takes just `rows`."""
        screen = self.screen
        scratch, staging = self._scratch()
        gaps = screen.gap_mark > 0
        size = len(X) if rows is None else len(rows)
        Z = reused("embedded rows", (size + PANEL, self.width), np.float32)
        lengths = reused("lengths", (size,), np.float64)
        if gaps:
            rows = np.arange(size) if rows is None else rows.copy()
            units[rows] = NO_UNIT
            if distances is not None:
                distances[rows] = np.nan
            count = embed.embed_with_gaps(X, screen.frame, screen.gap_mark, Z, lengths, rows)
            if count < 0:
                raise InvalidValueError
        else:
            rows = np.empty(size, np.intp)
            count = embed.embed_complete(X, screen.frame, screen.basis, staging, Z, lengths, rows)

        order = homes = _UNSORTED
        if screen.is_grouped:
            order = np.empty(count, np.int32)
            homes = np.empty(count + WIDTH, np.int32)
            search.sort_by_group(Z, screen.panels.rank, screen.groups, scratch, homes, order)
        nearest = units, np.empty(units.shape) if distances is None else distances
        wanted, measured = search.find_nearest(
            (X, rows[:count], lengths, gaps),
            Z,
            order,
            homes,
            screen.frame,
            screen.panels,
            screen.groups,
            scratch,
            nearest,
            distances is not None or self.k > 1,
        )
        left = _NO_ROWS if gaps or count == size else rows[count:][::-1]
        return Work(count, wanted, measured, left, gaps)
