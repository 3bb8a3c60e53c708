"""A codebook under online training, and the choice between its two kinds of kernel."""

import numpy as np

from fastsom.geometry.ruler import ruler
from fastsom.kernels.online import STRIP, Steps, run_steps
from fastsom.kernels.online_block import Block, advance_strips, decide_steps
from fastsom.kernels.tile import PANEL, multiply_panels
from fastsom.model.map import Map
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, aligned, padded, round_up
from fastsom.search.metric import Metric

# Blocks cost two products per step, as single steps do, but run from registers and on all threads.
# With fewer features than this, their bookkeeping outweighs the products.
_MIN_BLOCK_FEATURES = 40
# A codebook of fewer values stays in cache for single steps too.
_MIN_BLOCK_VALUES = 2**15
# A block's bookkeeping per step grows with its length, so narrow rows get short ones.
_SHORT_BLOCK = 24
# A longer block has fewer hand-overs between the threads.
_LONG_BLOCK = 48
# From so many features on, the products dwarf the bookkeeping of a long block.
_LONG_BLOCK_FEATURES = 100
# The rows of one call of `take` are copied, and so many values stay in cache.
_VALUES_AT_ONCE = 2**19


class Stepper:
    """Takes online steps from a map's codebook. The data's `means` are NaN where unobserved."""

    def __init__(self, som: Map, means: Floats, threads: int) -> None:
        codebook = np.where(np.isnan(som.codebook), means, som.codebook)
        center = np.nan_to_num(means)
        self._is_unknown = np.isnan(codebook[0])
        metric = Metric.of(som.metric, som.n_features, som.feature_weights)
        self._n_units, n_features = som.codebook.shape
        by_strip = padded(np.nan_to_num(codebook), (STRIP, 1)).reshape(-1, STRIP, n_features)
        self._strips = padded(by_strip.transpose(0, 2, 1), (1, 1, 1))
        n_lanes = len(by_strip) * STRIP
        self._padding = np.where(np.arange(n_lanes) < self._n_units, 0, np.inf)
        self._pull = np.zeros(n_lanes)
        self._metric = metric.code
        self._factors = metric.factors
        self._ruler = ruler(som.grid, som.neighborhood)
        self._threads = threads

        #: The most steps for one call of `take`, so that Ctrl-C is answered soon.
        self.steps_at_once = int(pool.MAX_TASK_CYCLES / (self._strips.size + 500)) + 1
        self._block: Block | None = None
        is_large = n_features >= _MIN_BLOCK_FEATURES and som.codebook.size >= _MIN_BLOCK_VALUES
        if is_large and som.metric == "euclidean":
            length = _LONG_BLOCK if n_features >= _LONG_BLOCK_FEATURES else _SHORT_BLOCK
            products, pulls = aligned((2, len(by_strip), length, STRIP), np.float64)
            self._block = Block(products, pulls, np.empty(n_lanes), center, self._factors)
            self.steps_at_once = round_up(_VALUES_AT_ONCE // n_features + 1, length)

    @property
    def codebook(self) -> Floats:
        """A copy of the codebook as it stands."""
        by_unit = self._strips.transpose(0, 2, 1).reshape(len(self._pull), -1)
        return np.where(self._is_unknown, np.nan, by_unit[: self._n_units])

    def take(self, steps: Steps) -> None:
        """Take the steps."""
        if self._block is None:
            self._take_singly(steps, slice(None))
        else:
            self._take_in_blocks(steps, self._block)

    def _take_singly(self, steps: Steps, span: slice) -> None:
        part = Steps(*(array[span] for array in steps))
        run_steps(
            part, self._metric, self._factors, self._ruler, self._strips, self._padding, self._pull
        )

    def _take_in_blocks(self, steps: Steps, block: Block) -> None:
        length = block.pulls.shape[1]
        spans = [slice(start, start + length) for start in range(0, len(steps.rows), length)]
        prepared = pool.run(lambda span: _prepare(steps.rows[span], block), spans, self._threads)
        nothing = np.empty((0, 0))
        done = nothing, 0
        for span, (weighted, columns, gram) in zip(spans, prepared, strict=True):
            part = Steps(*(array[span] for array in steps))
            decided = 0
            if not np.isnan(gram.trace()):  # no row has gaps
                self._advance(block, done, weighted)
                decided = decide_steps(part, gram, self._ruler, block, self._pull)
                done = columns, decided
            if decided < len(part.rows):
                self._advance(block, done, nothing)
                self._take_singly(part, slice(decided, None))
                done = nothing, 0
        self._advance(block, done, nothing)

    def _advance(self, block: Block, done: tuple[Floats, int], upcoming: Floats) -> None:
        strips, padding = self._strips, self._padding

        def task(span: slice) -> None:
            scratch = aligned((strips.shape[1] + PANEL, STRIP), np.float64)
            advance_strips(span.start, span.stop, strips, padding, block, done, upcoming, scratch)

        cycles = strips[0].size * (done[1] + len(upcoming)) / 8
        pool.run(task, pool.split(len(strips), cycles, self._threads), self._threads)


def _prepare(rows: Floats, block: Block) -> tuple[Floats, Floats, Floats]:
    """Return a block's centred rows times the weights, the same as columns, and their Gram."""
    centered = padded(rows - block.center, (PANEL, 1))
    weighted = centered * block.weights
    columns = padded(centered.T, (PANEL, STRIP))
    gram = np.empty((len(centered), columns.shape[1]))
    multiply_panels(0, len(centered) // PANEL, weighted, columns[: rows.shape[1]], gram)
    return weighted, columns, gram
