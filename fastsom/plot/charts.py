"""The terms as bars and curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.analysis.selection import History, Sweep
from fastsom.analysis.tuning.result import Tuning
from fastsom.data import checks
from fastsom.data.labels import order_of
from fastsom.decomposition import Decomposition
from fastsom.model.map import encoding_of
from fastsom.plot import canvas
from fastsom.runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TERM_STYLES: list[dict[str, Any]] = [
    {"label": title, "color": color, "marker": marker, "markersize": 3}
    for title, color, marker in zip(canvas.TITLES[1:], canvas.TERM_COLORS, "os^", strict=True)
]
# With more units than this, neighbouring ones share a bar, which shows the highest of them.
_MAX_BARS = 1000


def features(d: Decomposition, *, top: int = 25, ax: Any = None) -> "Axes":
    """Draw the terms of the `top` features with the most distortion, as stacked bars."""
    whole, *terms = canvas.parts(d)
    order = np.argsort(-encoding_of(d.som).per_column(whole.per_feature), kind="stable")[
        : checks.integer(top, "top", 1)
    ]
    is_long = max(len(encoding_of(d.som).column_labels[column]) for column in order) > 44
    axes: Axes = canvas.panel(ax, (6.5 + 2 * is_long, 1.8 + 0.22 * (1 + is_long) * len(order)))
    left = np.zeros(len(order))
    rows = np.arange(len(order))
    for term, title, color in zip(terms, canvas.TITLES[1:], canvas.TERM_COLORS, strict=True):
        amounts = encoding_of(d.som).per_column(term.per_feature)[order]
        axes.barh(rows, amounts, left=left, color=color, label=title)
        left = left + amounts
    names = [encoding_of(d.som).column_labels[column] for column in order]
    axes.set_yticks(rows, [canvas.wrapped(name, 44) for name in names], **canvas.plain(*names))
    n_columns = len(encoding_of(d.som).column_labels)
    of_all = f", highest {top} of {n_columns}" if top < n_columns else ""
    axes.set(title=f"Distortion per feature{of_all}", ylim=(len(order) - 0.4, -0.6))
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2.2, ncols=2, frameon=False
    )
    return axes


def compare(
    first: Decomposition,
    second: Decomposition,
    *,
    labels: Sequence[str] = ("first", "second"),
    features: Sequence[int | str] = (),
    ax: Any = None,
) -> "Figure":
    """Draw the distortion and its terms of two maps, unit by unit (the paper's Figs. 5 and 7).

    Each of the `features`, by name or number, adds a panel with its own distortion.
    """
    both = zip(canvas.parts(first), canvas.parts(second), strict=True)
    series = [(a.per_unit, b.per_unit) for a, b in both]
    if first.per_unit_feature.shape != second.per_unit_feature.shape:
        raise ValueError("the two maps must have the same numbers of units and features")
    chosen = encoding_of(first.som).feature_indices(features)
    names = checks.labels(labels, "labels", 2, "map")
    order = order_of(
        second.som.feature_names,
        first.som.feature_names,
        "the second map's features",
        "the first's",
    )
    theirs = second.per_unit_feature[:, slice(None) if order is None else order]
    series += [(first.per_unit_feature[:, f], theirs[:, f]) for f in chosen]
    titles = [
        *canvas.TITLES,
        *(f"Distortion in {encoding_of(first.som).feature_label(f)}" for f in chosen),
    ]
    axes = canvas.panels(ax, len(series), 2, (5, 2.3))
    for i, (panel, pair, title) in enumerate(zip(axes, series, titles, strict=True)):
        bars = _paired_bars(panel, pair)
        panel.set_title(title, **(canvas.plain(title) if i >= len(canvas.TITLES) else {}))
        if i == 0:
            for text in panel.legend(bars, names, fontsize="small").get_texts():
                text.set(**canvas.plain(*names))
    return axes[0].figure  # type: ignore[no-any-return]


def _paired_bars(axes: Any, pair: tuple[Floats, Floats]) -> list[Any]:
    n_units = len(pair[0])
    starts = np.arange(0, n_units, -(-n_units // _MAX_BARS))
    edges = np.append(starts, n_units) - 0.5
    first, second = (np.maximum.reduceat(values, starts) for values in pair)
    bars = [
        axes.stairs(first, edges, fill=True, color=canvas.BLUE, alpha=0.75),
        axes.stairs(second, edges, color=canvas.VERMILION, linewidth=1),
    ]
    axes.set(xlabel="unit", xlim=edges[[0, -1]])
    return bars


def sweep(result: Sweep, *, ax: Any = None) -> "Axes":
    """Draw each term's share against the final radius, with its 95% interval (Figs. 1 and 2)."""
    axes: Axes = canvas.panel(ax)
    order = np.argsort(result.radii)
    radii = result.radii[order]
    (low, high) = result.interval[:, order]
    for term, style in enumerate(_TERM_STYLES):
        (line,) = axes.plot(radii, result.shares[order, term], **style)
        axes.fill_between(
            radii, low[:, term], high[:, term], color=line.get_color(), alpha=0.25, lw=0
        )
    axes.set(
        title="Terms by final radius",
        xlabel="final radius",
        ylabel="share of $E_d$",
        ylim=(0, 1.02),
    )
    axes.legend(fontsize="small")
    return axes


def history(result: History, *, ax: Any = None) -> "Axes":
    """Draw the three terms after each epoch."""
    axes: Axes = canvas.panel(ax)
    for values, style in zip(result.terms.T, _TERM_STYLES, strict=True):
        axes.plot(values, **style)
    if result.terms.any():
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title="Terms during training", xlabel="epoch", ylabel="distortion")
    axes.locator_params(axis="x", integer=True)
    axes.legend(fontsize="small")
    return axes


def tuning(result: Tuning, *, ax: Any = None) -> "Axes":
    """Draw the held-out map error of each map that `tune` tried. The chosen one is orange."""
    trials = result.trials
    axes: Axes = canvas.panel(ax, (7, 1.2 + 0.24 * len(trials)))
    shapes = ("×".join(map(str, trial.grid.shape)) for trial in trials)
    names = [
        f"{t.form} {shape} {t.grid.lattice}, r = {t.radius:.2g}, {t.start}"
        for t, shape in zip(trials, shapes, strict=True)
    ]
    colors = [canvas.ORANGE if trial is result.chosen else canvas.BLUE for trial in trials]
    axes.barh(
        range(len(trials)), [trial.map_error for trial in trials], color=colors, tick_label=names
    )
    axes.set(
        title="Maps tried", xlabel="map error on held-out rows", ylim=(len(trials) - 0.4, -0.6)
    )
    return axes
