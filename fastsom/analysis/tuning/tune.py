"""`tune`: settle the form of the grid, then its lattice, size, radius and start."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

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
# Around a curve, more axes only fit its noise. They must gain this share to show that they do not.
_OVER_CURVE = 0.3
# Other data may suit a short line, but gain less from a longer one than from a larger sheet. So
# there, more axes win even if they are this much worse.
_OVER_OTHER_LINE = -0.15
# A smaller gain than this is chance.
_NEAR_TIE = 0.005
# The sizes that are tried, as multiples of the default.
_SIZES = 0.5, 1, 2, 4
# With fewer rows for each unit, a map copies its rows instead of summarizing them.
_ROWS_PER_UNIT = 3
# Trials with more units than this take longer than a user waits.
_MOST_UNITS = 4096
# The final radii that are tried, as shares of the usual. Below the last, no order is left.
_SMALLER_RADII = 0.7, 0.5, 0.35
# Training on all rows starts at this multiple of the radius, and so keeps the judged layout.
_LAST_START = 1.5
# A longer grid than this is all but a chain.
_MAX_ASPECT = 12
# So many rows show the data's proportions.
_ROWS_FOR_PROPORTIONS = 2000
# For the progress bar.
_EXPECTED_TRIALS = 18


class _Form(NamedTuple):
    n_axes: int
    topology: str
    gain: float  #: what it must gain over a simpler one, since its own freedom fits some noise


#: The simplest first.
_FORMS = (
    _Form(1, "sheet", 0),
    _Form(1, "cylinder", 0.03),
    _Form(2, "sheet", 0),
    _Form(2, "cylinder", 0.02),
    _Form(2, "torus", 0.02),
    _Form(3, "sheet", 0.05),
)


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

    It tries a chain, a ring, a sheet, a cylinder, a torus and a box, and then the winner's lattice,
    size, final radius and start. The simpler wins a near tie, and hexagons win if they keep the
    order better. On a sample of all rows, the result is never worse than what `train` gives by
    default. Parameters that are not listed are as there.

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
    sizes = [size] if size else _sizes_to_try(default.grid.n_units, n_rows)
    radius = default_radius(problem.neighborhood)

    ticks = iter(counted(_EXPECTED_TRIALS, progress, "map"))
    trials = Trials(problem, max(*sizes, _FORM_UNITS), seed, ticks)
    plain = None
    if default.grid.n_units <= _MOST_UNITS:
        plain = trials.run("default", default.grid, default.radius, StartKind.PCA)
    form_units = int(np.clip(n_rows // _FORM_ROWS_PER_UNIT, _LEAST_FORM_UNITS, _FORM_UNITS))
    best = _best_form(trials, form_units, radius)
    best = _best_lattice(trials, best, form_units)
    best = _best_size(trials, best, sizes)
    best = _best_radius(trials, best, radius)
    starts = [trials.run("start", best.grid, best.radius, start) for start in StartKind]
    best = _better(starts[0], min(starts, key=lambda trial: trial.map_error), _NEAR_TIE)
    list(ticks)  # this fills the bar

    som = fit(problem, init=trials.map_of(best), start_radius=_LAST_START * best.radius)
    if trials.error(default) < trials.error(som):
        som = default
        best = plain or best._replace(
            stage="default", grid=default.grid, radius=default.radius, start=StartKind.PCA
        )
    return Tuning(som, best, tuple(trials.all), trials.agreement(starts))


def _better(simpler: Trial, other: Trial, gain: float) -> Trial:
    return other if other.map_error < (1 - gain) * simpler.map_error else simpler


def _best_form(trials: Trials, n_units: int, radius: float) -> Trial:
    """Try each form, from a start that follows the data's own shape."""
    best = _try_form(trials, _FORMS[0], n_units, radius)
    for form in _FORMS[1:]:
        gain = form.gain
        if len(best.grid.shape) == 1 and form.n_axes > 1:
            gain = _OVER_CURVE if trials.unfolding.is_curve else _OVER_OTHER_LINE
        best = _better(best, _try_form(trials, form, n_units, radius), gain)
    return best


def _try_form(trials: Trials, form: _Form, n_units: int, radius: float) -> Trial:
    proportions = trials.unfolding.proportions(form.n_axes, form.topology)
    grid = _grid(proportions, n_units, "rect", form.topology)
    radius *= _RADIUS_BY_AXES[form.n_axes]
    tried = trials.run("form", grid, radius, StartKind.GEODESIC)
    if (form.n_axes, form.topology) != (2, "sheet"):
        return tried
    # A plain sheet also has the usual start, which is better wherever the data are not curved.
    upright = Grid(sorted(grid.shape, reverse=True))
    return _better(trials.run("form", upright, radius, StartKind.PCA), tried, _NEAR_TIE)


def _best_lattice(trials: Trials, best: Trial, n_units: int) -> Trial:
    """Take hexagons if they keep the order better, or else have the lower map error."""
    if len(best.grid.shape) != 2:
        return best
    hexagonal = _grid(np.array(best.grid.shape, float), n_units, "hex", best.grid.topology)
    tried = trials.run("lattice", hexagonal, best.radius, best.start)
    return tried if tried.topographic_error < best.topographic_error else _better(best, tried, 0)


def _sizes_to_try(n_default: int, n_rows: int) -> list[int]:
    usual = min(n_default, _MOST_UNITS)
    most = max(min(n_rows // _ROWS_PER_UNIT, _MOST_UNITS), usual)
    return [int(factor * usual) for factor in _SIZES if factor * usual <= most]


def _best_size(trials: Trials, form: Trial, sizes: list[int]) -> Trial:
    """Grow the map while that helps."""

    def tried_at(n_units: int) -> Trial:
        proportions = np.array(form.grid.shape, float)
        grid = _grid(proportions, n_units, form.grid.lattice, form.grid.topology)
        return trials.run("size", grid, form.radius, form.start)

    return _while_gaining(map(tried_at, sizes))


def _best_radius(trials: Trials, best: Trial, usual: float) -> Trial:
    """Lower the final radius while that helps."""
    radii = [usual, *(usual * share for share in _SMALLER_RADII)]
    tried = (trials.run("radius", best.grid, radius, best.start) for radius in radii)
    return _while_gaining(tried)


def _while_gaining(trials: Iterator[Trial]) -> Trial:
    """Go from trial to trial while each gains more than chance. The rest are never run."""
    best = next(trials)
    for tried in trials:
        if _better(best, tried, _NEAR_TIE) is not tried:
            break
        best = tried
    return best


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
