"""Warn at the user's own line, however deep in the package the cause was found."""

import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parent.parent)


def warn(message: str) -> None:
    """Give a `UserWarning`."""
    warnings.warn(message, stacklevel=2, skip_file_prefixes=(_PACKAGE,))
