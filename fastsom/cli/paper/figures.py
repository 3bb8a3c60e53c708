"""Draw the paper's seven figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fastsom import plot
from fastsom.cli.paper import experiments
from fastsom.plot import canvas
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _blank(width: float, height: float) -> Any:
    return require("matplotlib.figure").Figure((width, height), layout="constrained")


def _stiffness(name: str, shape: tuple[int, ...], dimensions: list[int], repeats: int) -> Any:
    figure = _blank(5 * len(dimensions), 3.6)
    for axes, d in zip(
        figure.subplots(1, len(dimensions), squeeze=False)[0], dimensions, strict=True
    ):
        plot.sweep(experiments.stiffness(shape, d, repeats), ax=axes)
        axes.set_title(f"{name}, {d}-D data")
    return figure


def figures(repeats: int) -> Iterator["Figure"]:
    """Run the experiments, and yield Figs. 1 to 7 in turn."""
    yield _stiffness("Chain of 100 units", experiments.CHAIN, [2], repeats)
    yield _stiffness("10 × 10 map", experiments.SHEET, [2, 5], repeats)

    figure = _blank(7.5, 7.5)
    (X, d) = experiments.stiff_chain()
    for axes, part, title in zip(
        figure.subplots(2, 2).flat, canvas.parts(d), canvas.TITLES, strict=True
    ):
        plot.mesh(d.som, X, sizes=part, ax=axes).set_title(title, parse_math=True)
    yield figure

    for fault, name, features in [
        (experiments.swap(), "two units swapped", []),
        (experiments.twist(), "twisted", ["x", "y"]),
    ]:
        X, sound, faulty = fault
        sizes = faulty if features else None
        title = name.capitalize()
        figure = _blank(4.5, 4.5)
        plot.mesh(faulty.som, X, sizes=sizes, ax=figure, title=title)
        yield figure
        figure = _blank(10, 4.6 + 1.15 * len(features))
        yield plot.compare(sound, faulty, labels=["sound", name], features=features, ax=figure)
