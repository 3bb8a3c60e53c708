"""What sets a group of units apart from the whole."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.analysis.tally import Tally
from fastsom.runtime.arrays import Indices
from fastsom.runtime.extras import require

if TYPE_CHECKING:
    import pandas as pd

# A smaller difference, in standard deviations, is hard to see in the rows.
_NOTABLE = 0.3
# More columns than this do not fit on a line.
_MOST_NAMED = 3


class Profiles:
    """Per group and variable: the `means` in the user's units, and their `scores` in sds."""

    def __init__(self, tally: Tally, labels: Indices) -> None:
        self.tally = tally
        self.sizes = np.bincount(labels, tally.hits)
        self.means = tally.means_by(labels)
        self.scores = tally.scores(self.means)

    def distinctions(self, group: int) -> list[str]:
        """Describe the few columns that set a group apart, the most telling first."""
        tally, scores = self.tally, self.scores[group]
        # A category is told by the level that the group has more of.
        telling = np.where(tally.is_level, scores, np.abs(scores))
        order = np.argsort(-telling, kind="stable")
        firsts = np.sort(np.unique(tally.sources[order], return_index=True)[1])
        return [
            f"{tally.names[i]}: {tally.spelled(i, self.means[group, i])} "
            f"against {tally.spelled(i, tally.whole[i])}"
            for i in order[firsts[:_MOST_NAMED]].tolist()
            if telling[i] > _NOTABLE
        ]

    def to_frame(self, plain_names: Sequence[str] | None) -> "pd.DataFrame":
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
        frame: Any = pandas.concat(
            [pandas.DataFrame(own), pandas.DataFrame(self.means, columns=names)], axis=1
        )
        frame.attrs["whole"] = dict(zip(names, self.tally.whole.tolist(), strict=True))
        return frame.rename_axis("segment")  # type: ignore[no-any-return]

    def __str__(self) -> str:
        shares = self.sizes / self.sizes.sum()
        lines = [
            f"{group:7}{size:12,.0f}{share:8.1%}  {'; '.join(self.distinctions(group))}"
            for group, (size, share) in enumerate(zip(self.sizes, shares, strict=True))
        ]
        return "\n".join(["segment        size   share  set apart by", *lines])
