"""The levels of a category: how they are spelled, told apart and counted."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np

from fastsom.data.cells import NO_LEVEL, Cells, classes, level_text
from fastsom.data.notation import NUMERAL, USUAL_GAP_MARKS

WHOLE = re.compile(r"[+-]?\d+", re.ASCII)
# From here on, neighboring whole numbers can be one and the same float.
_LONG = 2**53
BOOLEANS = {"true": "1", "false": "0"}
# "west" is a slip for "West", unless it is this common beside it, as "aa" may be beside "AA".
_OWN_SPELLING = 0.2


def level_key(level: Any) -> str:
    """Spell a level the same whether it is text, number or boolean, and however it was typed."""
    text = level_text(level)
    if WHOLE.fullmatch(text):
        return f"{Decimal(text):zf}"
    if NUMERAL.fullmatch(dotted := text.replace(",", ".")):
        return level_text(float(dotted))
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    return BOOLEANS.get(folded, folded)


def as_levels(cells: Cells) -> Cells:
    """Code a column of any kind by its distinct values."""
    if cells.is_coded:
        return cells
    if cells.given is not None and (np.abs(cells.values) >= _LONG).any():
        levels, codes = classes(cells.given)
        return Cells("category", codes, levels.astype(object))
    levels = np.unique(cells.values[~cells.is_missing])
    codes = np.where(cells.is_missing, NO_LEVEL, np.searchsorted(levels, cells.values))
    kind = bool if cells.kind == "boolean" else float
    return Cells("category", codes, levels.astype(kind).astype(object))


def text_counts(cells: Cells) -> Counter[str]:
    """Count the texts of a coded column, the commonest first. An empty one is a gap."""
    found = np.bincount(cells.values[~cells.is_missing], minlength=len(cells.levels))
    counts: Counter[str] = Counter()
    for level, count in zip(cells.levels, found.tolist(), strict=True):
        counts[level_text(level)] += count
    ranked = sorted((-count, text) for text, count in counts.items() if count and text)
    return Counter({text: -rarity for rarity, text in ranked})


def without_gap_marks(counts: Counter[str]) -> Counter[str]:
    """Drop the marks for a gap. Among abbreviations such as EU and APAC, NA is one more."""
    kept = Counter({text: n for text, n in counts.items() if text not in USUAL_GAP_MARKS})
    if "NA" in counts and kept and all(re.fullmatch("[A-Z]{2,}", text) for text in kept):
        kept["NA"] = counts["NA"]
    return kept


def without_slips(counts: Counter[str]) -> Counter[str]:
    """Count a rare spelling of a word as the usual one. As codes, 1.1 and 1.10 stay apart."""
    merged: Counter[str] = Counter()
    usual: dict[str, str] = {}
    for text, count in counts.most_common():
        spelling = usual.setdefault(level_key(text), text)
        is_own = count > max(_OWN_SPELLING * counts[spelling], 1)
        merged[text if is_own or NUMERAL.fullmatch(text.replace(",", ".")) else spelling] += count
    return merged
