"""`Columns`: the role and transform of each column of a table."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from fastsom.data.columns.column import Column
from fastsom.data.labels import Names
from fastsom.runtime.arrays import Array, Floats, Indices

# A printed table of more columns would not fit on a screen.
_MOST_PRINTED = 60
# More close calls than this would bury what is printed beside them.
_MOST_CLOSE_CALLS = 10


class Columns(Mapping[str, Column]):
    """The role and transform of each column of a table, by name. Print it to see them.

    Attributes
    ----------
    used : tuple of Column
        Those that give features.
    carried : tuple of Column
        The identifiers and dates, which are carried to the results.
    """

    def __init__(self, columns: Iterable[Column]) -> None:
        listed = list(columns)
        self._columns = {column.name: column for column in listed}
        self.used = tuple(column for column in listed if column.features)
        self.carried = tuple(column for column in listed if column.role in ("identifier", "date"))
        if not self.used:
            raise ValueError(f"there is no numeric column or category to train on:\n{self}")

    def __getitem__(self, name: str) -> Column:
        return self._columns[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        shown = list(self.values())[:_MOST_PRINTED]
        rows = [("column", "role", "transform", "why")]
        rows += [(column.name, column.role, column.transform, column.reason) for column in shown]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if len(self) > len(shown):
            lines.append(f"and {len(self) - len(shown):,} more")
        return "\n".join(lines)

    @property
    def close_calls(self) -> list[str]:
        """A sentence for each column whose role could as well be another."""
        doubtful = [column for column in self.values() if column.is_close_call]
        lines = [
            f"Close call: {column.name} has the role {column.role}, because {column.reason}."
            for column in doubtful[:_MOST_CLOSE_CALLS]
        ]
        if len(doubtful) > len(lines):
            lines.append(f"So are {len(doubtful) - len(lines):,} more columns.")
        return lines

    @cached_property
    def feature_names(self) -> Names:
        """A name for each feature."""
        return tuple(name for column in self.used for name in column.features)

    @cached_property
    def sources(self) -> Indices:
        """For each feature, the place of its column among the `used`."""
        return np.repeat(np.arange(len(self.used)), [len(column.features) for column in self.used])

    @property
    def weights(self) -> Floats:
        """The weight of each feature."""
        return np.array([column.weight for column in self.used])[self.sources]

    def restored(self, points: Floats) -> Floats:
        """Bring features back to the user's units. Those of a category stay the levels' shares."""
        restored = np.array(points, float)
        for feature, source in enumerate(self.sources.tolist()):
            column = self.used[source]
            if column.knee or column.fences:
                restored[:, feature] = column.restored(restored[:, feature])
        return restored

    def split(self, points: Floats) -> list[Floats]:
        """Return the features of each used column."""
        return np.split(points, np.flatnonzero(np.diff(self.sources)) + 1, axis=1)

    def decoded(self, points: Floats) -> list[Array]:
        """Turn features into the values of each used column."""
        return list(map(Column.decoded, self.used, self.split(points)))
