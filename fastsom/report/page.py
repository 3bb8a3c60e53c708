"""Put a report together, as one HTML page that needs nothing else."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from html import escape
from importlib import resources
from string import Template
from typing import Any

from numpy.typing import ArrayLike

from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.analysis.segments.segments import Segments
from fastsom.model import Map
from fastsom.plot import colors
from fastsom.report.contents import Contents
from fastsom.report.figure import map_item
from fastsom.report.payload import payload
from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.extras import require

_NAMED_COLUMNS, _NOTEBOOK_HEIGHT = 10, 820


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
    som: Map | Segments,
    X: ArrayLike,
    path: PathLike | None = None,
    *,
    rows: bool = False,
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
        Its columns beyond the map's can colour the map too.
    path : path, optional
        The page is one file that opens offline. Without a path, it is returned for a notebook.
    rows : bool
        List up to 20,000 rows with their identifiers: the farthest of each unit. Otherwise the
        page holds no row and no identifier.
    """
    require("bokeh")
    contents = Contents(som, X, sample_weight, n_jobs, rows=bool(rows))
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
    assets, found = resources.files("fastsom").joinpath("report", "assets"), contents.found
    data = json.dumps(
        payload(contents) | {"figure": map_item(contents)}, allow_nan=False, separators=(",", ":")
    )
    measures = [("map", str(contents.som)), ("rows", f"{found.weight:,.10g}")]
    measures += [
        (name.replace("_", " "), f"{value:.4g}") for name, value in asdict(found.summary).items()
    ]
    d = found.decomposition
    measures += [
        (name.replace("_", " "), f"{term.total:.6g} ({share:.1%})")
        for (name, term), share in zip(d.terms.items(), d.shares, strict=True)
    ]
    columns = [
        (c.name, c.role, c.transform, c.reason) for c in (contents.som.columns or {}).values()
    ]
    return Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(title),
        verdict=escape(verdict(found, contents.findings)),
        segments=_segments(contents),
        findings=_findings(contents),
        used=escape(_used(contents.som)),
        measures=_table(measures),
        columns=_table(columns or [(name, "number") for name in contents.som.column_labels]),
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


def _segments(contents: Contents) -> str:
    profiles, palette = contents.profiles, colors.distinct(contents.segments.n_segments)
    return "".join(
        f'<button class="segment" style="border-left-color: {color}"><b>Segment {i}</b> '
        f'<span class="size">{size:,.0f} rows, {size / profiles.sizes.sum():.1%}</span>'
        + "".join(
            f"<small>{escape(text)}</small>"
            for text in profiles.distinctions(i) or ["Much like the whole"]
        )
        + "</button>"
        for i, (size, color) in enumerate(zip(profiles.sizes, palette, strict=True))
    )


def _findings(contents: Contents) -> str:
    buttons = (
        f'<button class="finding"><b>{finding.kind.replace("_", " ").capitalize()}</b>'
        f"<small>{escape(finding.message if contents.has_rows else finding.anonymous)} "
        f"{escape(finding.advice)}</small></button>"
        for finding in contents.findings
    )
    return "".join(buttons) or "<p>None.</p>"


def _used(som: Map) -> str:
    def listed(names: list[str]) -> str:
        more = len(names) - _NAMED_COLUMNS
        return ", ".join(names[:_NAMED_COLUMNS]) + f" and {more:,} more" * (more > 0)

    unused = [name for name, column in (som.columns or {}).items() if not column.features]
    return f"Made from {listed(som.column_labels)}." + f" Not used: {listed(unused)}." * bool(
        unused
    )


def _table(rows: Iterable[Iterable[Any]]) -> str:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    return "".join(f"<tr>{line}</tr>" for line in lines)
