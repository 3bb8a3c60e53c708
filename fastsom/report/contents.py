"""All that a report shows, from one assessment of the map."""

from typing import Any

from fastsom.analysis.described import annotations, described, with_described
from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.analysis.sample import sample_size
from fastsom.analysis.segments.find import group_units
from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import Segments
from fastsom.analysis.tally import tally
from fastsom.data.source import Data, Source
from fastsom.model.map import MapLike, encoding_of, map_of
from fastsom.quality.assessment import assess
from fastsom.report.cells import FEWEST_ROWS, Cells
from fastsom.report.rows import listing
from fastsom.runtime.pool import thread_count


class Contents:
    """A map with its segments, findings and cells, and if asked its rows.

    Every figure of the rows that the page shows by unit or by segment comes from `cells`.

    Parameters
    ----------
    as_written : Source, optional
        Where to find the identifiers and the columns to describe, if not in `X`.
    """

    def __init__(
        self,
        given: MapLike,
        X: Data,
        sample_weight: Any = None,
        n_jobs: int | None = None,
        *,
        rows: bool = False,
        describe: Any = None,
        as_written: Source | None = None,
    ) -> None:
        self.som = som = map_of(given)
        encoding = encoding_of(som)
        threads = thread_count(n_jobs)
        source = encoding.source(X, sample_weight)
        written = as_written or source
        asked = described(describe, annotations(X, written), written, encoding)
        source = encoding.own_columns(source)

        # For a file, a winner for each row would make the memory grow with the rows.
        keep_rows = rows or bool(asked) or (source.is_resident and not source.is_mapped)
        self.assessment = assessment = assess(
            som,
            encoding.table(source),
            threads,
            n_sampled=sample_size(som.n_features),
            keep_rows=keep_rows,
        )
        self.findings = findings_of(assessment)
        if not isinstance(given, Segments):
            given = group_units(som, assessment.sample.table, None, threads)
        self.segments = given

        winners = assessment.winners
        means = tally(som, source, threads, winners if keep_rows else None)
        means = with_described(means, asked, source, winners, threads)
        self.cells = Cells(som, given.unit_labels, means, 0 if rows else FEWEST_ROWS, threads)
        self.profiles = Profiles(self.cells.tally, self.cells.segments)
        self.rows = (
            listing(som, written, asked, winners, assessment.outlier_scores) if rows else None
        )
