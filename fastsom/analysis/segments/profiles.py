"""What sets a group of units apart from the whole, from the statistics of their rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.model import Map
from fastsom.runtime.arrays import Indices
from fastsom.runtime.extras import require
from fastsom.search.stats import VoronoiStats

if TYPE_CHECKING:
    import pandas as pd

# A column sets a group apart from this many sds on, and no more than so many are named.
_NOTABLE, _NAMED = 0.3, 3


class Profiles:
    """Per group and feature: the `typical` value in the user's units, and its `scores` in sds."""

    def __init__(self, som: Map, stats: VoronoiStats, labels: Indices) -> None:
        self.som, count = som, labels.max() + 1
        counts, sums = np.zeros((2, count, som.n_features))
        mean = stats.mean
        np.add.at(counts, labels, stats.counts)
        np.add.at(sums, labels, np.nan_to_num(stats.centroids - mean) * stats.counts)
        gaps = sums / np.where(counts > 0, counts, np.nan)
        self.sizes = np.bincount(labels, stats.hits, count)
        self.scores = np.nan_to_num(gaps / np.where(stats.sds > 0, stats.sds, np.inf))
        means = np.vstack([mean, mean + gaps])
        means = som.columns.restored(means) if som.columns else means
        means = np.where(som.is_level, means.round(12) + 0.0, means)
        self.whole, self.typical = means[0], means[1:]

    def distinctions(self, group: int) -> list[str]:
        """Describe the few columns that set a group apart, the most telling first."""
        som, scores = self.som, self.scores[group]
        # A category is told by the level that the group has more of.
        telling = np.where(som.is_level, scores, np.abs(scores)) * (som.prototypes.weights > 0)
        order = np.argsort(-telling, kind="stable")
        firsts = np.sort(np.unique(som.sources[order], return_index=True)[1])
        return [
            f"{som.feature_label(f)}: {spelt(som, f, self.typical[group, f])} "
            f"against {spelt(som, f, self.whole[f])}"
            for f in order[firsts[:_NAMED]].tolist()
            if telling[f] > _NOTABLE
        ]

    def to_frame(self) -> "pd.DataFrame":
        """Return the frame that `Segments.profile` describes."""
        pandas, som = require("pandas"), self.som
        names = list(som.feature_names or map(som.feature_label, range(som.n_features)))
        own = {
            "size": self.sizes,
            "share": self.sizes / self.sizes.sum(),
            "set apart by": ["; ".join(self.distinctions(g)) for g in range(len(self.sizes))],
        }
        own = {name + "_" * (name in names): values for name, values in own.items()}
        frame: Any = pandas.concat(
            [pandas.DataFrame(own), pandas.DataFrame(self.typical, columns=names)], axis=1
        )
        frame.attrs["whole"] = dict(zip(names, self.whole.tolist(), strict=True))
        return frame.rename_axis("segment")  # type: ignore[no-any-return]

    def __str__(self) -> str:
        shares = self.sizes / self.sizes.sum()
        lines = [
            f"{group:7}{size:12,.0f}{share:8.1%}  {'; '.join(self.distinctions(group))}"
            for group, (size, share) in enumerate(zip(self.sizes, shares, strict=True))
        ]
        return "\n".join(["segment        size   share  set apart by", *lines])


def spelt(som: Map, feature: int, value: float) -> str:
    """Write a feature's value: as a share for a level, as a day for a date, else to four digits."""
    column = som.columns.used[som.sources[feature]] if som.columns else None
    if np.isnan(value):
        return "unknown"
    if column and column.is_date:
        return str(np.datetime64(round(value), "D"))
    if column and column.levels:
        return f"{value:.0%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
