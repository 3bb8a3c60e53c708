"""``fastsom train``, ``map`` and ``report``."""

import argparse
import json
import math
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

import fastsom
from fastsom.analysis import files
from fastsom.analysis.described import tally_with
from fastsom.analysis.diagnosis.diagnose import assess_for_diagnosis, findings_of
from fastsom.analysis.diagnosis.verdict import verdict
from fastsom.analysis.files import Stored
from fastsom.analysis.monitoring.fit import FALSE_ALARMS, learn
from fastsom.analysis.monitoring.monitor import checked, contents_of
from fastsom.analysis.request import Request
from fastsom.analysis.segments.find import find_segments
from fastsom.analysis.segments.profiles import Profiles
from fastsom.analysis.segments.segments import legend_of
from fastsom.analysis.tuning.tune import find_best
from fastsom.cli import data, outputs
from fastsom.data import checks
from fastsom.data.columns.column import ROLES
from fastsom.data.source import Source
from fastsom.geometry.grid import LATTICES, TOPOLOGIES
from fastsom.geometry.neighborhoods import NEIGHBORHOODS
from fastsom.model import results
from fastsom.model.map import encoding_of, map_of, searcher_of
from fastsom.quality.assessment import Assessment
from fastsom.reading.options import add_options
from fastsom.report import page
from fastsom.report.contents import Contents
from fastsom.runtime.arrays import NO_UNIT, Array
from fastsom.runtime.extras import require
from fastsom.search.metric import METRICS
from fastsom.training.batch import fit
from fastsom.training.problem import prepare
from fastsom.training.watching import Watch

# These follow a row's identifiers in the file that `map` writes.
_LAST = "segment", "segment_name", "confidence", "outlier_score", "score", "alarm", "column"


def add_to(commands: Any) -> None:
    """Register the commands."""
    train = commands.add_parser("train", help="train a map on a data file")
    _add_common(train, "the map to write (.npz)")
    train.add_argument("--columns", nargs="+", metavar="NAME", help="train only on these")
    train.add_argument("--exclude", nargs="+", metavar="NAME", default=[])
    train.add_argument(
        "--role",
        nargs="+",
        type=_role,
        default=[],
        metavar="NAME=ROLE",
        help=f"{', '.join(ROLES)}, or ordered levels such as 'low<mid<high'",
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
    job = train.add_mutually_exclusive_group()
    job.add_argument("--segments", type=_segments, metavar="auto|N", help="group the units")
    job.add_argument("--monitor", action="store_true", help="take the rows as normal ones")
    train.add_argument("--false-alarms", type=float, metavar="SHARE", help="default: 0.01")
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
    parser.add_argument("--weight", metavar="NAME", help="the column that weighs the rows")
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


def _role(text: str) -> tuple[str, str | list[str]]:
    name, _, role = text.rpartition("=")
    if "<" in role:
        return name, role.split("<")
    if role not in ROLES:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not NAME=ROLE, with one of {', '.join(ROLES)}"
        )
    return name, role


def run_train(options: argparse.Namespace) -> None:
    """Train, save, and print how good the map is."""
    outputs.check_output(options, "train")
    if options.false_alarms is not None and not options.monitor:
        raise ValueError("--false-alarms needs --monitor")
    given, columns = data.for_training(options)
    problem = prepare(
        given.table,
        columns=columns,
        metric=options.metric,
        neighborhood=options.neighborhood,
        n_jobs=options.jobs,
    )
    request = Request(given.table, problem, watch=Watch(progress=True))
    request = _tuned(request, options) if options.tune else _as_asked(request, options)
    stored = _made(request, options)
    files.write(stored, options.output, {"reading": json.dumps(given.reading)})
    assessment = assess_for_diagnosis(map_of(stored), problem.table, problem.threads)
    _conclude(stored, assessment, findings_of(assessment), given, options)


def _has_form(options: argparse.Namespace) -> bool:
    return (options.lattice, options.topology) != ("rect", "sheet")


def _tuned(request: Request, options: argparse.Namespace) -> Request:
    if _has_form(options) or options.radius is not None or options.epochs is not None:
        raise ValueError("--tune chooses the lattice, topology, radius and epochs itself")
    n_units = options.shape and math.prod(options.shape)
    tuning = find_best(request.problem, n_units, seed=0, progress=True)
    print(tuning, file=sys.stderr)
    return replace(request, som=tuning.best)


def _as_asked(request: Request, options: argparse.Namespace) -> Request:
    settings: dict[str, Any] = {"epochs": options.epochs}
    if options.shape or _has_form(options):
        shape = options.shape or fit(request.problem, epochs=0).grid.shape
        if not options.shape and (options.lattice, options.topology) == ("hex", "torus"):
            shape = shape[0] + shape[0] % 2, shape[1]  # it needs an even number of rows
        settings["grid"] = fastsom.Grid(shape, options.lattice, options.topology)
    if options.radius is not None:
        settings["radius"] = options.radius
    return replace(request, options=settings)


def _made(request: Request, options: argparse.Namespace) -> Stored:
    if options.monitor:
        rate = FALSE_ALARMS if options.false_alarms is None else options.false_alarms
        return learn(request, rate)
    if options.segments == "auto":
        return find_segments(request, None)
    if options.segments is not None:
        return find_segments(request, checks.integer(options.segments, "n_segments", 1))
    return request.som or request.fit(request.problem)


