"""Fast, exact self-organizing maps, and the decomposition of their distortion."""

from fastsom import quality
from fastsom.data.stats import VoronoiStats
from fastsom.decomposition import Decomposition, decompose
from fastsom.files.npz import load, save
from fastsom.geometry.grid import Grid
from fastsom.model import Map
from fastsom.training.batch import batch_step, train

__version__ = "0.1.0"

__all__ = [
    "Decomposition",
    "Grid",
    "Map",
    "VoronoiStats",
    "batch_step",
    "decompose",
    "load",
    "quality",
    "save",
    "train",
]
