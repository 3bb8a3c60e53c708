"""Fast, exact self-organizing maps, and the decomposition of their distortion."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from fastsom import plot, quality
from fastsom.analysis import faults
from fastsom.analysis.diagnosis.diagnose import diagnose
from fastsom.analysis.diagnosis.finding import Finding
from fastsom.analysis.diagnosis.repair import repair
from fastsom.analysis.diagnosis.shape import local_shape
from fastsom.analysis.monitoring.drift import Drift
from fastsom.analysis.monitoring.fit import monitor
from fastsom.analysis.monitoring.monitor import Monitor
from fastsom.analysis.segments.clustering import cluster_units
from fastsom.analysis.segments.find import segment
from fastsom.analysis.segments.segments import Segments
from fastsom.analysis.selection import History, Sweep, radius_sweep
from fastsom.analysis.tuning.result import Tuning
from fastsom.analysis.tuning.tune import tune
from fastsom.analysis.units import impute, label_counts, unit_means
from fastsom.data.columns import Columns
from fastsom.decomposition import Decomposition, decompose
from fastsom.geometry.grid import Grid
from fastsom.model import Map, sompak
from fastsom.precompile import warmup
from fastsom.report.page import report
from fastsom.saving import load, save
from fastsom.search.stats import VoronoiStats
from fastsom.training.batch import batch_step, train
from fastsom.training.online import train_online

if TYPE_CHECKING:
    from fastsom.estimators import SOM as SOM
    from fastsom.estimators import SOMClassifier as SOMClassifier
    from fastsom.estimators import SOMRegressor as SOMRegressor

# These two public modules lie within their layers, and are imported as `os.path` is.
sys.modules.update({"fastsom.faults": faults, "fastsom.sompak": sompak})

__version__ = "0.2.0"

__all__ = [
    "Columns",
    "Decomposition",
    "Drift",
    "Finding",
    "Grid",
    "History",
    "Map",
    "Monitor",
    "Segments",
    "Sweep",
    "Tuning",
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
    "monitor",
    "plot",
    "quality",
    "radius_sweep",
    "repair",
    "report",
    "save",
    "segment",
    "sompak",
    "train",
    "train_online",
    "tune",
    "unit_means",
    "warmup",
]


def __getattr__(name: str) -> Any:
    """Load the estimators on first use, since importing scikit-learn takes a second."""
    if name in ("SOM", "SOMClassifier", "SOMRegressor"):
        return getattr(importlib.import_module("fastsom.estimators"), name)
    raise AttributeError(f"module 'fastsom' has no attribute {name!r}")
