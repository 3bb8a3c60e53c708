"""Fast, exact self-organizing maps, and the decomposition of their distortion."""

from fastsom import faults, plot, quality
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
from fastsom.selection import History, Sweep, radius_sweep
from fastsom.training.batch import batch_step, train
from fastsom.training.online import train_online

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
    "decompose",
    "diagnose",
    "faults",
    "load",
    "local_shape",
    "plot",
    "quality",
    "radius_sweep",
    "repair",
    "report",
    "save",
    "train",
    "train_online",
]
