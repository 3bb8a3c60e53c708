"""`tune`: settle the form of the grid, then its lattice, size, radius and start."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.tuning.result import Trial, Tuning
from fastsom.analysis.tuning.trials import Trials
from fastsom.data import checks
from fastsom.data.sampling import RowSampler
from fastsom.data.source import Data
from fastsom.geometry.grid import MAX_UNITS, Grid
from fastsom.geometry.neighborhoods import default_radius
from fastsom.runtime.arrays import Floats
from fastsom.training.batch import fit
from fastsom.training.problem import ColumnsRequest, Problem, WeightsRequest, prepare
from fastsom.training.watching import counted

#: The axes and topology of each form, the simplest first, and what it must gain over a simpler one.
_FORMS = (
    (1, "sheet", 0),
    (1, "cylinder", 0.03),
    (2, "sheet", 0),
    (2, "cylinder", 0.02),
    (2, "torus", 0.02),
    (3, "sheet", 0.05),
)
# Forms are compared at this many units, if there are so many rows for each.
_FORM_UNITS, _FORM_ROWS_PER_UNIT = 216, 6
# Any other change must gain this share, and twice the units the second.
_NEAR_TIE, _WORTH_DOUBLING = 0.005, 0.015
# A map with a topographic error below this is not refined into one above it.
_IN_ORDER = 0.012
# Other sides must gain the first share, and more axes around a curve the second.
_OTHER_RATIO, _OVER_CURVE = 0.04, 0.3
_MAX_ASPECT, _MOST_UNITS, _EXPECTED_TRIALS = 12, 4096, 22


def tune(
    X: Data,
    n_units: int | None = None,
    *,
    columns: ColumnsRequest = "auto",
    sample_weight: ArrayLike | None = None,
    feature_weights: WeightsRequest = None,
    feature_names: Sequence[str] | None = None,
    sample_dims: str | Sequence[str] | None = None,
    neighborhood: str | None = None,
    metric: str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Tuning:
    """Find the map with the lowest `quality.map_error` on held-out rows.

    It tries a chain, a ring, a sheet, a cylinder, a torus and a box, and then the winner's side
    ratio, lattice, size, final radius and start. The simpler wins a near tie. The result is never
    worse than what `train` gives by default, unless a sheet would only fit the noise around a
    curve. Parameters that are not listed are as there.

    Parameters
    ----------
    n_units : int, optional
        Keep the map at about this size. By default it grows while twice the units gain 1.5%.
    progress : bool, optional
        By default a bar shows if standard error is a terminal.

    Examples
    --------
    >>> angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 2000)
    >>> tune(np.column_stack([np.cos(angles), np.sin(angles)]), 40).best.grid
    Grid((40,), lattice='rect', topology='cylinder')
    """
    problem = prepare(
        X,
        sample_weight,
        columns=columns,
        feature_weights=feature_weights,
        feature_names=feature_names,
        sample_dims=sample_dims,
        metric=metric,
        neighborhood=neighborhood,
        n_jobs=n_jobs,
    )
    return find_best(problem, n_units, seed, sys.stderr.isatty() if progress is None else progress)


def find_best(problem: Problem, n_units: int | None, seed: int | None, progress: bool) -> Tuning:
    """Tune a map for a problem. The arguments are those of `tune`."""
    size = None if n_units is None else checks.integer(n_units, "n_units", 1, MAX_UNITS)
    seed = int(checks.generator(seed).integers(2**31))
    default = fit(problem, _usual_grid(problem, size))
    problem = replace(problem, feature_weights=default.feature_weights)
    n_rows = RowSampler(problem.table).n_positive
    usual = size or min(default.grid.n_units, _MOST_UNITS)
    sizes = (
        [size]
        if size
        else [
            n
            for n in (usual // 2, usual, 2 * usual, 4 * usual)
            if n <= max(min(n_rows // 3, _MOST_UNITS), usual)
        ]
    )

    ticks = iter(counted(_EXPECTED_TRIALS, progress, "map"))
    trials = Trials(problem, max(*sizes, _FORM_UNITS), seed, ticks)
    plain = (
        trials.run("default", default.grid, default.radius, "pca")
        if default.grid.n_units <= _MOST_UNITS
        else None
    )
    radius = default_radius(default.neighborhood)
    best = _best_form(trials, max(min(_FORM_UNITS, n_rows // _FORM_ROWS_PER_UNIT), 27), radius)
    if len(best.grid.shape) == 1 and not size:
        sizes = sorted({best.grid.n_units, *(n for n in sizes if n > best.grid.n_units)})
    best = _best_size(trials, best, sizes)
    best = trials.run("radius", best.grid, radius, best.start)
    for factor in (0.7, 0.5, 0.35):
        tried = trials.run("radius", best.grid, radius * factor, best.start)
        if (best := _better(best, tried, _NEAR_TIE)) is not tried:
            break
    starts = [
        trials.run("start", best.grid, best.radius, each)
        for each in ("pca", "geodesic", "random 1")
    ]
    best = _better(starts[0], min(starts, key=lambda trial: trial.map_error), _NEAR_TIE)
    list(ticks)

    # Further training keeps the layout that was judged.
    first = max(1.5 * best.radius, radius / 2)
    som = fit(problem, init=trials.maps[best[1:4]], start_radius=first)
    is_curve = len(best.grid.shape) == 1 and trials.unfolding.is_curve
    if trials.error(default) < (1 - _OVER_CURVE * is_curve) * trials.error(som):
        som = default
        best = plain or best._replace(
            stage="default", grid=default.grid, radius=default.radius, start="pca"
        )
    return Tuning(som, best, tuple(trials.all), trials.agreement(starts))


def _better(simpler: Trial, other: Trial, gain: float) -> Trial:
    if simpler.topographic_error < _IN_ORDER < other.topographic_error and other.stage != "form":
        return simpler
    return other if other.map_error < (1 - gain) * simpler.map_error else simpler


def _over_line(trials: Trials) -> float:
    """Return what more axes must gain. Around a curve they only fit its noise.

    Other data may suit a short line, but gain less from a longer one than from a larger sheet.
    """
    return _OVER_CURVE if trials.unfolding.is_curve else -_OVER_CURVE / 2


def _grid(proportions: Floats, n_units: int, lattice: str, topology: str) -> Grid:
    """Return a grid of about so many units, whose sides are in these proportions."""
    proportions = np.maximum(proportions, proportions.max() / _MAX_ASPECT)
    sides = [1] * len(proportions)
    left = float(n_units)
    for done, axis in enumerate(order := proportions.argsort()):
        rest = proportions[order[done:]]
        exact = rest[0] * (left / rest.prod()) ** (1 / len(rest))
        step = 2 if (axis, lattice, topology) == (0, "hex", "torus") else 1
        sides[axis] = step * max(round(exact / step), math.ceil(min(2, left) / step), 1)
        left /= sides[axis]
    return Grid(sides, lattice, topology)


def _best_form(trials: Trials, n_units: int, radius: float) -> Trial:
    best = None
    for n_axes, topology, gain in _FORMS:
        proportions = trials.unfolding.proportions(n_axes, topology)
        grid = _grid(proportions, n_units, "rect", topology)
        own = radius * (1, 0.7, 0.6)[n_axes - 1]
        tried = trials.run("form", grid, own, "geodesic")
        if (n_axes, topology) == (2, "sheet"):
            upright = Grid(sorted(grid.shape, reverse=True))
            tried = _better(trials.run("form", upright, own, "pca"), tried, _NEAR_TIE)
        if n_axes == 1:  # with too many units, a line zigzags through the noise
            short = Grid(n_units // 3, topology=topology)
            tried = _better(trials.run("form", short, own, "geodesic"), tried, _NEAR_TIE)
        is_line = best is not None and len(best.grid.shape) == 1 < n_axes
        best = _better(best, tried, _over_line(trials) if is_line else gain) if best else tried
    assert best
    if len(best.grid.shape) != 2:
        return best
    is_flat = trials.unfolding.is_flat and best.grid.topology == "sheet"  # so its sides are known
    ratios = [np.array(best.grid.shape) * [factor, 1] for factor in (1.5, 1 / 1.5) if not is_flat]
    for ratio in ratios:
        best = _better(
            best,
            trials.run(
                "ratio", _grid(ratio, n_units, "rect", best.grid.topology), best.radius, best.start
            ),
            _OTHER_RATIO,
        )
    hexagonal = _grid(np.array(best.grid.shape, float), n_units, "hex", best.grid.topology)
    tried = trials.run("lattice", hexagonal, best.radius, best.start)
    return tried if tried.topographic_error < best.topographic_error else _better(best, tried, 0)


def _best_size(trials: Trials, form: Trial, sizes: list[int]) -> Trial:
    proportions = np.array(form.grid.shape, float)
    best = None
    for size in sizes:
        grid = _grid(proportions, size, form.grid.lattice, form.grid.topology)
        tried = trials.run("size", grid, form.radius, form.start)
        if (best := _better(best, tried, _WORTH_DOUBLING) if best else tried) is not tried:
            break
    assert best
    return best


def _usual_grid(problem: Problem, n_units: int | None) -> Grid | None:
    """Return the grid that `train` would choose, at another size."""
    if n_units is None:
        return None
    sample = replace(problem, table=problem.table.subset(RowSampler(problem.table).draw(2000)))
    shape = fit(sample, epochs=0).grid.shape
    return _grid(np.array(shape, float), n_units, "rect", "sheet")
