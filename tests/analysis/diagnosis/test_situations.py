"""Each of these cases gets a wrong diagnosis if some one rule is switched off."""

import pytest

from tests.analysis.diagnosis.situations import SITUATIONS, kinds_found, made_up

#: The situation, the data with their rows and features, the map, and a seed.
CASES = [
    ("few rows", "uniform", 150, 12, "default", 9),
    ("bow tie", "answers", 40, 2, "large", 3),
    ("bow tie", "counts", 40, 3, "small", 7),
    ("bow tie", "curve", 600, 12, "small", 0),
    ("bow tie", "diabetes", 600, 20, "rough", 1),
    ("bow tie", "unscaled", 150, 2, "default", 6),
    ("code", "answers", 150, 3, "default", 4),
    ("code", "cancer", 600, 3, "rough", 2),
    ("code", "correlated", 150, 2, "default", 4),
    ("code", "counts", 150, 2, "rough", 2),
    ("code", "counts", 600, 20, "chain", 0),
    ("code", "curve", 40, 2, "small", 5),
    ("code", "tailed", 40, 12, "torus", 6),
    ("crowded", "correlated", 600, 6, "rough", 2),
    ("crowded", "skewed", 150, 12, "rough", 6),
    ("crowded", "unscaled", 150, 3, "rough", 5),
    ("drowned", "correlated", 40, 12, "rough", 4),
    ("drowned", "islands", 40, 3, "default", 4),
    ("drowned", "islands", 150, 2, "large", 3),
    ("drowned", "normal", 150, 6, "default", 4),
    ("drowned", "skewed", 40, 20, "default", 9),
    ("drowned", "tailed", 150, 3, "large", 1),
    ("drowned", "uniform", 150, 2, "large", 8),
    ("drowned", "uniform", 150, 2, "torus", 0),
    ("few rows", "counts", 600, 3, "chain", 5),
    ("few rows", "skewed", 600, 6, "rough", 3),
    ("few rows", "tailed", 600, 3, "chain", 4),
    ("held out", "clusters", 150, 1, "rough", 9),
    ("held out", "counts", 40, 2, "large", 3),
    ("held out", "tailed", 40, 20, "large", 6),
    ("outlier", "cancer", 40, 12, "large", 2),
    ("outlier", "counts", 150, 6, "torus", 2),
    ("outlier", "counts", 150, 20, "default", 0),
    ("outlier", "counts", 600, 3, "chain", 8),
    ("outlier", "counts", 600, 3, "small", 3),
    ("outlier", "skewed", 600, 6, "small", 8),
    ("outlier", "unscaled", 150, 2, "torus", 7),
    ("outlier", "unscaled", 600, 12, "rough", 8),
    ("over 16", "uniform", 40, 20, "default", 6),
    ("over 16", "unscaled", 40, 3, "rough", 9),
    ("shifted", "counts", 150, 12, "chain", 4),
    ("shuffled", "curve", 40, 3, "default", 4),
    ("sound", "clusters", 40, 2, "rough", 0),
    ("sound", "curve", 40, 2, "rough", 1),
    ("stiff", "islands", 150, 12, "chain", 7),
    ("stray", "diabetes", 150, 3, "default", 4),
    ("stray", "islands", 150, 3, "torus", 0),
    ("stray", "wine", 40, 3, "rough", 3),
    ("swap", "answers", 40, 3, "default", 8),
    ("swap", "correlated", 150, 2, "large", 4),
    ("swap", "curve", 40, 2, "chain", 4),
    ("swap", "unscaled", 150, 3, "small", 7),
    ("swap", "wine", 150, 12, "chain", 3),
    ("times 16", "diabetes", 150, 6, "large", 4),
    ("times 16", "uniform", 150, 6, "rough", 0),
    ("twist", "cancer", 150, 2, "rough", 7),
    ("twist", "counts", 150, 2, "rough", 3),
    ("twist", "diabetes", 150, 3, "small", 7),
    ("unscaled", "wine", 40, 3, "default", 8),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_what_is_wrong_is_found_and_nothing_else(case):
    situation, data, n_rows, n_features, kind, seed = case
    found = kinds_found(*made_up(data, n_rows, n_features, kind, situation, seed))
    expected = SITUATIONS[situation][1]
    if situation == "bow tie":  # its knot may be a crease as well
        found -= {"fold"}
    assert found == ({expected} if expected else set())