def _stored_and_data(options: argparse.Namespace) -> tuple[Stored, data.DataFile]:
    if options.map.suffix.lower() == ".cod":
        som = fastsom.sompak.read_map(options.map)
        return som, data.for_map(options, som, {})
    stored, arrays = files.read(options.map)
    reading = json.loads(arrays["reading"].item()) if "reading" in arrays else {}
    som = map_of(stored)
    versions = [int(arrays["format_version"]), *(c.version for c in (som.columns or {}).values())]
    reading |= {"as_version_2": min(versions) <= 2}
    texts = contents_of(stored)[0] if isinstance(stored, fastsom.Monitor) else {}
    return stored, data.for_map(options, som, reading, also=texts)


def run_map(options: argparse.Namespace) -> None:
    """Write each row's unit, place and distance, and its identifiers as the file spells them."""
    outputs.check_output(options, "map")
    (stored, given) = _stored_and_data(options)
    pl = require("polars")
    encoding = encoding_of(map_of(stored))
    placed = _placed(stored, given.table, options.jobs)
    is_mapped = pl.Series(placed["unit"] != NO_UNIT)
    last = {name: placed.pop(name) for name in _LAST if name in placed}
    columns = {"row": np.arange(1, len(is_mapped) + 1), "unit": placed.pop("unit")}
    columns |= {name: pl.Series(each).set(~is_mapped, None) for name, each in placed.items()}
    taken = {*columns, *last}
    for name, position in encoding.carried(given.table).items():
        columns[f"{name}_" if name in taken else name] = given.spelled(position)
    columns |= {name: pl.Series(each, nan_to_null=True) for name, each in last.items()}
    outputs.write_csv(pl.DataFrame(columns), options.output)
    print(f"Wrote {options.output}.", file=sys.stderr)
    facts: dict[str, Any] = {"unmapped_rows": int((~is_mapped).sum())}
    if isinstance(stored, fastsom.Monitor) and is_mapped.any():
        n_alarms = int(last["alarm"].sum())
        drift = stored.drift(given.table, n_jobs=options.jobs)
        facts |= {"alarms": n_alarms, "drift": asdict(drift)}
        if not options.json:
            print(f"{n_alarms:,} of {len(is_mapped):,} rows raise an alarm.\n{drift}")
    if options.json:
        _print_json(given, options, facts)


def _placed(stored: Stored, source: Source, n_jobs: int | None) -> dict[str, Array]:
    if isinstance(stored, fastsom.Monitor):
        return checked(stored, source, n_jobs)
    som = map_of(stored)
    encoding = encoding_of(som)
    segments = legend_of(stored) if isinstance(stored, fastsom.Segments) else None
    searcher = searcher_of(som, n_jobs)
    return results.placed(encoding, searcher, som.grid, encoding.table(source), segments)


def run_report(options: argparse.Namespace) -> None:
    """Write the HTML report, and print its essentials."""
    outputs.check_output(options, "report")
    stored, given = _stored_and_data(options)
    described = [*_to_describe(map_of(stored)), *(options.describe or ())]
    contents = Contents(
        stored,
        given.table,
        n_jobs=options.jobs,
        rows=options.rows,
        describe=options.describe,
        as_written=given.as_written(map_of(stored), described)
        if options.rows or described
        else None,
    )
    page.write(contents, options.output, options.data.name)
    _conclude(stored, contents.assessment, contents.findings, given, options)


def _to_describe(som: fastsom.Map) -> list[str]:
    return [name for name, column in (som.columns or {}).items() if column.role == "describe"]


def _conclude(
    stored: Stored,
    assessment: Assessment,
    findings: list[fastsom.Finding],
    given: data.DataFile,
    options: argparse.Namespace,
) -> None:
    som = assessment.som
    summary = assessment.summary
    d = assessment.decomposition
    about_map = verdict(assessment, findings)
    parts: list[object] = [about_map, som]
    about_segments = {}
    if isinstance(stored, fastsom.Monitor):
        parts.insert(0, stored)
    if isinstance(stored, fastsom.Segments):
        means = tally_with(som, given.table, given.table, None, assessment.threads)
        profiles = Profiles(means, stored.unit_labels)
        parts = [stored, profiles.table(stored.names), about_map]
        about_segments = _facts_of(stored, profiles)
    print(f"Wrote {options.output}.", file=sys.stderr)
    if not options.json:
        print(*parts, summary, d, "\n".join(map(str, findings)) or "No findings.", sep="\n\n")
        return
    measures = {
        name: value if math.isfinite(value) else None for name, value in asdict(summary).items()
    }
    terms = {name: term.total for name, term in {"total": d, **d.terms}.items()}
    listed = [asdict(each) | {"rows": [row + 1 for row in each.rows]} for each in findings]
    facts = {"shape": som.grid.shape, **measures, "distortion": terms}
    _print_json(given, options, facts | about_segments | {"verdict": about_map, "findings": listed})


def _facts_of(segments: fastsom.Segments, profiles: Profiles) -> dict[str, Any]:
    listed = [
        {
            "name": segments.names[number],
            "size": float(profiles.sizes[number]),
            "stability": None if math.isnan(stability) else stability,
            "set_apart_by": profiles.distinctions(number),
        }
        for number, stability in enumerate(segments.stability.tolist())
    ]
    return {"segments": listed, "segments_verdict": segments.verdict}


def _print_json(given: data.DataFile, options: argparse.Namespace, facts: dict[str, Any]) -> None:
    print(json.dumps({"output": str(options.output), **given.facts(), **facts}))
