"""Measures of how well a map fits its data and keeps their topology."""

from fastsom.quality.errors import (
    Summary,
    combined_error,
    explained_variance,
    quantization_error,
    summary,
    topographic_error,
)

__all__ = [
    "Summary",
    "combined_error",
    "explained_variance",
    "quantization_error",
    "summary",
    "topographic_error",
]
