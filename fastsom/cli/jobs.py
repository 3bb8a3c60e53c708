"""``fastsom train``, ``map`` and ``report``."""

import argparse
import json
import math
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import fastsom
from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.cli import tables
from fastsom.geometry.grid import LATTICES, TOPOLOGIES
from fastsom.geometry.neighborhoods import NEIGHBORHOODS
from fastsom.quality.assessment import Assessment
from fastsom.report.page import write
from fastsom.runtime.atomic import replacing
from fastsom.search.metric import METRICS


def add_to(commands: Any) -> None:
    """Register the commands."""
    train = commands.add_parser("train", help="train a map on a data file")
    _add_common(train, "the map to write (.npz)")
    train.add_argument("--columns", nargs="+", metavar="NAME", help="default: all numeric ones")
    train.add_argument("--exclude", nargs="+", metavar="NAME", default=[])
    train.add_argument("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="default: by the data")
    train.add_argument("--lattice", choices=LATTICES, default="rect")
    train.add_argument("--topology", choices=TOPOLOGIES, default="sheet")
    train.add_argument("--epochs", type=int, help="default: 20")
    train.add_argument("--radius", type=float, help="the final radius; default: 1")
    train.add_argument("--neighborhood", choices=NEIGHBORHOODS)
    train.add_argument("--metric", choices=METRICS)
    train.add_argument("--no-standardize", action="store_true", help="keep the columns' own scales")
    train.set_defaults(run=run_train, signature=rb"PK.{28}format_version")
    for name, purpose, output, run, signature in [
        (
            "map",
            "find each row's unit",
            "the CSV file to write",
            run_map,
            rb"(\xef\xbb\xbf)?row,unit,",
        ),
        (
            "report",
            "diagnose a map",
            "the HTML file to write",
            run_report,
            rb'<!doctype html><html lang="en"><meta charset="utf-8">',
        ),
    ]:
        parser = commands.add_parser(name, help=purpose)
        parser.add_argument("map", type=Path, help="a map from 'fastsom train', or SOM_PAK's .cod")
        _add_common(parser, output)
        parser.set_defaults(run=run, signature=signature)


def _add_common(parser: argparse.ArgumentParser, output: str) -> None:
    tables.add_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument("--jobs", type=int, metavar="N", help="threads; default: all cores")


def _shape(text: str) -> tuple[int, ...]:
    sides = text.lower().replace(",", "x").split("x")
    if not all(side.strip().isdecimal() for side in sides):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape such as 20x30")
    return tuple(map(int, sides))


def _check_output(options: argparse.Namespace) -> None:
    """Refuse to replace any file but an earlier output of the same command."""
    output = options.output
    if not output.resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {output}: its folder does not exist")
    for source in (options.data, getattr(options, "map", options.data)):
        if output.exists() and source.exists() and output.samefile(source):
            raise ValueError(f"{output} is an input; choose another file for --output")
    if output.is_file():
        with output.open("rb") as file:
            start = file.read(512)
        if start and not re.match(options.signature, start, re.DOTALL):
            raise FileExistsError(
                f"{output} exists, and is no output of this command; delete it or change --output"
            )


def run_train(options: argparse.Namespace) -> None:
    """Train, save, and print how good the map is."""
    _check_output(options)
    sheet = tables.read(options, options.columns, options.exclude)
    settings = {name: getattr(options, name) for name in ("radius", "neighborhood", "metric")}
    settings |= {
        "n_jobs": options.jobs,
        "feature_weights": None if options.no_standardize else "standardize",
    }
    shape = options.shape or fastsom.train(sheet.table, epochs=0, **settings).grid.shape
    if not options.shape and (options.lattice, options.topology) == ("hex", "torus"):
        shape = shape[0] + shape[0] % 2, shape[1]
    grid = fastsom.Grid(shape, options.lattice, options.topology)
    som = fastsom.train(sheet.table, grid, options.epochs, progress=True, **settings)
    fastsom.save(som, options.output)
    _conclude(som, sheet, options)


def _map_and_data(options: argparse.Namespace) -> tuple[fastsom.Map, tables.Sheet]:
    _check_output(options)
    read = fastsom.sompak.read_map if options.map.suffix.lower() == ".cod" else fastsom.load
    som = read(options.map)
    return som, tables.read(options, som.feature_names)


def run_map(options: argparse.Namespace) -> None:
    """Write each row's unit, its place on the grid and its distance. A row with none has blanks."""
    som, sheet = _map_and_data(options)
    units, distances = (found[:, 0] for found in som.nearest(sheet.table, 1, n_jobs=options.jobs))
    axes = ("grid_plane", "grid_row", "grid_column")[-len(som.grid.shape) :]
    places = [
        ",".join(map(str, (unit, *place))) for unit, place in enumerate(np.ndindex(som.grid.shape))
    ]
    blank = "-1," + "," * len(axes)
    with replacing(options.output) as file:
        file.write((",".join(["row", "unit", *axes, "distance"]) + "\n").encode())
        for row, (unit, distance) in enumerate(
            zip(units.tolist(), distances.tolist(), strict=True), 1
        ):
            file.write(
                (
                    f"{row},{places[unit]},{distance!r}\n" if unit >= 0 else f"{row},{blank}\n"
                ).encode()
            )
    print(f"Wrote {options.output}.", file=sys.stderr)
    if options.json:
        _print_json(sheet, options, {"unmapped_rows": int((units < 0).sum())})


def run_report(options: argparse.Namespace) -> None:
    """Write the HTML report, and print its essentials."""
    som, sheet = _map_and_data(options)
    _conclude(som, sheet, options, report=True)


def _conclude(
    som: fastsom.Map, sheet: tables.Sheet, options: argparse.Namespace, *, report: bool = False
) -> None:
    found = Assessment(som, sheet.table, None, options.jobs)
    summary, d, findings = found.summary, found.decomposition, findings_of(found)
    if report:
        write(found, findings, options.output, options.data.name)
    print(f"Wrote {options.output}.", file=sys.stderr)
    if not options.json:
        print(som, summary, d, "\n".join(map(str, findings)) or "No findings.", sep="\n\n")
        return
    measures = {
        name: value if math.isfinite(value) else None for name, value in asdict(summary).items()
    }
    terms = {name: term.total for name, term in {"total": d, **d.terms}.items()}
    results = {"shape": som.grid.shape, **measures, "distortion": terms}
    _print_json(sheet, options, results | {"findings": [asdict(finding) for finding in findings]})


def _print_json(sheet: tables.Sheet, options: argparse.Namespace, results: dict[str, Any]) -> None:
    data = {"rows": len(sheet.values), "columns": sheet.names, "left_out": sheet.left_out}
    print(json.dumps({"output": str(options.output), **data, **results}))
