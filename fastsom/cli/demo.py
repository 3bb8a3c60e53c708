"""``fastsom demo``: the main job, on real data."""

import argparse
import sys
import textwrap
from pathlib import Path
from typing import Any

import fastsom
from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.cli import outputs
from fastsom.report import page
from fastsom.report.contents import Contents
from fastsom.runtime.extras import require


def add_to(commands: Any) -> None:
    """Register the command."""
    parser = commands.add_parser("demo", help="find the segments of real data, and write a report")
    parser.add_argument("-o", "--output", type=Path, default="wine.html", help="default: wine.html")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Segment the wine data that scikit-learn ships, judge the map, and write its report."""
    require("bokeh")
    outputs.check_output(options, "report")
    wine = require("sklearn.datasets").load_wine()
    print("The first run compiles the kernels, which takes some seconds.", file=sys.stderr)
    segments = fastsom.segment(wine.data, feature_names=wine.feature_names)
    contents = Contents(segments, wine.data)
    page.write(contents, options.output, "Wines")
    parts = [
        f"{len(wine.data)} wines (UCI Machine Learning Repository), with no scaling and no labels.",
        segments,
        contents.profiles.table(segments.names),
        textwrap.fill(verdict(contents.assessment, contents.findings), 90),
        contents.assessment.decomposition,
        f"Open {options.output} to explore the map.",
    ]
    print(*parts, sep="\n\n")
