"""The paper's claims, as ``docs/decomposition.md`` states them."""

import numpy as np
import pytest

from fastsom import quality
from fastsom.cli.main import main
from fastsom.cli.paper import experiments
from fastsom.cli.paper.experiments import CHAIN, SHEET, stiffness

QX, NB, NV = range(3)
CASES = [(CHAIN, 2), (SHEET, 2), (SHEET, 5)]


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]


@pytest.mark.parametrize("case", CASES)
def test_below_half_a_unit_the_map_becomes_k_means(case):
    shares = stiffness(*case, 3, [0, 0.2, 0.3, 0.5]).shares
    assert shares[:2, QX].min() > 0.99
    assert shares[2, NV] < 0.3 * shares[3, NV]


def test_neighborhood_variance_falls_with_the_radius_on_a_sheet_but_little_on_a_chain():
    radii = [1.5, 2, 3, 4, 6, 8, 12]
    for n_features in (2, 5):
        assert (np.diff(stiffness(SHEET, n_features, 3, radii).shares[:, NV]) < 0).all()
    chain = stiffness(CHAIN, 2, 20, radii).shares[:, NV]
    assert radii[chain.argmax()] in (3, 4, 6)
    assert [chain.max(), chain[-1]] == pytest.approx([0.48, 0.37], abs=0.03)


@pytest.mark.parametrize(
    ("case", "expected"),
    list(zip(CASES, [(0.32, 0.24, 0.44), (0.10, 0.15, 0.75), (0.40, 0.32, 0.28)], strict=True)),
)
def test_shares_at_radius_one(case, expected):
    assert stiffness(*case, 20, [1]).shares[0] == pytest.approx(expected, abs=0.03)


def test_a_stiff_chain_shows_its_ends_its_bends_and_its_spacing():
    _, d = experiments.stiff_chain()
    for term, factor in [(d.data_variance, 8), (d.neighborhood_bias, 40)]:
        assert term.per_unit[[0, -1]].min() > factor * np.median(term.per_unit)
    step = np.gradient(d.som.codebook, axis=0)
    spacing = np.hypot(*step.T)
    curvature = np.abs(np.gradient(np.unwrap(np.arctan2(*step.T)))) / spacing
    assert correlation(d.neighborhood_bias.unweighted[10:90], curvature[10:90]) > 0.7
    assert correlation(d.neighborhood_variance.unweighted, spacing) > 0.5


def test_a_swap_shows_in_the_bias_of_the_swapped_units():
    _, sound, faulty = experiments.swap()
    assert faulty.total > 1.5 * sound.total
    rise = faulty.neighborhood_bias.per_unit - sound.neighborhood_bias.per_unit
    assert set(np.argsort(rise)[-2:]) == set(experiments.SWAPPED)


def test_a_twist_shows_in_x_and_at_the_sides():
    _, sound, faulty = experiments.twist()
    assert (faulty.per_feature - sound.per_feature)[0] > 0.95 * (faulty.total - sound.total)
    rise = faulty.neighborhood_bias.per_unit - sound.neighborhood_bias.per_unit
    by_column = sound.som.grid.reshape(rise).sum(axis=0)
    assert by_column[[0, 1, -2, -1]].sum() > 0.5 * rise.sum()


def test_neighborhood_variance_marks_only_a_wide_gap():
    def peak(gap):
        d = experiments.twist(gap).sound
        by_row = d.som.grid.reshape(d.neighborhood_variance.per_unit).sum(axis=1)
        return by_row[6:10].mean() / np.median(by_row)

    assert peak(0.5) > 1.8
    assert peak(0.1) < 1.4


def test_neighborhood_variance_resembles_the_u_matrix_only_without_its_factor():
    d = experiments.twist().sound
    u_matrix, term = quality.u_matrix(d.som), d.neighborhood_variance
    assert correlation(term.unweighted, u_matrix) > 0.85
    assert correlation(term.per_unit, u_matrix) < 0.5


def test_one_command_draws_the_seven_figures(tmp_path):
    assert main(["paper", str(tmp_path / "new"), "--repeats", "1"]) == 0
    files = sorted((tmp_path / "new").iterdir())
    assert [file.name for file in files] == [f"figure{i}.png" for i in range(1, 8)]
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in files)
