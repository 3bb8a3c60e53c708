"""k-means of a few hundred weighted points, from several starts at once."""

import numpy as np

from fastsom.runtime.arrays import Array, Floats, Indices

# Each seed is the best of so many draws, so that few groups are left without one.
_DRAWS = 4
# Among many groups the luck of a start evens out, so all starts together have so many seeds.
_ALL_SEEDS = 400
# Later steps move single points.
_MOST_STEPS = 30
# Equal points count as this far apart, so that each can be a seed.
_APART = 1e-12


def squared_distances(points: Floats) -> Floats:
    """Return those between all points."""
    squares = np.square(points).sum(axis=1)
    distances = np.maximum(squares[:, None] + squares - 2 * points @ points.T, _APART)
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def kmeans(points: Floats, weights: Floats, count: int, starts: int) -> Indices:
    """Return the tightest grouping that the `starts` reach. No group is empty."""
    starts = max(min(starts, _ALL_SEEDS // count), 1)
    distances = squared_distances(points)
    seeds = _seeds(distances, weights, count, starts)
    labels = distances[seeds].argmin(axis=1)
    costs = np.zeros(starts)
    moving = np.arange(starts)
    for _ in range(_MOST_STEPS):
        members = _members(labels[moving], count) * weights
        sizes = members.sum(axis=2, keepdims=True)
        centers = members @ points / sizes
        squares = np.square(centers).sum(axis=2, keepdims=True)
        costs[moving] = -(sizes * squares).sum(axis=(1, 2))  # the scatter, less a constant
        nearest = (points @ centers.mT - squares.mT / 2).argmax(axis=2)
        has_moved = (nearest != labels[moving]).any(axis=1)
        goes_on = has_moved & _members(nearest, count).any(axis=2).all(axis=1)
        moving = moving[goes_on]
        labels[moving] = nearest[goes_on]
        if not len(moving):
            break
    return np.asarray(labels[costs.argmin()])


def _members(labels: Indices, count: int) -> Array:
    return np.asarray(labels[:, None, :] == np.arange(count)[:, None])


def _seeds(distances: Floats, weights: Floats, count: int, starts: int) -> Indices:
    """Draw points that lie far from the earlier seeds (greedy k-means++)."""
    rng = np.random.default_rng(0)
    each = np.arange(starts)
    seeds = np.empty((starts, count), np.intp)
    to_seeds = np.full((starts, len(weights)), distances.max() + _APART)
    for number in range(count):
        ends = (to_seeds * weights).cumsum(axis=1)
        places = rng.random((starts, _DRAWS if number else 1)) * ends[:, -1:]
        drawn = (ends[:, None, :] > places[:, :, None]).argmax(axis=2)
        closer = np.minimum(to_seeds[:, None, :], distances[drawn])
        best = (closer @ weights).argmin(axis=1)
        seeds[:, number] = drawn[each, best]
        to_seeds = closer[each, best]
    return seeds
