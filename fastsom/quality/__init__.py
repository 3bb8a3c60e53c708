"""Measures of how well a map fits its data and keeps their topology."""

from fastsom.quality.assessment import Summary
from fastsom.quality.errors import (
    combined_error,
    explained_variance,
    map_error,
    quantization_error,
    summary,
    topographic_error,
)
from fastsom.quality.projection import c_measure, continuity, trustworthiness
from fastsom.quality.topology import (
    TopographicFunction,
    topographic_function,
    topographic_product,
    u_matrix,
)

__all__ = [
    "Summary",
    "TopographicFunction",
    "c_measure",
    "combined_error",
    "continuity",
    "explained_variance",
    "map_error",
    "quantization_error",
    "summary",
    "topographic_error",
    "topographic_function",
    "topographic_product",
    "trustworthiness",
    "u_matrix",
]
