"""How a file is to be read, as far as the user says."""

import argparse
import codecs
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

FORMATS = "csv", "xlsx", "parquet", "npy", "sompak"


@dataclass(frozen=True)
class Reading:
    """The options of the same names. None asks for detection."""

    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] | None = None
    skip: int | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    #: The decimal mark of an earlier file, for unclear numbers in a file with its delimiter.
    usual_decimal: str | None = None
    usual_delimiter: str | None = None
    #: Whether the map was trained when ``12%`` was 12, and a category's 1.10 was 1.1.
    as_version_2: bool | None = None

    @classmethod
    def of(cls, options: argparse.Namespace, saved: dict[str, Any]) -> "Reading":
        """Take the options that were given, and the `saved` ones for the others."""
        given = {field.name: getattr(options, field.name, None) for field in fields(cls)}
        chosen = {name: saved.get(name) if each is None else each for name, each in given.items()}
        reading = cls(**chosen)
        return replace(reading, missing=reading.missing and tuple(reading.missing))


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_options(parser: argparse.ArgumentParser) -> None:
    """Register the data file and the options for reading it."""
    parser.add_argument(
        "data", type=Path, help="a text table, .xlsx, Parquet, .npy or SOM_PAK data"
    )
    group = parser.add_argument_group("reading the data", "Each is detected unless it is given.")
    group.add_argument("--format", choices=FORMATS)
    group.add_argument("--delimiter")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    group.add_argument("--thousands", metavar="MARK", help="the thousands separator")
    group.add_argument("--missing", nargs="+", metavar="TEXT", help="more marks for a gap")
    group.add_argument("--skip", type=int, metavar="N", help="lines above the header")
    group.add_argument("--header", action=argparse.BooleanOptionalAction)
    group.add_argument("--encoding", type=_encoding)
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
