"""What sets a group of units apart from the whole."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.analysis.tally import Tally
from fastsom.runtime.arrays import Floats, Indices, first_of_each, summed
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    import pandas as pd

# A smaller difference, in standard deviations, is hard to see in the rows.
_NOTABLE = 0.3
# More columns than this do not fit on a line.
_MOST_NAMED = 3
# Dates are counted in days.
_SECONDS_A_DAY = 86_400


class Profiles:
    """Per group and variable: the `means` in the user's units, and their `scores` in sds."""

    def __init__(self, tally: Tally, labels: Indices) -> None:
        self.tally = tally
        self.sizes = np.bincount(labels, tally.hits)
        self.means = tally.means_by(labels)
        self.scores = tally.scores(self.means)
        self._known = summed(tally.weights, labels)

    def distinctions(self, group: int) -> list[str]:
        """Describe the few columns that set a group apart, the most telling first."""
        tally = self.tally
        telling = self._marks(group)
        order = np.argsort(-telling, kind="stable")
        leading = first_of_each(order, tally.sources)[:_MOST_NAMED]
        return [
            f"{tally.names[i]}: {tally.spelled(i, self.means[group, i])} "
            f"against {tally.spelled(i, tally.whole[i])}"
            for rank, i in enumerate(leading.tolist())
            if telling[i] > (_NOTABLE if rank else 0)
        ]

    def _marks(self, group: int) -> Floats:
        """Return by how many sds a group differs both from the other rows and from most groups.

        The first alone would tell a large group by what a small one has and it lacks.
        """
        scores = self.scores[group]
        is_other = (np.arange(len(self.sizes)) != group) & (self.sizes > 0)
        if not is_other.any():
            return np.zeros(len(scores))
        from_rest = np.abs(scores) * self.sizes.sum() / self.sizes[is_other].sum()
        from_each = np.sign(scores) * (scores - self.scores[is_other])
        marks = np.minimum(from_rest, np.quantile(from_each, 0.5, axis=0, method="lower"))
        # A group in the middle of all others has no such mark, and is told by the first alone.
        marks = np.maximum(marks, np.minimum(from_rest, 1) * _NOTABLE)
        # A column that few of its rows have says as little about it.
        marks *= self._known[group] / (self.sizes[group] or 1)
        # A category is told by the level that the group has more of.
        is_lacking = self.tally.is_level & (scores < 0)
        has_levels = np.bincount(self.tally.sources)[self.tally.sources] > 1
        return np.asarray(np.where(is_lacking & has_levels, 0, marks))

    def to_frame(self, plain_names: Sequence[str] | None, groups: Sequence[str]) -> "pd.DataFrame":
        """Return the frame that `Segments.profile` describes. A plain map gives the names."""
        pandas = require("pandas")
        names = self.tally.names.copy()
        names[: len(plain_names or ())] = plain_names or ()
        own = {
            "size": self.sizes,
            "share": self.sizes / self.sizes.sum(),
            "set apart by": ["; ".join(self.distinctions(g)) for g in range(len(self.sizes))],
        }
        own = {f"{name}_" if name in names else name: values for name, values in own.items()}
        means = pandas.DataFrame(np.vstack([self.means, self.tally.whole]))
        for column, first in zip(self.tally.columns, self.tally.firsts, strict=True):
            if column.is_date:
                means[first] = pandas.to_datetime((means[first] * _SECONDS_A_DAY).round(), unit="s")
        means.columns = names
        frame: Any = pandas.concat([pandas.DataFrame(own), means[:-1]], axis=1)
        if groups:
            frame.index = list(groups)
        frame.attrs["whole"] = means.iloc[-1].to_dict()
        return frame.rename_axis("segment")  # type: ignore[no-any-return]

    def table(self, groups: Sequence[str]) -> str:
        """Write a line for each group, under these names."""
        shares = self.sizes / self.sizes.sum()
        width = max(map(len, ("segment", *groups)))
        lines = [
            f"{name:{width}}{size:12,.0f}{share:8.1%}  {'; '.join(self.distinctions(group))}"
            for group, (name, size, share) in enumerate(
                zip(groups, self.sizes, shares, strict=False)
            )
        ]
        return "\n".join([f"{'segment':{width}}        size   share  set apart by", *lines])
