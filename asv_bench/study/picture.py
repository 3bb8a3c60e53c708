"""Draw the picture of ``docs/segments.md``: ``python -m asv_bench.study.picture PATH``."""

import sys

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

import fastsom
from fastsom.analysis.segments.graph import links_between


def main(path):
    X = make_moons(600, noise=0.09, random_state=1)[0]
    segments = fastsom.segment(X, grid=fastsom.Grid((10, 10), "hex"), columns=None)
    used, nodes = np.unique(segments.map.bmus(X), return_inverse=True)
    units = segments.map.codebook[used]
    links = np.triu(links_between(X, np.ones(len(X)), nodes, 1), 1)
    pairs = np.argwhere(links)

    figure = Figure((11, 2.7), layout="constrained")
    first, second, third = figure.subplots(1, 3, subplot_kw={"xticks": [], "yticks": []})
    first.scatter(*X.T, s=4, color="0.7")
    first.set_title("1. A map sorts the rows into units")
    widths = 0.3 * np.sqrt(links[links > 0])
    second.add_collection(LineCollection(units[pairs], linewidths=widths, color="0.55", zorder=0))
    second.set_title("2. Near rows link their units")
    for axes in (first, second):
        axes.scatter(*units.T, s=16, color="k")
    third.scatter(*X.T, s=6, color=[f"C{label}" for label in segments.predict(X)])
    third.set_title("3. The cut goes where few links cross")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1])
