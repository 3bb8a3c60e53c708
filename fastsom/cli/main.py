"""Parse the arguments, run a command, and turn a user's mistake into one line."""

import argparse
import sys
from collections.abc import Sequence

import fastsom
from fastsom.cli import demo, paper


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = argparse.ArgumentParser(prog="fastsom", description=fastsom.__doc__)
    parser.add_argument("--version", action="version", version=fastsom.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (demo, paper):
        command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"fastsom: {error}", file=sys.stderr)
        return 1
    return 0
