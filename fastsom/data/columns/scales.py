"""Choose the transforms and weights of the numbers, from a sample of their rows."""

from dataclasses import replace

import numpy as np

from fastsom.data.checks import varies_beyond_rounding
from fastsom.data.columns.column import Column
from fastsom.runtime.arrays import Array, Floats
from fastsom.runtime.limits import MAX_MAGNITUDE

# The *bulk* of a column leaves out this share at each end, where wild values lie.
_TAIL = 0.02
# In a short column that would be none, so it leaves out a few.
_FEW = 3
# Fences lie this many widths of the bulk beyond it: at 5 sd of a normal column.
_OWN_FENCE = 0.75
# Columns that share a unit share a wider pair, since a marker may rightly reach far.
_SHARED_FENCE = 3.0
# Beyond a fence, the logarithm sets in within this share of the bulk's width.
_SOFTNESS = 0.125
# Columns share a unit if their bulks differ in width by less than this.
_ALIKE = 3.5
# So many columns are more likely one measurement each of the same kind, some of them nearly idle.
_MANY = 16
# A tail is heavy if its end is this many times the median, and as many quartile ranges above it.
_HEAVY = 4.0
# A column's noise is what the others do not explain. So many rows show it.
_NOISE_ROWS = 2000
# It takes the inverse of a matrix, which is cheap up to so many columns.
_NOISE_COLUMNS = 64
# Columns whose sds differ by more than this share no unit, whatever their noise.
_NOISE_RANGE = 50


