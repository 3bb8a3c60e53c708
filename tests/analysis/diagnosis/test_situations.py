"""Each of these cases gets a wrong diagnosis if some one rule is switched off."""

import pytest

from tests.analysis.diagnosis.situations import SITUATIONS, kinds_found, made_up

#: The situation, the data with their rows and features, the map, a seed, and if it may fold.
CASES = [
    ("few rows", "uniform", 150, 12, "default", 9, False),
    ("bow tie", "answers", 40, 2, "large", 3, True),
    ("bow tie", "counts", 40, 3, "small", 7, False),
    ("bow tie", "curve", 600, 12, "small", 0, True),
    ("bow tie", "diabetes", 600, 20, "rough", 1, False),
    ("bow tie", "unscaled", 150, 2, "default", 6, False),
    ("code", "answers", 150, 3, "default", 4, False),
    ("code", "cancer", 600, 3, "rough", 2, True),
    ("code", "correlated", 150, 2, "default", 4, False),
    ("code", "counts", 150, 2, "rough", 2, False),
    ("code", "counts", 600, 20, "chain", 0, False),
    ("code", "curve", 40, 2, "small", 5, False),
    ("code", "tailed", 40, 12, "torus", 6, False),
    ("crowded", "correlated", 600, 6, "rough", 2, False),
    ("crowded", "skewed", 150, 12, "rough", 6, False),
    ("crowded", "unscaled", 150, 3, "rough", 5, False),
    ("drowned", "correlated", 40, 12, "rough", 4, False),
    ("drowned", "islands", 40, 3, "default", 4, True),
    ("drowned", "islands", 150, 2, "large", 3, True),
    ("drowned", "normal", 150, 6, "default", 4, True),
    ("drowned", "skewed", 40, 20, "default", 9, False),
    ("drowned", "tailed", 150, 3, "large", 1, True),
    ("drowned", "uniform", 150, 2, "large", 8, True),
    ("drowned", "uniform", 150, 2, "torus", 0, True),
    ("few rows", "counts", 600, 3, "chain", 5, False),
    ("few rows", "skewed", 600, 6, "rough", 3, False),
    ("few rows", "tailed", 600, 3, "chain", 4, True),
    ("held out", "clusters", 150, 1, "rough", 9, False),
    ("held out", "counts", 40, 2, "large", 3, True),
    ("held out", "tailed", 40, 20, "large", 6, False),
    ("outlier", "cancer", 40, 12, "large", 2, False),
    ("outlier", "counts", 150, 6, "torus", 2, True),
    ("outlier", "counts", 150, 20, "default", 0, False),
    ("outlier", "counts", 600, 3, "chain", 8, True),
    ("outlier", "counts", 600, 3, "small", 3, False),
    ("outlier", "skewed", 600, 6, "small", 8, False),
    ("outlier", "unscaled", 150, 2, "torus", 7, True),
    ("outlier", "unscaled", 600, 12, "rough", 8, False),
    ("over 16", "uniform", 40, 20, "default", 6, False),
    ("over 16", "unscaled", 40, 3, "rough", 9, False),
    ("shifted", "counts", 150, 12, "chain", 4, False),
    ("shuffled", "curve", 40, 3, "default", 4, False),
    ("sound", "clusters", 40, 2, "rough", 0, False),
    ("sound", "curve", 40, 2, "rough", 1, False),
    ("stiff", "islands", 150, 12, "chain", 7, False),
    ("stray", "diabetes", 150, 3, "default", 4, False),
    ("stray", "islands", 150, 3, "torus", 0, True),
    ("stray", "wine", 40, 3, "rough", 3, True),
    ("swap", "answers", 40, 3, "default", 8, False),
    ("swap", "correlated", 150, 2, "large", 4, False),
    ("swap", "curve", 40, 2, "chain", 4, False),
    ("swap", "unscaled", 150, 3, "small", 7, False),
    ("swap", "wine", 150, 12, "chain", 3, False),
    ("times 16", "diabetes", 150, 6, "large", 4, False),
    ("times 16", "uniform", 150, 6, "rough", 0, False),
    ("twist", "cancer", 150, 2, "rough", 7, True),
    ("twist", "counts", 150, 2, "rough", 3, True),
    ("twist", "diabetes", 150, 3, "small", 7, False),
    ("unscaled", "wine", 40, 3, "default", 8, False),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case[:-1])))
def test_what_is_wrong_is_found_and_nothing_else(case):
    situation, data, n_rows, n_features, kind, seed, may_fold = case
    found = kinds_found(*made_up(data, n_rows, n_features, kind, situation, seed))
    expected = SITUATIONS[situation][1]
    assert found - ({"fold"} if may_fold else set()) == ({expected} if expected else set())
