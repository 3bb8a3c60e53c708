"""The rules that choose a grouping, each on a case that goes wrong without it."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fastsom import segment
from fastsom.analysis.segments import choice
from fastsom.analysis.segments.cloud import is_plain_cloud
from fastsom.analysis.segments.graph import Graph
from fastsom.analysis.segments.valleys import Valleys
from tests.analysis.segments import shapes
from tests.reading.texts import cases


def chain(strengths, within=0.0, depths=None):
    """Nodes of ten rows in a line, each linked to the next, and to itself."""
    count = len(strengths) + 1
    links = np.diag(strengths, 1) + np.diag(strengths, -1) + within * np.eye(count)
    valleys = None
    if depths is not None:
        order = np.argsort(depths)
        valleys = Valleys(np.column_stack([order, order + 1]), depths[order], count)
    means = np.arange(count, dtype=float)[:, None]
    return Graph(links, valleys, np.full(count, 10.0), means, np.zeros(count), 10 * count)


def test_the_contrast_is_that_of_its_equation():
    graph = chain(np.tile([1, 1e-4], 30)[:-1])
    (found,) = choice.best_for(graph, 30)
    chance = 4e-5 + 0.03 / 600
    present, further = graph.spectrum[0][29:31] + chance
    step = further / np.sqrt(present * (found.leak + chance))
    assert found.contrast == pytest.approx(np.log(step) * np.sqrt(2 * 20))


@cases(
    ("strengths", "within", "expected"),
    {
        "one between groups": ([1, 1, 1, 0.5, 1, 1, 1, 1, 1], 0, 4),
        "one that is hardly cleaner": ([1, 1, 1, 0.7, 1, 1, 1, 1, 0.5], 0, 5),
        "one that is cleaner and thin": ([1, 1, 1, 3, 9, 3, 1, 1, 9], 40, 4),
        "one that is cleaner, but not thin": ([1, 1, 1, 1, 9, 1, 1, 1, 1], 0, 5),
    },
)
def test_a_given_number_follows_the_links_only_along_a_good_border(strengths, within, expected):
    (found,) = choice.best_for(chain(strengths, within), 2)
    assert np.bincount(found.labels).min() == expected


@cases(
    ("place", "depth", "untold", "told"),
    {
        "a deep one": (7, 0.5, True, True),
        "a shallow one": (7, 0.3, False, True),
        "a dent": (7, 0.1, False, False),
        "one around a speck": (0, 0.5, False, False),
    },
)
def test_a_valley_counts_if_it_is_deep_and_parts_the_rows_evenly(place, depth, untold, told):
    graph = chain(np.ones(19), depths=depth * (np.arange(19) == place))
    assert choice.ranked(graph, choice.proposals(graph))[0].follows_valleys == untold
    assert choice.best_for(graph, 2)[0].follows_valleys == told


@cases(
    ("make", "arguments"),
    {
        "gaps are drawn as the cloud has them": (shapes.slanted_cloud_with_gaps, (1600, 6)),
        "the steps of counts are no valleys": (shapes.counts, (1000, 12, 3)),
        "one-sided links are weak": (shapes.unequal_blobs, (9, 120, 20, 3)),
        "steps are blurred several times": (shapes.rounded_blobs, (6, 400, 12, 2)),
        "many values are not blurred": (shapes.blobs_and_a_speck, (3, 40, 6, 2)),
    },
)
def test_made_up_groups_are_found(make, arguments):
    X, truth = make(np.random.default_rng(0), *arguments)
    assert adjusted_rand_score(truth, segment(X).predict(X)) > 0.85


@pytest.mark.parametrize(("n_peaks", "size", "sd"), [(16, 180, 0.2), (2, 120, 0.18)])
def test_a_feature_with_several_peaks_is_no_plain_cloud(n_peaks, size, sd):
    values = np.random.default_rng(0).normal(np.arange(n_peaks).repeat(size), sd)[:, None]
    assert not is_plain_cloud(values, np.zeros(values.shape, bool), np.ones(len(values)))
