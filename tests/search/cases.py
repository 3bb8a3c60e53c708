"""Screens forced on, and data that are hard for them."""

import numpy as np

from fastsom import Map
from fastsom.model.map import prototypes_of
from fastsom.search import screens
from fastsom.search.block import BlockSearch
from fastsom.search.planner import Plan, Planner
from fastsom.search.screens import Layout
from fastsom.search.subspace import leading_subspace
from tests import naive

METHODS = ["dense", "int16", "grouped", "projected", "projected and grouped"]


def forced(som, k, method, group_size=18, rank=4):
    planner = Planner(prototypes_of(som), k, 1)
    framed, layout, int16 = planner.framed, planner.layout, method == "int16"
    if "grouped" in method:
        layout = Layout.in_groups(planner.units, framed.points, group_size)
    if "projected" in method:
        rank = min(rank, som.grid.n_units)
        subspace = leading_subspace(framed, rank, 1)
        screen = screens.projected_screen(framed, layout, subspace, rank)
    else:
        screen = screens.full_screen(framed, layout, int16=int16)
    gaps = BlockSearch(screens.gap_screen(framed, planner.layout, int16=int16), k)
    planner.plan = lambda *_: Plan(BlockSearch(screen, k), 1000, gaps)
    return planner


def sheet(rng, m, d):
    """Prototypes on a smooth surface, like those of a trained map."""
    return np.sin(rng.random((m, 2)) @ rng.normal(size=(2, d)) + rng.normal(size=d))


def hard_case(rng):
    n, m = rng.choice([1, 15, 33, 200]), rng.choice([1, 2, 5, 7, 50, 130])
    d = rng.choice([1, 2, 3, 7, 8, 9, 31, 64, 100])
    kind = rng.choice(["normal", "sheet", "ties", "tenths", "bisectors", "heavy", "collapsed"])
    codebook, X = rng.normal(size=(m, d)), rng.normal(size=(n, d))
    if kind in ("sheet", "bisectors"):
        codebook = sheet(rng, m, d)
        X = codebook[rng.integers(m, size=n)] + X * rng.choice([0, 1e-6, 0.01, 1])
    if kind == "bisectors":  # all but halfway between a unit and the one nearest to it
        pairs = naive.nearest(Map(codebook, m), X, 2)[0]
        X = codebook[pairs].mean(axis=1) + rng.normal(size=(n, d)) * 10.0 ** rng.integers(-17, -4)
    if kind in ("ties", "tenths"):
        step = 1 if kind == "ties" else 0.1
        codebook, X = np.round(codebook) * step, np.round(X) * step
    if kind == "heavy":
        codebook, X = rng.standard_cauchy((m, d)) ** 3, rng.standard_cauchy((n, d)) ** 3
    if kind == "collapsed":
        codebook *= 10.0 ** rng.integers(-20, -2)
    for values in (X, codebook):
        if rng.random() < 0.2:
            values[rng.integers(len(values)), rng.integers(d)] = rng.choice([1e7, 1e15, -1e30])
    offset, scale = rng.choice([0, 0, 1e3, 1e9]), 10.0 ** rng.choice([-30, -8, 0, 0, 8, 30])
    codebook, X = (codebook + offset) * scale, (X + offset) * scale
    if rng.random() < 0.3:
        X[rng.random(X.shape) < rng.choice([0.02, 0.5])] = np.nan
    if rng.random() < 0.3 and not (np.abs(X) > 3e38).any():
        X = X.astype(np.float32)
    weights = None
    if rng.random() < 0.3:
        weights = 10.0 ** rng.integers(-6, 6, d) * (rng.random(d) < 0.8)
        weights[rng.integers(d)] = 1
    return Map(codebook, m, feature_weights=weights), X
