"""``fastsom paper``: regenerate the paper's figures."""

import argparse
from pathlib import Path
from typing import Any

from fastsom.cli.paper.figures import figures
from fastsom.runtime.atomic import replacing


def add_to(commands: Any) -> None:
    """Register the command."""
    parser = commands.add_parser("paper", help="regenerate the seven figures of the paper")
    parser.add_argument("folder", nargs="?", type=Path, default="figures", help="default: figures")
    parser.add_argument("--repeats", type=int, default=20, help="maps per radius; default: 20")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Write figure1.png to figure7.png."""
    options.folder.mkdir(parents=True, exist_ok=True)
    for number, figure in enumerate(figures(options.repeats), start=1):
        path = options.folder / f"figure{number}.png"
        with replacing(path) as file:
            figure.savefig(file, format="png", dpi=90)
        print(path)
