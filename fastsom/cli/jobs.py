"""``fastsom train``, ``map`` and ``report``."""

import argparse
import json
import math
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import fastsom
from fastsom.analysis import files
from fastsom.analysis.diagnosis.diagnose import assess, findings_of
from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import map_of
from fastsom.analysis.tally import tally
from fastsom.cli import data, outputs
from fastsom.cli.reading.options import add_options
from fastsom.data.columns.column import ROLES
from fastsom.geometry.grid import LATTICES, TOPOLOGIES
from fastsom.geometry.neighborhoods import NEIGHBORHOODS
from fastsom.model import results
from fastsom.quality.assessment import Assessment
from fastsom.report import page
from fastsom.report.contents import Contents
from fastsom.runtime.arrays import NO_UNIT
from fastsom.runtime.extras import require
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import METRICS
from fastsom.search.searcher import at_winners


def add_to(commands: Any) -> None:
    """Register the commands."""
    train = commands.add_parser("train", help="train a map on a data file")
    _add_common(train, "the map to write (.npz)")
    train.add_argument("--columns", nargs="+", metavar="NAME", help="train only on these")
    train.add_argument("--exclude", nargs="+", metavar="NAME", default=[])
    train.add_argument(
        "--role", nargs="+", type=_role, default=[], metavar="NAME=ROLE", help=", ".join(ROLES)
    )
    train.add_argument("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="default: by the data")
    train.add_argument("--lattice", choices=LATTICES, default="rect")
    train.add_argument("--topology", choices=TOPOLOGIES, default="sheet")
    train.add_argument("--epochs", type=int, help="passes over all rows")
    train.add_argument("--radius", type=float, help="the final radius")
    train.add_argument("--neighborhood", choices=NEIGHBORHOODS)
    train.add_argument("--metric", choices=METRICS)
    train.add_argument("--no-standardize", action="store_true", help="keep the columns' own scales")
    train.add_argument("--tune", action="store_true", help="choose the grid and radius by trial")
    train.add_argument("--segments", type=_segments, metavar="auto|N", help="group the units")
    train.set_defaults(run=run_train)
    for name, purpose, output, run in [
        ("map", "find each row's unit", "the CSV file to write", run_map),
        ("report", "diagnose a map", "the HTML file to write", run_report),
    ]:
        parser = commands.add_parser(name, help=purpose)
        parser.add_argument("map", type=Path, help="a map from 'fastsom train', or SOM_PAK's .cod")
        _add_common(parser, output)
        parser.set_defaults(run=run)
    parser.add_argument("--rows", action="store_true", help="put rows and identifiers in the page")
    parser.add_argument("--describe", nargs="+", metavar="NAME", help="show these columns too")


def _add_common(parser: argparse.ArgumentParser, output: str) -> None:
    add_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument("--jobs", type=int, metavar="N", help="threads; default: all cores")


def _shape(text: str) -> tuple[int, ...]:
    sides = text.lower().replace(",", "x").split("x")
    if not all(side.strip().isdecimal() for side in sides):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape such as 20x30")
    return tuple(map(int, sides))


def _segments(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither auto nor a number")
    return text if text == "auto" else int(text)


def _role(text: str) -> tuple[str, str]:
    name, _, role = text.rpartition("=")
    if role not in ROLES:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not NAME=ROLE, with one of {', '.join(ROLES)}"
        )
    return name, role


def run_train(options: argparse.Namespace) -> None:
    """Train, save, and print how good the map is."""
    outputs.check_output(options, "train")
    given, columns = data.for_training(options)
    table: Any = columns.encode(given.table)
    stored = _trained(table, options)
    files.write(stored, options.output, {"reading": json.dumps(given.reading)})
    found = assess(map_of(stored), table, None, options.jobs)
    _conclude(stored, found, findings_of(found), given, options)


def _trained(table: Any, options: argparse.Namespace) -> fastsom.Map | fastsom.Segments:
    settings = {
        "neighborhood": options.neighborhood,
        "metric": options.metric,
        "n_jobs": options.jobs,
    }
    grid, count = options.shape, None if options.segments == "auto" else options.segments
    has_form = (options.lattice, options.topology) != ("rect", "sheet")
    if options.tune:
        if has_form or options.radius is not None or options.epochs is not None:
            raise ValueError("--tune chooses the lattice, topology, radius and epochs itself")
        tuning = fastsom.tune(table, grid and math.prod(grid), progress=True, **settings)
        print(tuning, file=sys.stderr)
        if options.segments is None:
            return tuning.best
        return fastsom.segment(table, count, tuning.best, n_jobs=options.jobs)
    if grid or has_form:
        shape = grid or fastsom.train(table, epochs=0, **settings).grid.shape
        if not grid and (options.lattice, options.topology) == ("hex", "torus"):
            shape = shape[0] + shape[0] % 2, shape[1]
        grid = fastsom.Grid(shape, options.lattice, options.topology)
    settings |= {"grid": grid, "epochs": options.epochs, "progress": True}
    settings |= {} if options.radius is None else {"radius": options.radius}
    if options.segments is None:
        return fastsom.train(table, **settings)
    return fastsom.segment(table, count, **settings)


def _stored_and_data(
    options: argparse.Namespace,
) -> tuple[fastsom.Map | fastsom.Segments, data.Data]:
    if options.map.suffix.lower() == ".cod":
        som = fastsom.sompak.read_map(options.map)
        return som, data.for_map(options, som, {})
    stored, arrays = files.read(options.map)
    reading = json.loads(arrays["reading"].item()) if "reading" in arrays else {}
    return stored, data.for_map(options, map_of(stored), reading)


def run_map(options: argparse.Namespace) -> None:
    """Write each row's unit, place and distance, and its identifiers as the file spells them."""
    outputs.check_output(options, "map")
    (stored, given), pl = _stored_and_data(options), require("polars")
    som = map_of(stored)
    placed = results.placed(som, som.table(given.table), thread_count(options.jobs))
    is_mapped, scores = pl.Series(placed["unit"] != NO_UNIT), placed.pop("outlier_score")
    columns = {"row": np.arange(1, len(scores) + 1), "unit": placed.pop("unit")}
    columns |= {name: pl.Series(each).set(~is_mapped, None) for name, each in placed.items()}
    carried = results.carried(som, given.table, [*columns, "outlier_score", "segment"])
    columns |= {name: given.spelled(position) for name, position in carried.items()}
    if isinstance(stored, fastsom.Segments):
        columns["segment"] = at_winners(stored.unit_labels, columns["unit"], NO_UNIT)
    columns["outlier_score"] = pl.Series(scores).fill_nan(None)
    outputs.write_csv(pl.DataFrame(columns), options.output)
    print(f"Wrote {options.output}.", file=sys.stderr)
    if options.json:
        _print_json(given, options, {"unmapped_rows": int((~is_mapped).sum())})


def run_report(options: argparse.Namespace) -> None:
    """Write the HTML report, and print its essentials."""
    outputs.check_output(options, "report")
    stored, given = _stored_and_data(options)
    needs_others = options.rows or options.describe
    contents = Contents(
        stored,
        given.table,
        n_jobs=options.jobs,
        rows=options.rows,
        describe=options.describe,
        as_written=given.as_written(map_of(stored), options.describe or ())
        if needs_others
        else None,
    )
    page.write(contents, options.output, options.data.name)
    _conclude(stored, contents.found, contents.findings, given, options)


def _conclude(
    stored: fastsom.Map | fastsom.Segments,
    found: Assessment,
    findings: list[fastsom.Finding],
    given: data.Data,
    options: argparse.Namespace,
) -> None:
    som, summary, d = found.som, found.summary, found.decomposition
    profiles = None
    if isinstance(stored, fastsom.Segments):
        profiles = Profiles(tally(som, given.table, found.threads), stored.unit_labels)
    print(f"Wrote {options.output}.", file=sys.stderr)
    if not options.json:
        parts = [verdict(found, findings), *([stored, profiles] if profiles else [som]), summary, d]
        print(*parts, "\n".join(map(str, findings)) or "No findings.", sep="\n\n")
        return
    measures = {
        name: value if math.isfinite(value) else None for name, value in asdict(summary).items()
    }
    terms = {name: term.total for name, term in {"total": d, **d.terms}.items()}
    listed = [asdict(each) | {"rows": [row + 1 for row in each.rows]} for each in findings]
    facts = {"shape": som.grid.shape, **measures, "distortion": terms}
    if profiles:
        facts["segments"] = [
            {"size": size, "set_apart_by": profiles.distinctions(i)}
            for i, size in enumerate(profiles.sizes.tolist())
        ]
    _print_json(given, options, facts | {"verdict": verdict(found, findings), "findings": listed})


def _print_json(given: data.Data, options: argparse.Namespace, facts: dict[str, Any]) -> None:
    print(json.dumps({"output": str(options.output), **given.facts(), **facts}))
