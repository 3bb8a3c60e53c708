"""Put a report together, as one HTML page that needs nothing else."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from html import escape
from importlib import resources
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.data.columns import Column
from fastsom.data.source import Data
from fastsom.model.map import Map, MapLike, encoding_of
from fastsom.plot import colors
from fastsom.report.cells import FEWEST_ROWS
from fastsom.report.contents import Contents
from fastsom.report.figure import map_item
from fastsom.report.payload import payload
from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.extras import require

# More names than this would push the map out of its panel.
_NAMED_COLUMNS = 10
# In pixels: enough for the page without its footer.
_NOTEBOOK_HEIGHT = 820


@dataclass(frozen=True, repr=False)
class Report:
    """A page that shows itself in a notebook."""

    html: str

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {_NOTEBOOK_HEIGHT}px; border: 0"
        sandbox = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{sandbox}" style="{style}" srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return "Report: it shows in a notebook; elsewhere, give fastsom.report a path"


def report(
    som: MapLike,
    X: Data,
    path: PathLike | None = None,
    *,
    rows: bool = False,
    describe: Any = None,
    title: str = "Map report",
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Report | None:
    """Write a page on which to explore a map, its segments and its findings. It needs Bokeh.

    Parameters
    ----------
    som : Map or Segments
        For a map, the segments are found as `segment` would.
    X : array-like
    path : path, optional
        The page is one file that opens offline. Without a path, it is returned for a notebook.
    rows : bool
        List the rows with their identifiers, up to 250,000, and show each unit by itself. Otherwise
        the page holds only sums over cells of at least five rows.
    describe : list of str, or frame, optional
        More columns to show: by their names in `X` or in an AnnData's ``obs``, or as a frame with
        the same rows. Without that, the page has only the columns that the map was trained on.
    """
    require("bokeh")
    contents = Contents(som, X, sample_weight, n_jobs, rows=bool(rows), describe=describe)
    if path is None:
        return Report(html(contents, title))
    write(contents, path, title)
    return None


def write(contents: Contents, path: PathLike, title: str) -> None:
    """Write the page."""
    page = html(contents, title).encode(errors="replace")
    with replacing(path) as file:
        file.write(page)


def html(contents: Contents, title: str) -> str:
    """Fill in the template. The user's text is escaped here, or set as text by the script."""
    assets = resources.files("fastsom").joinpath("report", "assets")
    assessment = contents.assessment
    data = json.dumps(
        payload(contents) | {"figure": map_item(contents)}, allow_nan=False, separators=(",", ":")
    )
    measures = [("map", str(contents.som)), ("rows", f"{assessment.weight:,.10g}")]
    measures += [
        (name.replace("_", " "), f"{value:.4g}")
        for name, value in asdict(assessment.summary).items()
    ]
    d = assessment.decomposition
    measures += [
        (name.replace("_", " "), f"{term.total:.4g} ({share:.1%})")
        for (name, term), share in zip(d.terms.items(), d.shares, strict=True)
    ]
    columns = [(c.name, c.role, c.transform, c.reason) for c in _not_ignored(contents.som)]
    return Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(title),
        verdict=escape(verdict(assessment, contents.findings)),
        segments=_segments(contents),
        findings=_findings(contents),
        used=escape(_used(contents.som)),
        privacy=assets.joinpath(_privacy_note(contents)).read_text("utf-8"),
        measures=_table(measures),
        columns=_table(columns),
        style=assets.joinpath("page.css").read_text("utf-8"),
        bokeh="\n".join(
            require("bokeh.resources")
            .Resources("inline", components=["bokeh"], log_level="warn")
            .js_raw
        ),
        data=data.replace("<", "\\u003c"),
        script="\n".join(
            assets.joinpath(name).read_text("utf-8") for name in ("rows.js", "page.js")
        ),
    )


def _privacy_note(contents: Contents) -> str:
    return "with-rows.html" if contents.rows else "without-rows.html"


def _segments(contents: Contents) -> str:
    profiles, labels = contents.profiles, contents.segments.unit_labels
    hosts = contents.cells.segments[np.unique(labels, return_index=True)[1]].tolist()
    cards = []
    for segment, color in enumerate(colors.distinct(len(hosts))):
        if hosts[segment] == segment:
            count = profiles.sizes[segment]
            size = f"{count:,.0f} rows, {count / profiles.sizes.sum():.1%}"
            lines = profiles.distinctions(segment) or ["Much like the whole"]
        else:
            size = f"under {FEWEST_ROWS} rows"
            lines = [f"Counted with segment {hosts[segment]}"]
        cards.append(
            f'<button class="segment" style="border-left-color: {color}">'
            f'<b>{escape(_title(contents, segment))}</b> <span class="size">{size}</span>'
            f"{''.join(f'<small>{escape(line)}</small>' for line in lines)}</button>"
        )
    return "".join(cards)


def _title(contents: Contents, segment: int) -> str:
    name = contents.segments.names[segment]
    return f"Segment {segment}" if name == str(segment) else f"{segment}: {name}"


def _findings(contents: Contents) -> str:
    buttons = (
        f'<button class="finding"><b>{finding.kind.replace("_", " ").capitalize()}</b>'
        f"<small>{escape(_told(finding, contents))}</small></button>"
        for finding in contents.findings
    )
    return "".join(buttons) or "<p>None.</p>"


def _told(finding: Finding, contents: Contents) -> str:
    """Spell a finding, without what it says of a few rows if the page holds none."""
    units = list(finding.units)
    if contents.rows:
        text = finding.message
    elif len(units) < FEWEST_ROWS and contents.cells.is_small[units].any():
        text = f"It is about a unit of fewer than {FEWEST_ROWS} rows."
    else:
        text = finding.anonymous
    if text == finding.message:
        return f"{text} {finding.advice}"
    return f"{text} fastsom.diagnose gives the details, and says what to do."


def _not_ignored(som: Map) -> list[Column]:
    return [column for column in encoding_of(som).columns.values() if column.role != "ignore"]


def _used(som: Map) -> str:
    def listed(names: list[str]) -> str:
        first = ", ".join(names[:_NAMED_COLUMNS])
        n_more = len(names) - _NAMED_COLUMNS
        return f"{first} and {n_more:,} more" if n_more > 0 else first

    text = f"Made from {listed(encoding_of(som).column_labels)}."
    unused = [column.name for column in _not_ignored(som) if not column.features]
    return f"{text} Not used: {listed(unused)}." if unused else text


def _table(rows: Iterable[Iterable[Any]]) -> str:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    return "".join(f"<tr>{line}</tr>" for line in lines)
