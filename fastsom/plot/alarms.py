"""The control chart of a monitor."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.analysis.monitoring.monitor import Monitor, checked
from fastsom.data.source import Data
from fastsom.plot import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The columns that are blamed most often get these, and all others the last.
_ALARM_COLORS = canvas.VERMILION, canvas.GREEN, canvas.PURPLE, canvas.ORANGE, "black"


def control(monitor: Monitor, X: Data, *, ax: Any = None, n_jobs: int | None = None) -> "Axes":
    """Draw each row's score in order, and colour the alarms by the column that is to blame.

    A frame with an index of times is drawn along those.
    """
    if not isinstance(monitor, Monitor):
        raise TypeError(f"expected the result of fastsom.monitor, not {type(monitor).__name__}")
    results = checked(monitor, X, n_jobs)
    scores, is_alarm, blamed = results["score"], results["alarm"], results["column"]
    index = getattr(X, "index", None)
    has_times = hasattr(index, "tz")
    places = np.asarray(index) if has_times else np.arange(len(scores))
    axes: Axes = canvas.panel(ax, (8, 3.6))

    def draw(is_drawn: Any, color: str) -> Any:
        (line,) = axes.plot(places[is_drawn], scores[is_drawn], ".", color=color, markersize=3)
        line.set_rasterized(True)
        return line

    draw(~is_alarm, canvas.BLUE)
    names = [name for name, _ in Counter(blamed[is_alarm]).most_common(len(_ALARM_COLORS) - 1)]
    lines = [draw(is_alarm & (blamed == name), _ALARM_COLORS[i]) for i, name in enumerate(names)]
    is_other = is_alarm & ~np.isin(blamed, names)
    if is_other.any():
        lines.append(draw(is_other, _ALARM_COLORS[-1]))
        names.append("other columns")
    if lines:
        labels = list(map(canvas.wrapped, names))
        legend = axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        legend.set_title("To blame")
        for text in legend.get_texts():
            text.set(**canvas.plain(text.get_text()))
    axes.axhline(1, color="black", linewidth=0.8, linestyle="--")
    title = f"{is_alarm.sum():,} of {len(scores):,} rows raise an alarm"
    axes.set(title=title, xlabel="" if has_times else "row", ylabel="score")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(0, 2 * np.nanmax(scores, initial=1))
    return axes
