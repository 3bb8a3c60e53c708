"""What the commands write."""

import argparse
import re
from pathlib import Path
from typing import Any

from fastsom.runtime.atomic import PathLike, replacing
from fastsom.runtime.extras import require

#: How each command's output starts.
_SIGNATURES = {
    "train": rb"PK.{28}format_version",
    "map": rb"(\xef\xbb\xbf)?row,unit,",
    "report": rb'<!doctype html><html lang="en"><meta charset="utf-8">',
}
# A spreadsheet would run a cell that starts like this.
_FORMULA = r"^\s*[=+\-@]"
# A plain number is harmless, though it may start with a sign.
_NUMBER = r"^[+-]?[\d.,]+$"


def check_output(options: argparse.Namespace, command: str) -> None:
    """Refuse to replace any file but an earlier output of the same command."""
    output: Path = options.output
    if not output.resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {output}: its folder does not exist")
    if not output.is_file():
        return
    for source in map(vars(options).get, ("data", "map")):
        if source and source.exists() and output.samefile(source):
            raise ValueError(f"{output} is an input; choose another file for --output")
    with output.open("rb") as file:
        start = file.read(512)
    if start and not re.match(_SIGNATURES[command], start, re.DOTALL):
        raise FileExistsError(
            f"{output} exists, and is no output of this command; delete it or change --output"
        )


def write_csv(frame: Any, path: PathLike) -> None:
    """Write a Polars frame. Text that a spreadsheet would take for a formula gets an apostrophe."""
    pl = require("polars")

    def inert(text: Any) -> Any:
        is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return ("'" + text).zip_with(is_formula, text)

    names = inert(pl.Series(frame.columns))
    columns = [inert(each) if each.dtype == pl.String else each for each in frame]
    with replacing(path) as file:
        pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(file)
