"""What all plots share: their axes, colours and names for the terms."""

import functools
import textwrap
from typing import Any

import numpy as np

from fastsom.decomposition import Decomposition, Distortion
from fastsom.runtime.extras import require

TITLES = (
    "Distortion $E_d$",
    "Data variance $E_{qx}$",
    "Neighborhood bias $E_{nb}$",
    "Neighborhood variance $E_{nv}$",
)
#: From Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
TERM_COLORS = BLUE, ORANGE, GREEN
EMPTY = "0.85"
# The last code point of the Latin alphabets, which the default font has.
_LATIN = 0x24F


def parts(d: Decomposition) -> list[Distortion]:
    """Return the distortion and its terms, in the order of `TITLES`."""
    if not isinstance(d, Decomposition):
        raise TypeError(f"expected the result of fastsom.decompose, not {type(d).__name__}")
    return [d, *d.terms.values()]


def panels(ax: Any, count: int, columns: int, size: tuple[float, float]) -> list[Any]:
    """Return `count` axes: those given, or new ones of `size` inches each in any given figure."""
    rows = -(-count // columns)
    if ax is None:
        figsize = size[0] * columns, size[1] * rows
        ax = require("matplotlib.pyplot").figure(figsize=figsize, layout="constrained")
    if hasattr(ax, "add_subplot"):
        cells = ax.add_gridspec(rows, columns)
        return [ax.add_subplot(cells[i]) for i in range(count)]
    axes = list(np.ravel(ax))
    if len(axes) < count:
        raise ValueError(f"this plot has {count} panels; pass a figure or that many axes as ax")
    return axes[:count]


def panel(ax: Any, size: tuple[float, float] = (5.5, 4.2)) -> Any:
    """Return the one axes of a simple plot."""
    return panels(ax, 1, 1, size)[0]


def wrapped(text: str, width: int = 28) -> str:
    """Break a long name into at most three lines, and leave out the middle of a longer one."""
    if len(text) > 3 * width:
        text = f"{text[: 2 * width - 8]}…{text[-width + 4 :]}"
    return text if len(text) <= width else "\n".join(textwrap.wrap(text, width))


def plain(*texts: object) -> dict[str, Any]:
    """Return the style for a user's text: not read as TeX, and in fonts that have its letters."""
    letters = frozenset(letter for text in texts for letter in str(text) if ord(letter) > _LATIN)
    style: dict[str, Any] = {"parse_math": False, "usetex": False}
    if letters:
        style["fontfamily"] = [*require("matplotlib").rcParams["font.family"], *_fonts_for(letters)]
    return style


@functools.lru_cache(maxsize=256)
def _fonts_for(letters: frozenset[str]) -> list[str]:
    fonts = require("matplotlib.font_manager")
    families: list[str] = []
    default = fonts.get_font(fonts.findfont(fonts.FontProperties()))
    missing = {ord(letter) for letter in letters if not default.get_char_index(ord(letter))}
    for entry in sorted(
        fonts.fontManager.ttflist, key=lambda each: ("Sans" not in each.name, each.name)
    ):
        if missing and entry.weight == 400 and not entry.name.startswith("Last Resort"):
            font = fonts.get_font(entry.fname)
            if has := set(filter(font.get_char_index, missing)):
                missing, families = missing - has, [*families, entry.name]
    return families
