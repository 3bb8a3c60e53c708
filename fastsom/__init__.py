"""Fast, exact self-organizing maps, and the decomposition of their distortion."""

import importlib
from typing import TYPE_CHECKING, Any

from fastsom import faults, plot, quality, sompak
from fastsom.clustering import cluster_units
from fastsom.data.stats import VoronoiStats
from fastsom.decomposition import Decomposition, decompose
from fastsom.diagnosis.diagnose import diagnose
from fastsom.diagnosis.finding import Finding
from fastsom.diagnosis.repair import repair
from fastsom.diagnosis.shape import local_shape
from fastsom.files.npz import load, save
from fastsom.geometry.grid import Grid
from fastsom.html_report import report
from fastsom.model import Map
from fastsom.precompile import warmup
from fastsom.selection import History, Sweep, radius_sweep
from fastsom.training.batch import batch_step, train
from fastsom.training.online import train_online
from fastsom.units import impute, label_counts, unit_means

if TYPE_CHECKING:
    from fastsom.estimators import SOM as SOM
    from fastsom.estimators import SOMClassifier as SOMClassifier
    from fastsom.estimators import SOMRegressor as SOMRegressor

__version__ = "0.1.0"

__all__ = [
    "Decomposition",
    "Finding",
    "Grid",
    "History",
    "Map",
    "Sweep",
    "VoronoiStats",
    "batch_step",
    "cluster_units",
    "decompose",
    "diagnose",
    "faults",
    "impute",
    "label_counts",
    "load",
    "local_shape",
    "plot",
    "quality",
    "radius_sweep",
    "repair",
    "report",
    "save",
    "sompak",
    "train",
    "train_online",
    "unit_means",
    "warmup",
]


def __getattr__(name: str) -> Any:
    """Load the estimators on first use, since importing scikit-learn takes a second."""
    if name in ("SOM", "SOMClassifier", "SOMRegressor"):
        return getattr(importlib.import_module("fastsom.estimators"), name)
    raise AttributeError(f"module 'fastsom' has no attribute {name!r}")
