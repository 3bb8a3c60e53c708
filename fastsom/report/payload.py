"""The numbers that the page's script shows. It sums them over a selection, and derives no other."""

import base64
from typing import Any

import numpy as np

from fastsom import quality
from fastsom.plot import colors
from fastsom.report.contents import FEWEST_ROWS, Contents
from fastsom.runtime.arrays import Floats

# A larger block keeps only the upper half of each float32, which is good to three digits.
_EXACT_VALUES = 2**19
_FLOAT32_MAX = 3e38


def _packed(per_unit: Floats, *, may_round: bool = True) -> dict[str, Any]:
    """Encode (units, planes) values plane by plane."""
    words = np.ascontiguousarray(np.clip(per_unit.T, -_FLOAT32_MAX, _FLOAT32_MAX), "<f4").view(
        "<u4"
    )
    is_half = may_round and words.size > _EXACT_VALUES
    stored = ((words + 0x8000) >> 16).astype("<u2") if is_half else words
    return {"half": is_half, "data": base64.b64encode(stored.tobytes()).decode()}


def _planes(names: list[str], per_unit: Floats, *, may_round: bool = True) -> dict[str, Any]:
    limits = colors.limits(per_unit).T.tolist()
    return {"names": names, "limits": limits, **_packed(per_unit, may_round=may_round)}


def payload(contents: Contents) -> dict[str, Any]:
    """Gather the page's data."""
    som, stats, d = contents.som, contents.found.stats, contents.found.decomposition
    features, others = list(map(som.feature_label, range(som.n_features))), contents.other_planes()
    hits = np.where(stats.hits > 0, stats.hits, np.nan)
    views = {"Rows per unit": hits, "Distance to neighbors (U-matrix)": quality.u_matrix(som)}

    def term(part: Any) -> dict[str, Any]:
        per_column = np.column_stack([som.per_column(part.per_unit_feature), part.per_unit])
        return _planes([], per_column * (hits / hits)[:, None])

    is_shown = stats.counts >= (0 if contents.has_rows else FEWEST_ROWS)
    means = np.where(is_shown & (stats.counts > 0), stats.centroids, som.prototypes.codebook)
    scores = (means - stats.mean) / np.where(stats.sds > 0, stats.sds, np.inf)
    return {
        "hits": stats.hits.tolist(),
        "labels": contents.segments.unit_labels.tolist(),
        "palette": colors.distinct(contents.segments.n_segments),
        "findings": [finding.units for finding in contents.findings],
        "views": _planes(list(views), np.column_stack(list(views.values()))),
        "values": _planes(
            [*features, *others], np.column_stack([som.values, *others.values()]), may_round=False
        ),
        "columns": som.column_labels,
        "sources": som.sources.tolist(),
        "terms": [term(part) for part in d.terms.values()],
        "totalLimits": colors.limits(
            np.column_stack([som.per_column(d.per_unit_feature), d.per_unit])
            * (hits / hits)[:, None]
        ).T.tolist(),
        "scores": _packed(np.nan_to_num(scores)),
        "counts": _packed(stats.counts) if stats.has_gaps else None,
        "rows": contents.rows(),
    }
