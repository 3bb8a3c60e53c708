"""The distortion of a map (Eq. 4), split into its three terms (Eq. 6)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsom.data import checks
from fastsom.data.labels import is_numbered
from fastsom.data.source import Data
from fastsom.geometry.neighborhoods import check_neighborhood
from fastsom.geometry.smoothing import neighborhood_spread, stencils
from fastsom.kernels.terms import distortion_terms
from fastsom.model.map import Map, MapLike, encoding_of, map_of, prototypes_of, stats_for
from fastsom.runtime import pool
from fastsom.runtime.arrays import Floats, frozen
from fastsom.runtime.extras import require
from fastsom.search.stats import VoronoiStats

if TYPE_CHECKING:
    import pandas as pd


class Shares(NamedTuple):
    """The three terms, each as a fraction of some whole. All are 0 if that whole is."""

    data_variance: float
    neighborhood_bias: float
    neighborhood_variance: float


@dataclass(frozen=True, eq=False, repr=False)
class Distortion:
    """An amount of distortion, which can be summed over units, over features or over both.

    Attributes
    ----------
    per_unit_feature : ndarray of shape (n_units, n_features)
        Each sample's part is booked to its winner, so an empty unit has none.
    """

    per_unit_feature: Floats

    @property
    def per_unit(self) -> Floats:
        """The sum over features, of shape (n_units,)."""
        return np.asarray(self.per_unit_feature.sum(axis=1))

    @property
    def per_feature(self) -> Floats:
        """The sum over units, of shape (n_features,)."""
        return np.asarray(self.per_unit_feature.sum(axis=0))

    @property
    def total(self) -> float:
        """The sum over units and features. It is a sum over the samples, not a mean."""
        return float(self.per_unit_feature.sum())


@dataclass(frozen=True, eq=False, repr=False)
class Term(Distortion):
    """One term of Eq. 6, with the views of `Distortion`.

    Attributes
    ----------
    unweighted : ndarray of shape (n_units,)
        The term without its factor ``N_j H_j``: ``Var{x|j}``, ``|n_j - mean m_j|²`` or
        ``Var_h{m|j}``. The first two are NaN for an empty unit.
    """

    unweighted: Floats

    def __repr__(self) -> str:
        return f"Term(total={self.total:.6g})"


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Distortion):
    """The distortion E_d, with the views of `Distortion`, and the terms that add up to it.

    Attributes
    ----------
    data_variance : Term
        E_qx: the spread of the samples within each unit. It measures quantization.
    neighborhood_bias : Term
        E_nb: how far each unit's samples lie from the mean prototype of its neighbourhood. It
        measures the stress between quantization and order.
    neighborhood_variance : Term
        E_nv: the spread of the prototypes in each neighbourhood. It measures order.
    hits, neighborhood_size : ndarray of shape (n_units,)
        N_j and H_j.
    data_scatter : ndarray of shape (n_features,)
        The summed squared deviations of the samples from their mean, with all weights.
    som : Map
    radius, neighborhood, normalized
        The settings that were used.
    """

    data_variance: Term
    neighborhood_bias: Term
    neighborhood_variance: Term
    hits: Floats
    neighborhood_size: Floats
    data_scatter: Floats
    som: Map
    radius: float
    neighborhood: str
    normalized: bool

    @property
    def terms(self) -> dict[str, Term]:
        """The three terms by name."""
        return {name: getattr(self, name) for name in Shares._fields}

    @property
    def shares(self) -> Shares:
        """The three terms as fractions of the total."""
        total = self.total
        return Shares(*(term.total / total if total else 0.0 for term in self.terms.values()))

    @property
    def relative(self) -> Shares:
        """The terms per sample with H_j = 1, as fractions of the data's total variance.

        Unlike the totals, these compare across scales and numbers of samples. For that, a unit's
        variance is taken over ``N_j - 1``, and what this adds is taken out of the bias, where the
        chance error of a centroid of few samples shows up.
        """
        variance, bias, spread = (t.per_unit / self.neighborhood_size for t in self.terms.values())
        enough = self.hits >= 2
        chance = min((variance[enough] / (self.hits[enough] - 1)).sum(), bias.sum())
        sums = (variance.sum() + chance, bias.sum() - chance, spread.sum())
        whole = self.data_scatter.sum()
        return Shares(*(float(amount / whole) if whole else 0.0 for amount in sums))

    def to_frame(self, by: str = "unit") -> "pd.DataFrame":
        """Return the terms as a pandas frame, with a row for each "unit" or each "feature".

        The levels of a category are summed into one row.
        """
        pandas = require("pandas")
        view = "per_" + checks.option(by, "by", ("unit", "feature"))
        parts = {**self.terms, "total": self}
        columns = {name: getattr(part, view) for name, part in parts.items()}
        if by == "unit":
            frame = pandas.DataFrame({"hits": self.hits, **columns})
        else:
            som = self.som
            names = None if is_numbered(som.feature_names) else encoding_of(som).column_labels
            frame = pandas.DataFrame(
                {k: encoding_of(som).per_column(v) for k, v in columns.items()}, index=names
            )
        return frame.rename_axis(by)  # type: ignore[no-any-return]

    def _worst_unit(self, part: Distortion) -> int:
        """Return the unit with the most per sample, among those that are not all but empty."""
        enough = self.hits >= 0.25 * np.median(self.hits[self.hits > 0])
        return int(
            np.argmax(part.per_unit / np.where(enough, self.hits * self.neighborhood_size, np.inf))
        )

    def __repr__(self) -> str:
        normalized = ", normalized" if self.normalized else ""
        lines = [
            f"Distortion of {self.hits.sum():.10g} samples on {len(self.hits)} units "
            f"({self.neighborhood}, radius {self.radius:g}{normalized})",
            f"{'':28}{'total':>12}{'share':>8}{'worst unit':>12}  worst feature",
        ]
        labels = "E_qx  data variance", "E_nb  neighborhood bias", "E_nv  neighborhood variance"
        rows = [*zip(labels, self.terms.values(), self.shares, strict=True)]
        for label, part, share in [*rows, ("E_d   distortion", self, sum(self.shares))]:
            line = f"{label:28}{part.total:12.6g}{share:8.1%}"
            if part.total:
                feature = encoding_of(self.som).column_labels[
                    encoding_of(self.som).per_column(part.per_feature).argmax()
                ]
                line += f"{self._worst_unit(part):12}  {feature}"
            lines.append(line)
        return "\n".join(lines)


def decompose(
    som: MapLike,
    X: Data | VoronoiStats,
    *,
    radius: float | None = None,
    neighborhood: str | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: bool = False,
    n_jobs: int | None = None,
) -> Decomposition:
    """Split a map's distortion into data variance, neighbourhood bias and neighbourhood variance.

    The distortion is ``E_d = sum_i sum_j h(winner_i, j) |x_i - m_j|²``, and it equals

        sum_j N_j H_j (Var{x|j} + |n_j - mean m_j|² + Var_h{m|j}).

    Here N_j and n_j are the weight and centroid of the samples that unit j wins, H_j is the sum of
    its h, and the mean and variance of the prototypes are weighted by that h (Vesanto, Sulkava and
    Hollmén, 2003). With missing values N_j and n_j are taken per feature.

    Parameters
    ----------
    som : Map
    X : array-like of shape (n_samples, n_features), or VoronoiStats
        With statistics from ``som.voronoi``, no data are read again.
    radius, neighborhood : optional
        By default the map's own.
    sample_weight : array-like of shape (n_samples,), optional
    normalize : bool
        Scale each unit's h so that H_j is 1. E_qx is then the k-means error of the Voronoi sets.
    n_jobs : int, optional

    Examples
    --------
    >>> som = Map([[1], [10]], (2,), radius=1 / np.sqrt(2 * np.log(2)))
    >>> decompose(som, [[0], [2], [9], [11]])
    Distortion of 4 samples on 2 units (gaussian, radius 0.849322)
                                       total   share  worst unit  worst feature
    E_qx  data variance                    6    3.6%           0  feature 0
    E_nb  neighborhood bias               54   32.1%           0  feature 0
    E_nv  neighborhood variance          108   64.3%           0  feature 0
    E_d   distortion                     168  100.0%           0  feature 0
    """
    som = map_of(som)
    prototypes = prototypes_of(som)
    threads = pool.thread_count(n_jobs)
    radius = som.radius if radius is None else checks.non_negative(radius, "radius")
    neighborhood = som.neighborhood if neighborhood is None else check_neighborhood(neighborhood)
    if prototypes.holes is not None:
        unit, feature = np.argwhere(prototypes.holes)[0]
        name = encoding_of(som).feature_label(feature)
        raise ValueError(
            f"unit {unit} has no value for {name}, so the distortion is "
            "undefined; train the map further, with init=som, to fill it in"
        )
    stats = stats_for(som, X, sample_weight, threads)

    spread = neighborhood_spread(
        prototypes.codebook, stencils(som.grid, neighborhood, radius), threads
    )
    n_units, n_features = som.codebook.shape
    terms = np.empty((3, n_units, n_features))
    unweighted = np.empty((3, n_units))
    inputs = stats.moments, prototypes.codebook, frozen(prototypes.weights), spread, bool(normalize)
    pool.run_ranges(distortion_terms, n_units, 10 * n_features, threads, *inputs, terms, unweighted)
    data_variance, bias, variance = map(Term, frozen(terms), frozen(unweighted))
    return Decomposition(
        per_unit_feature=frozen(terms.sum(axis=0)),
        data_variance=data_variance,
        neighborhood_bias=bias,
        neighborhood_variance=variance,
        hits=stats.hits,
        neighborhood_size=frozen(np.ones(n_units) if normalize else spread.weight),
        data_scatter=frozen(stats.total_scatter),
        som=som,
        radius=radius,
        neighborhood=neighborhood,
        normalized=bool(normalize),
    )
