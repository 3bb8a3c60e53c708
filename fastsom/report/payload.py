"""The numbers that the page's script shows. It sums them over a selection, and derives no other."""

import base64
from typing import Any

import numpy as np

from fastsom.model.map import encoding_of
from fastsom.plot import colors
from fastsom.report.contents import Contents
from fastsom.report.terms import terms_of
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
    """Gather the page's data. A unit has the means of its cell, and its share of the sums."""
    som = contents.som
    cells = contents.cells
    tally = contents.cells.tally
    is_empty = tally.hits == 0
    per_column, distances = terms_of(contents.assessment, cells)
    views = {
        "Rows per unit": np.where(is_empty, np.nan, tally.hits),
        "Distance to neighbors (U-matrix)": distances,
    }
    terms = []
    for term in per_column:
        with_total = np.column_stack([term, term.sum(axis=1)])
        terms.append(np.where(is_empty[:, None], np.nan, with_total))
    has_gaps = not np.allclose(tally.weights, tally.hits[:, None])
    return {
        "cells": cells.labels.tolist(),
        "isEstimated": cells.hides_rows,
        "sizes": tally.rows.tolist(),
        "hits": tally.hits.tolist(),
        "labels": contents.segments.unit_labels.tolist(),
        "countedWith": cells.segments.tolist(),
        "palette": colors.distinct(contents.segments.n_segments),
        "findings": [cells.around(finding.units) for finding in contents.findings],
        "views": _planes(list(views), np.column_stack(list(views.values()))),
        "values": _planes(tally.names, tally.means, may_round=False),
        "columns": encoding_of(som).column_labels,
        "sources": tally.sources.tolist(),
        "terms": [_planes([], term) for term in terms],
        "totalLimits": colors.limits(np.sum(terms, axis=0)).T.tolist(),
        "scores": _packed(tally.scores(tally.means)),
        "counts": _packed(tally.weights) if has_gaps else None,
        "rows": contents.rows,
    }