class _Sorted:
    """The columns of a sample in order, with the gaps last."""

    def __init__(self, columns: Floats) -> None:
        self.values = np.sort(np.where(np.abs(columns) <= MAX_MAGNITUDE, columns, np.nan), axis=1)
        self.counts = np.count_nonzero(~np.isnan(self.values), axis=1)
        trimmed = np.maximum((_TAIL * self.counts).astype(int), np.minimum(_FEW, self.counts // 10))
        self.least, self.most = self._at(0 * trimmed), self._at(self.counts - 1)
        self.low, self.high = self._at(trimmed), self._at(self.counts - 1 - trimmed)

    def _at(self, ranks: Array) -> Floats:
        values: Floats = self.values[np.arange(len(ranks)), np.maximum(ranks, 0)]
        return np.nan_to_num(values)


def _knee(ordered: Floats) -> float:
    """Return where the logarithm of a heavy-tailed amount sets in, or 0 if it needs none."""
    positive = ordered[ordered > 0]
    if len(positive) < 20 or np.count_nonzero(ordered < 0) > _TAIL * len(positive):
        return 0.0
    knee, low, middle, high, end = positive[
        (np.array([0.1, 0.25, 0.5, 0.75, 1 - _TAIL]) * (len(positive) - 1)).astype(int)
    ]
    is_heavy = end > _HEAVY * middle and end - middle > _HEAVY * (high - low) > 0
    return float(knee) if is_heavy else 0.0


def _are_alike(sample: _Sorted) -> bool:
    """Tell whether columns share a unit, as pixels, markers and embeddings do."""
    varies = sample.most > sample.least
    widths = np.where(
        sample.high > sample.low, sample.high - sample.low, sample.most - sample.least
    )[varies]
    if not len(widths):
        return True
    if len(widths) < _MANY and any(map(_knee, sample.values)):
        return False
    is_narrow = widths < widths.max() / _ALIKE
    if not is_narrow.any():
        return True
    low, high = sample.low[varies], sample.high[varies]
    is_ranked = len(widths) > 4 and (np.diff(widths) < 0.2 * widths[1:]).all()
    if is_ranked and (np.abs(low + high) < widths).all():  # principal components
        return True
    # Idle pixels and markers rest where the others start, and still reach far at times.
    rests = (
        (low.min() <= low) & (low <= np.median(low) + 0.02 * widths.max()) & (high <= high.max())
    )
    is_idle = rests & ((sample.most - sample.least)[varies] > 2 * (high - low))
    is_near = (widths > widths.max() / _ALIKE**2) & (
        np.abs(low - np.median(low)) < widths.max() / 2
    )
    is_typical = np.median(widths) > widths.max() / _ALIKE
    return bool(len(widths) >= _MANY and is_typical and (is_idle | is_near)[is_narrow].mean() > 0.8)


def _share_their_noise(columns: Floats) -> bool:
    """Tell whether columns are coordinates of one thin shape: none has more noise than another."""
    complete = columns[:, (np.abs(columns) <= MAX_MAGNITUDE).all(axis=0)][:, :_NOISE_ROWS]
    if not 3 <= len(columns) <= min(_NOISE_COLUMNS, complete.shape[1] / 10):
        return False
    centered = complete - complete.mean(axis=1, keepdims=True)
    sds = centered.std(axis=1)
    if not sds.min() > sds.max() / _NOISE_RANGE:
        return False
    centered /= sds.max()
    products = np.einsum("ar,br->ab", centered, centered) / complete.shape[1]
    noise = np.diag(np.linalg.inv(products + 1e-10 * np.eye(len(sds)))) ** -0.5
    return bool(noise.max() < min(_ALIKE * noise.min(), 0.25))


def scaled(
    numbers: list[Column], columns: Floats, scale: bool | None, *, beside_categories: bool
) -> list[Column]:
    """Fit the numbers to a sample, which has one in each row. `scale` overrides the inference."""
    if scale is False or not numbers:
        return numbers
    sample = _Sorted(columns)
    if not scale and (_are_alike(sample) or _share_their_noise(columns)):
        return _left_alone(numbers, sample, beside_categories)
    fitted = []
    for i, column in enumerate(numbers):
        values = sample.values[i, : sample.counts[i]]
        fitted.append(_standardized(column, values, sample.low[i], sample.high[i]))
    return fitted


def _sd(values: Floats, low: float, high: float) -> float:
    within = np.clip(values, low, high)
    sd = within.std() if len(values) else np.float64(0)
    dtype = (
        np.float32
        if (np.abs(within) < 1e38).all()
        and (within == within.astype(np.float32)).all()
        and (within != np.floor(within)).any()
        else float
    )
    return (
        float(sd)
        if len(values) and varies_beyond_rounding(np.asarray(sd), np.asarray(within.mean()), dtype)
        else 0.0
    )


def _standardized(column: Column, values: Floats, low: float, high: float) -> Column:
    knee = 0.0 if column.is_date else _knee(values)
    if knee:
        values, (low, high) = np.arcsinh(values / knee), np.arcsinh([low / knee, high / knee])
    width = high - low
    fences = (
        float(low - _OWN_FENCE * width),
        float(high + _OWN_FENCE * width),
        float(_SOFTNESS * width),
    )
    if not (sd := _sd(values, *fences[:2])):  # the bulk is one value, so the others are rare
        sd = _sd(values, -np.inf, np.inf)
        sd = sd and max(sd, float(np.ptp(values)) / 10)
        reason = column.reason if sd or not len(values) else "it never changes"
        return replace(column, weight=sd and sd**-2, knee=knee, reason=reason)
    reason = "its tail is heavy" if knee else "the columns differ in scale"
    return replace(column, weight=sd**-2, knee=knee, fences=fences, reason=reason)


def _left_alone(numbers: list[Column], sample: _Sorted, beside_categories: bool) -> list[Column]:
    widest = float((sample.high - sample.low).max())
    lows, highs = sample.low - _SHARED_FENCE * widest, sample.high + _SHARED_FENCE * widest
    is_wild = widest > 0 and bool(((sample.least < lows) | (sample.most > highs)).any())
    weight = 1.0
    if beside_categories:  # one factor for all, so that each weighs about as much as a category
        ends = zip(lows, highs, strict=True) if widest else [(-np.inf, np.inf)] * len(lows)
        sds = [
            _sd(row[:n], *end)
            for row, n, end in zip(sample.values, sample.counts, ends, strict=True)
        ]
        weight = float(np.count_nonzero(sds) / (np.dot(sds, sds) or 1)) or 1.0
    return [
        replace(
            column,
            weight=weight,
            fences=(float(low), float(high), _SOFTNESS * widest) if is_wild else None,
            reason="the columns are alike in scale" if count else column.reason,
        )
        for column, low, high, count in zip(numbers, lows, highs, sample.counts, strict=True)
    ]
