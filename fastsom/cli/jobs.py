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
from fastsom.analysis.diagnosis.diagnose import findings_of
from fastsom.cli import data, outputs
from fastsom.cli.reading.options import add_options
from fastsom.data.columns.column import ROLES
from fastsom.geometry.grid import LATTICES, TOPOLOGIES
from fastsom.geometry.neighborhoods import NEIGHBORHOODS
from fastsom.model import npz, results
from fastsom.quality.assessment import Assessment
from fastsom.report.page import write
from fastsom.runtime.arrays import NO_UNIT
from fastsom.runtime.extras import require
from fastsom.runtime.pool import thread_count
from fastsom.search.metric import METRICS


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
    train.add_argument("--epochs", type=int, help="default: 20")
    train.add_argument("--radius", type=float, help="the final radius; default: 1")
    train.add_argument("--neighborhood", choices=NEIGHBORHOODS)
    train.add_argument("--metric", choices=METRICS)
    train.add_argument("--no-standardize", action="store_true", help="keep the columns' own scales")
    train.set_defaults(run=run_train)
    for name, purpose, output, run in [
        ("map", "find each row's unit", "the CSV file to write", run_map),
        ("report", "diagnose a map", "the HTML file to write", run_report),
    ]:
        parser = commands.add_parser(name, help=purpose)
        parser.add_argument("map", type=Path, help="a map from 'fastsom train', or SOM_PAK's .cod")
        _add_common(parser, output)
        parser.set_defaults(run=run)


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
    settings = {name: getattr(options, name) for name in ("radius", "neighborhood", "metric")}
    settings["n_jobs"] = options.jobs
    grid = options.shape
    if grid or (options.lattice, options.topology) != ("rect", "sheet"):
        shape = grid or fastsom.train(table, epochs=0, **settings).grid.shape
        if not grid and (options.lattice, options.topology) == ("hex", "torus"):
            shape = shape[0] + shape[0] % 2, shape[1]
        grid = fastsom.Grid(shape, options.lattice, options.topology)
    som = fastsom.train(table, grid, options.epochs, progress=True, **settings)
    npz.write(som, options.output, {"reading": json.dumps(given.reading)})
    _conclude(Assessment(som, table, None, options.jobs), given, options)


def _map_and_data(options: argparse.Namespace) -> tuple[fastsom.Map, data.Data]:
    if options.map.suffix.lower() == ".cod":
        som = fastsom.sompak.read_map(options.map)
        return som, data.for_map(options, som, {})
    som, arrays = npz.read(options.map)
    reading = json.loads(arrays["reading"].item()) if "reading" in arrays else {}
    return som, data.for_map(options, som, reading)


def run_map(options: argparse.Namespace) -> None:
    """Write each row's unit, place and distance, and its identifiers as the file spells them."""
    outputs.check_output(options, "map")
    (som, given), pl = _map_and_data(options), require("polars")
    placed = results.placed(som, som.table(given.table), thread_count(options.jobs))
    is_mapped, scores = pl.Series(placed["unit"] != NO_UNIT), placed.pop("outlier_score")
    columns = {"row": np.arange(1, len(scores) + 1), "unit": placed.pop("unit")}
    columns |= {name: pl.Series(each).set(~is_mapped, None) for name, each in placed.items()}
    sheet = given.sheet
    for name, i in results.carried(som, given.table, [*columns, "outlier_score"]).items():
        spelt = sheet.spelling and given.table.n_features == sheet.table.n_features
        own = (
            sheet.spelling((sheet.table.names or ())[i])
            if spelt and sheet.spelling
            else given.table.column(i)
        )
        columns[name] = pl.Series(own.to_native() if hasattr(own, "to_native") else own).cast(
            pl.String
        )
    columns["outlier_score"] = pl.Series(scores).fill_nan(None)
    outputs.write_csv(pl.DataFrame(columns), options.output)
    print(f"Wrote {options.output}.", file=sys.stderr)
    if options.json:
        _print_json(given, options, {"unmapped_rows": int((~is_mapped).sum())})


def run_report(options: argparse.Namespace) -> None:
    """Write the HTML report, and print its essentials."""
    outputs.check_output(options, "report")
    som, given = _map_and_data(options)
    _conclude(Assessment(som, given.table, None, options.jobs), given, options, report=True)


def _conclude(
    found: Assessment, given: data.Data, options: argparse.Namespace, *, report: bool = False
) -> None:
    som, summary, d, findings = found.som, found.summary, found.decomposition, findings_of(found)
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
    facts = {"shape": som.grid.shape, **measures, "distortion": terms}
    _print_json(given, options, facts | {"findings": [asdict(finding) for finding in findings]})


def _print_json(given: data.Data, options: argparse.Namespace, facts: dict[str, Any]) -> None:
    print(json.dumps({"output": str(options.output), **given.facts(), **facts}))
