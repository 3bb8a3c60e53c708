"""Fast, exact self-organizing maps, and the decomposition of their distortion."""

from fastsom import faults, plot, quality
from fastsom.data.stats import VoronoiStats
from fastsom.decomposition import Decomposition, decompose
from fastsom.files.npz import load, save
from fastsom.geometry.grid import Grid
from fastsom.model import Map
from fastsom.selection import History, Sweep, radius_sweep
from fastsom.training.batch import batch_step, train
from fastsom.training.online import train_online

__version__ = "0.1.0"

__all__ = [
    "Decomposition",
    "Grid",
    "History",
    "Map",
    "Sweep",
    "VoronoiStats",
    "batch_step",
    "decompose",
    "faults",
    "load",
    "plot",
    "quality",
    "radius_sweep",
    "save",
    "train",
    "train_online",
]
