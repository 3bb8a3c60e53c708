"""A monitor as the arrays of a file. ``docs/files.md`` lists them."""

from typing import Any

import numpy as np

from fastsom.analysis.monitoring.drift import N_ASPECTS, Baseline, Sums
from fastsom.analysis.monitoring.monitor import Monitor, contents_of
from fastsom.analysis.monitoring.noise import Noise
from fastsom.analysis.monitoring.normal import Normal
from fastsom.analysis.monitoring.score import Scale
from fastsom.analysis.monitoring.watched import watching
from fastsom.data import checks
from fastsom.model.map import Map, encoding_of
from fastsom.runtime.arrays import Array, Floats


def arrays_of(monitor: Monitor) -> dict[str, Any]:
    """Return all that a monitor holds beside its map."""
    levels, normal, baseline = contents_of(monitor)
    pairs = [(name, level) for name, own in levels.items() for level in own]
    return {
        "false_alarms": monitor.false_alarms,
        "levels": np.array(pairs, str).reshape(-1, 2),
        "means": normal.means,
        "sds": normal.sds,
        "centers": normal.centers,
        "residual_sizes": normal.sizes,
        "noise_axes": normal.noise.axes,
        "noise_variances": normal.noise.variances,
        "whole_weight": normal.scale.whole_weight,
        "misfit_weights": normal.scale.feature_weights,
        "observed": normal.scale.observed,
        "limits": normal.scale.limits,
        "aspect_sums": np.array(baseline.sums[:-1]),
        "hits": baseline.sums.hits,
        "dependence": baseline.dependence,
    }


def monitor_from(som: Map, arrays: dict[str, Array]) -> Monitor:
    """Check the arrays, and put them together."""
    levels: dict[str, tuple[str, ...]] = {}
    for name, level in arrays["levels"].astype(str).tolist():
        levels[name] = (*levels.get(name, ()), level)
    width = watching(encoding_of(som), levels).n_features
    n_units = som.grid.n_units
    n_axes = arrays["noise_axes"].shape[-1]
    n_limits = checks.integer(arrays["limits"].size, "the number of limits", 1)

    def read(name: str, *shape: int, is_positive: bool = False) -> Floats:
        values = checks.finite_array(arrays[name], name, gaps=name == "centers")
        if values.shape != shape or (is_positive and not (values > 0).all()):
            raise ValueError(f"its {name} are impossible")
        return values

    noise = Noise(
        read("noise_axes", width, n_axes), read("noise_variances", n_axes + 1, is_positive=True)
    )
    scale = Scale(
        whole_weight=checks.non_negative(arrays["whole_weight"], "whole_weight"),
        feature_weights=read("misfit_weights", width, is_positive=True),
        observed=read("observed", n_limits),
        limits=read("limits", n_limits, is_positive=True),
    )
    normal = Normal(
        means=read("means", width),
        sds=read("sds", width, is_positive=True),
        centers=read("centers", n_units, width),
        sizes=read("residual_sizes", width, is_positive=True),
        noise=noise,
        scale=scale,
    )
    counts, totals, squares = read("aspect_sums", len(Sums._fields) - 1, N_ASPECTS, width)
    sums = Sums(counts, totals, squares, read("hits", n_units))
    baseline = Baseline(sums, read("dependence", width, is_positive=True))
    false_alarms = checks.share(arrays["false_alarms"], "false_alarms")
    return Monitor(som, false_alarms, levels, normal, baseline)
