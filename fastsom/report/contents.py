"""All that a report shows, from one assessment of the map."""

from typing import Any

import numpy as np

from fastsom.analysis.described import annotations, described, with_described, without_other_columns
from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.analysis.segments.points import Space, sample_size
from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import Segments, map_of, segments_of
from fastsom.analysis.tally import tally
from fastsom.data.intake import as_source
from fastsom.data.table import Table
from fastsom.model import Map
from fastsom.quality.assessment import Assessment, Searched
from fastsom.report.cells import FEWEST_ROWS, Cells
from fastsom.report.rows import listing


class Contents:
    """A map with its segments, findings and cells, and if asked its rows.

    Every figure of the rows that the page shows by unit or by segment comes from `cells`.

    Parameters
    ----------
    as_written : Table, optional
        Where to find the identifiers and the columns to describe, if not in `X`.
    """

    def __init__(
        self,
        given: Map | Segments,
        X: Any,
        sample_weight: Any = None,
        n_jobs: int | None = None,
        *,
        rows: bool = False,
        describe: Any = None,
        as_written: Table | None = None,
    ) -> None:
        self.som = som = map_of(given)
        source = as_source(X, sample_weight, axes=som.feature_axes)
        written = as_written or source
        asked = described(describe, annotations(X, written), written, som.column_labels)
        source = without_other_columns(som, source)

        needs_winners = rows or asked or (source.is_resident and not source.is_mapped)
        more = [Searched.outlier_scores] if needs_winners else []
        self.found = found = Assessment(som, source, None, n_jobs, sample_size(som), *more)
        self.findings = findings_of(found)
        if not isinstance(given, Segments):
            space = Space(som, found.threads)
            given = segments_of(som, space, space.of_sample(*found.sample[:2]), None)
        self.segments = given

        winners: Any = None
        if needs_winners:
            winners, scores = map(np.concatenate, zip(*found.more[0], strict=True))
        means = tally(som, source, found.threads, winners)
        means = with_described(means, asked, source, winners, found.threads)
        self.cells = Cells(som, given.unit_labels, means, 0 if rows else FEWEST_ROWS, found.threads)
        self.profiles = Profiles(self.cells.tally, self.cells.segments)
        self.rows = listing(som, written, asked, winners, scores) if rows else None
