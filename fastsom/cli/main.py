"""Parse the arguments, run a command, and turn a user's mistake into one line."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import fastsom
from fastsom.cli import demo, jobs
from fastsom.cli.paper import command as paper

# The shell's status for a program that Ctrl-C ended.
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Warning: {message}.", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = _Parser(prog="fastsom", description=fastsom.__doc__)
    parser.add_argument("--version", action="version", version=fastsom.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (jobs, demo, paper):
        command.add_to(commands)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="once", category=UserWarning):
            warnings.showwarning = _show_warning
            options.run(options)
    except (ValueError, TypeError, OSError, MemoryError, ModuleNotFoundError) as error:
        print("fastsom:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
