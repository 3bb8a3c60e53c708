"""Plots of maps and their distortion. They need matplotlib, and never call ``show``.

A plot of one panel takes ``ax=`` and returns the axes. One of several takes ``ax=``, either a
figure or enough axes, and returns the figure. Without ``ax`` each makes a new pyplot figure.
"""

from fastsom.plot.alarms import control
from fastsom.plot.charts import compare, features, history, sweep, tuning
from fastsom.plot.glyphs import labels, pies, stars
from fastsom.plot.maps import clusters, components, decomposition, hits, u_matrix, units
from fastsom.plot.marks import findings
from fastsom.plot.segments import profiles, tree
from fastsom.plot.space import mesh

__all__ = [
    "clusters",
    "compare",
    "components",
    "control",
    "decomposition",
    "features",
    "findings",
    "history",
    "hits",
    "labels",
    "mesh",
    "pies",
    "profiles",
    "stars",
    "sweep",
    "tree",
    "tuning",
    "u_matrix",
    "units",
]
