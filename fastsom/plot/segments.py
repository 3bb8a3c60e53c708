"""Segments, by their features and by their likeness."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import Segments
from fastsom.analysis.tally import tally
from fastsom.data import checks
from fastsom.data.source import Data
from fastsom.model.map import encoding_of
from fastsom.plot import canvas
from fastsom.runtime.pool import thread_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Few segments' means lie farther out, so the colours end here.
_SCALE_SDS = 2.5
# A segment's name is wrapped after so many letters.
_NAME_LETTERS = 12


def _names(segments: Segments) -> list[str]:
    return [canvas.wrapped(name, _NAME_LETTERS) for name in segments.names]


def _column_width(segments: Segments) -> float:
    """Return the inches that hold a segment's figures and its name."""
    return max(0.62, 0.09 * min(max(map(len, segments.names)), _NAME_LETTERS))


def profiles(segments: Segments, X: Data, *, top: int = 30, ax: Any = None) -> "Axes":
    """Draw a heat map of the segments by the `top` features that tell them apart."""
    som = segments.map
    means = tally(som, encoding_of(som).source(X), thread_count(None))
    found = Profiles(means, segments.unit_labels)
    order = np.sort(
        np.argsort(-np.ptp(found.scores, axis=0), kind="stable")[: checks.integer(top, "top", 1)]
    )
    names = [canvas.wrapped(means.names[f], 40) for f in order.tolist()]
    height = 1.4 + 0.18 * sum(name.count("\n") + 1.6 for name in names)
    axes: Axes = canvas.panel(ax, (4 + _column_width(segments) * segments.n_segments, height))
    image = axes.imshow(
        found.scores[:, order].T, cmap="RdBu_r", vmin=-_SCALE_SDS, vmax=_SCALE_SDS, aspect="auto"
    )
    for (row, group), score in np.ndenumerate(found.scores[:, order].T):
        text = means.spelled(int(order[row]), float(found.means[group, order[row]]))
        axes.text(
            group,
            row,
            text,
            ha="center",
            va="center",
            size=7,
            color="w" if abs(score) > 1.5 else "k",
        )
    axes.set_yticks(range(len(order)), names, **canvas.plain(*names))
    shares = found.sizes / found.sizes.sum()
    ticks = [f"{name}\n{share:.1%}" for name, share in zip(_names(segments), shares, strict=True)]
    axes.set_xticks(range(len(ticks)), ticks, size="small", **canvas.plain(*ticks))
    axes.set(title="Means by segment", xlabel="segment")
    axes.figure.colorbar(image, label="sds from the whole", extend="both")
    return axes


def tree(segments: Segments, *, ax: Any = None) -> "Axes":
    """Draw the order in which the segments would merge, and the variance that it loses."""
    members = {i: [i] for i in range(segments.n_segments)}
    steps = segments.merges.tolist()
    for kept, gone, _ in steps:
        members[int(kept)] += members.pop(int(gone))
    order = members[0]
    ticks = [
        name if np.isnan(stability) else f"{name}\n{stability:.2f}"
        for name, stability in zip(_names(segments), segments.stability, strict=True)
    ]
    axes: Axes = canvas.panel(ax, (2.5 + _column_width(segments) * len(order), 3.5))
    tips = {segment: (float(place), 0.0) for place, segment in enumerate(order)}
    for kept, gone, height in steps:
        (left, low) = tips[int(kept)]
        (right, other) = tips.pop(int(gone))
        axes.plot([left, left, right, right], [low, height, height, other], color=canvas.BLUE)
        tips[int(kept)] = (left + right) / 2, height
    axes.set_xticks(range(len(order)), [ticks[each] for each in order], **canvas.plain(*ticks))
    axes.set(
        title="Merge tree",
        xlabel="segment, and its stability",
        ylabel="share of the variance lost",
        ylim=(0, None),
    )
    return axes
