"""A report on a map, as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsom import plot
from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.model import Map
from fastsom.plot.cells import panel_size
from fastsom.quality.assessment import Assessment
from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.extras import require

_MAX_PLANES = 24
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { border-bottom: 1px solid #ccc; padding: .3rem .8rem; text-align: left }
"""


def report(
    som: Map,
    X: ArrayLike,
    path: PathLike,
    *,
    title: str = "Map report",
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> None:
    """Write a map's summary, findings, decomposition and component planes to one HTML file.

    It opens offline and runs no script. An outlier finding quotes a value from `X`. Of more than 24
    features, the planes of those that vary most over the map are shown. Needs matplotlib.
    """
    write(Assessment(som, X, sample_weight, n_jobs), None, path, title)


def write(assessed: Assessment, findings: list[Finding] | None, path: PathLike, title: str) -> None:
    """Write the report on a map that has been assessed."""
    som, d, measures = assessed.som, assessed.decomposition, asdict(assessed.summary)
    findings = findings_of(assessed) if findings is None else findings
    summary = [
        ("map", som),
        ("samples", f"{d.hits.sum():,.10g}"),
        ("empty units", f"{np.count_nonzero(d.hits == 0)} of {len(d.hits)}"),
        *((name.replace("_", " "), f"{value:.4g}") for name, value in measures.items()),
    ]
    terms = [
        (name.replace("_", " "), f"{term.total:.6g}", f"{share:.1%}", f"{relative:.3g}")
        for (name, term), share, relative in zip(d.terms.items(), d.shares, d.relative, strict=True)
    ]
    found = [(finding.kind, f"{finding.severity:.2f}", finding.message) for finding in findings]
    spread = som.prototypes.codebook.var(axis=0) * som.prototypes.weights
    planes = np.sort(np.argsort(-spread, kind="stable")[:_MAX_PLANES]).tolist()

    def picture(alt: str, side: float, columns: int, rows: int, draw: Any, *arguments: Any) -> str:
        width, height = panel_size(som.grid, side)
        figure = require("matplotlib.figure").Figure(
            (width * columns, height * rows), layout="constrained"
        )
        draw(*arguments, ax=figure)
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=90)
        encoded = base64.b64encode(png.getvalue()).decode()
        return f'<img alt="{alt}" src="data:image/png;base64,{encoded}">'

    columns = int(np.ceil(np.sqrt(len(planes))))
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        _table([], summary),
        "<h2>Findings</h2>",
        _table(["kind", "severity", "what and where"], found) if found else "<p>None.</p>",
        picture("The findings on the map", 4.5, 1, 1, plot.findings, som, findings),
        "<h2>Decomposition</h2><p>Data variance measures the fit, neighborhood variance the order, "
        "and neighborhood bias the stress between them. Grey units are empty.</p>",
        _table(["term", "total", "share", "relative to the data's variance"], terms),
        picture("The terms per unit", 3, 2, 2, plot.decomposition, d),
        picture("The terms per feature", 3, 2, 1 + (som.n_features > 8), plot.features, d),
        f"<h2>Component planes</h2><p>{len(planes)} of {som.n_features} features.</p>",
        picture("Planes", 2, columns, -(-len(planes) // columns), plot.components, som, planes),
    ]
    with replacing(path) as file:
        file.write("\n".join(page).encode())


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
