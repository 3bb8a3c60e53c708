"""Import an optional library when it is first needed."""

import importlib
from typing import Any

_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "python_calamine": "python-calamine",
}


def require(module: str) -> Any:
    """Import `module`, or say which library to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if (error.name or "").partition(".")[0] != package:
            raise
        library = _DISTRIBUTIONS.get(package, package)
        raise ModuleNotFoundError(
            f"this part of fastsom needs {library}: pip install {library}", name=package
        ) from error
