"""`tune`: settle the form of the grid, then its size, radius and start."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fastsom.analysis.tuning.result import StartKind, Trial, Tuning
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

# Forms are compared at this many units, which are enough to tell a torus from a cylinder.
_FORM_UNITS = 216
# A small table gets a unit for so many rows, or the forms would only fit its noise.
_FORM_ROWS_PER_UNIT = 6
# A box needs three units on each side.
_LEAST_FORM_UNITS = 27
# With more axes a unit has more neighbors, so these shares of the radius smooth about alike.
_RADIUS_BY_AXES = {1: 1, 2: 0.7, 3: 0.6}
# A smaller gain than this is chance, or comes from a freedom that only fits the noise.
_GAIN = 0.02
# The sizes that are tried, as multiples of the default.
_SIZES = 1, 2, 4, 8
# The units between a small table's rows still fit fresh ones, but no more than so many for each.
_UNITS_PER_ROW = 2
# Trials with more units than this take longer than a user waits.
_MOST_UNITS = 4096
# The final radii that are tried, as shares of the usual. Below the last, no order is left.
_RADII = 1, 0.7, 0.5, 0.35
# Training on all rows starts at this multiple of the radius, and so keeps the judged layout.
_LAST_START = 1.5
# A longer grid than this is all but a chain.
_MAX_ASPECT = 12
# So many rows show the data's proportions.
_ROWS_FOR_PROPORTIONS = 2000
# For the progress bar.
_EXPECTED_TRIALS = 20


#: The number of axes and the topology of each form, the simplest first.
_LINES = (1, "sheet"), (1, "cylinder")
_OTHER_FORMS = (2, "sheet"), (2, "cylinder"), (2, "torus"), (3, "sheet")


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

    It tries a chain, a ring, a sheet, a cylinder, a torus and a box, and then refines the winner
    and a plain hex sheet: their size, final radius and start. Throughout, a map replaces a simpler
    one if it gains 2%, and the simplest is what `train` gives by default. Parameters that are not
    listed are as there.

    Parameters
    ----------
    n_units : int, optional
        Keep the map at about this size. By default it grows while twice the units gain 2%.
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
    blank = fit(problem, _usual_grid(problem, size), epochs=0)
    problem = replace(problem, feature_weights=blank.feature_weights)
    n_rows = RowSampler(problem.table).n_positive
    sizes = [size] if size else _sizes_to_try(blank.grid.n_units, n_rows)
    ticks = iter(counted(_EXPECTED_TRIALS, progress, "map"))
    trials = Trials(problem, seed, ticks)

    # A default map of so many units needs more rows than a trial has. It fits no single one.
    is_huge = blank.grid.n_units > _MOST_UNITS
    if is_huge:
        default = trials.judge("default", fit(problem, blank.grid))
    else:
        default = trials.run("default", blank.grid, blank.radius, StartKind.PCA)
    radius = default_radius(problem.neighborhood)
    finalists = _finalists(trials, radius, n_rows)
    best = _chosen([default, *(_refined(trials, each, sizes, radius) for each in finalists)])
    starts = [trials.run("start", best.grid, best.radius, start) for start in StartKind]
    list(ticks)  # this fills the bar

    if best is default:
        som = trials.map_of(default) if is_huge else fit(problem, blank.grid)
    else:
        best = _chosen([best, *starts])
        som = fit(problem, init=trials.map_of(best), start_radius=_LAST_START * best.radius)
    return Tuning(som, best, tuple(trials.all), trials.agreement(starts))


def _chosen(trials: Iterable[Trial], *, is_patient: bool = True) -> Trial:
    """Apply the one rule: of trials that come simplest first, each must gain on the best so far.

    Unless it is patient, it stops at the first that does not, and the rest are never run.
    """
    trials = iter(trials)
    best = next(trials)
    for tried in trials:
        if tried.map_error < (1 - _GAIN) * best.map_error:
            best = tried
        elif not is_patient:
            break
    return best


def _finalists(trials: Trials, radius: float, n_rows: int) -> list[Trial]:
    """Return a plain hex sheet, and the best form. A curve gets only a line.

    Forms are compared while they are small, which flatters a line. So the sheet is refined as well.
    """
    n_units = int(np.clip(n_rows // _FORM_ROWS_PER_UNIT, _LEAST_FORM_UNITS, _FORM_UNITS))
    is_curve = trials.unfolding.is_curve
    forms = _LINES if is_curve else _LINES + _OTHER_FORMS
    form = _chosen(_try_form(trials, *each, n_units, radius, StartKind.GEODESIC) for each in forms)
    if is_curve:
        return [form]
    return [_try_form(trials, 2, "sheet", n_units, radius, StartKind.PCA), form]


def _try_form(
    trials: Trials, n_axes: int, topology: str, n_units: int, radius: float, start: StartKind
) -> Trial:
    """Try a form whose sides follow the data's own shape."""
    lattice = "hex" if n_axes == 2 else "rect"
    grid = _grid(trials.unfolding.proportions(n_axes, topology), n_units, lattice, topology)
    return trials.run("form", grid, radius * _RADIUS_BY_AXES[n_axes], start)


def _sizes_to_try(n_default: int, n_rows: int) -> list[int]:
    most = min(max(n_default, _UNITS_PER_ROW * n_rows), _MOST_UNITS)
    return [size for size in (factor * n_default for factor in _SIZES) if size <= most] or [most]


def _refined(trials: Trials, form: Trial, sizes: list[int], usual: float) -> Trial:
    """Grow a map at the usual radius while that helps, and then lower the radius likewise."""
    proportions = np.array(form.grid.shape, float)
    grids = (_grid(proportions, size, form.grid.lattice, form.grid.topology) for size in sizes)
    larger = (trials.run("size", grid, usual, form.start) for grid in grids)
    grown = _chosen(larger, is_patient=False)
    radii = (usual * share for share in _RADII)
    tried = (trials.run("radius", grown.grid, radius, form.start) for radius in radii)
    return _chosen(tried, is_patient=False)


def _grid(proportions: Floats, n_units: int, lattice: str, topology: str) -> Grid:
    """Return a grid of about so many units, whose sides are in these proportions."""
    proportions = np.maximum(proportions, proportions.max() / _MAX_ASPECT)
    sides = [1] * len(proportions)
    units_left = float(n_units)
    shortest_first = proportions.argsort()
    for n_done, axis in enumerate(shortest_first):
        rest = proportions[shortest_first[n_done:]]
        exact = rest[0] * (units_left / rest.prod()) ** (1 / len(rest))
        step = 2 if (axis, lattice, topology) == (0, "hex", "torus") else 1  # it needs even rows
        least = min(2, units_left)  # a side of one unit would be no axis
        sides[axis] = step * max(round(exact / step), math.ceil(least / step))
        units_left /= sides[axis]
    return Grid(sides, lattice, topology)


def _usual_grid(problem: Problem, n_units: int | None) -> Grid | None:
    """Return the grid that `train` would choose, at another size."""
    if n_units is None:
        return None
    sample = replace(
        problem, table=problem.table.subset(RowSampler(problem.table).draw(_ROWS_FOR_PROPORTIONS))
    )
    shape = fit(sample, epochs=0).grid.shape
    return _grid(np.array(shape, float), n_units, "rect", "sheet")
