"""The equations, written literally and slowly. Every fast path is tested against these."""

import itertools

import numpy as np


def grid_distances(grid):
    """Euclidean distances between unit positions, the shorter way round; steps on a graph."""
    if grid.lattice == "graph":
        return shortest_paths(grid.n_units, grid.edges, np.ones(len(grid.edges)))
    cells = np.array(list(itertools.product(*map(range, grid.shape))), float)
    pitch_squared = np.ones(len(grid.shape))
    if grid.lattice == "hex":
        cells[:, 1] += 0.5 * (cells[:, 0] % 2)
        pitch_squared[0] = 0.75
    gaps = np.abs(cells[:, None] - cells)
    for axis, length in enumerate(grid.shape):
        if grid.topology == "torus" or (
            grid.topology == "cylinder" and axis == len(grid.shape) - 1
        ):
            gaps[..., axis] = np.minimum(gaps[..., axis], length - gaps[..., axis])
    return np.sqrt((gaps**2 * pitch_squared).sum(axis=-1))


def shortest_paths(n_units, edges, lengths):
    paths = np.full((n_units, n_units), np.inf)
    np.fill_diagonal(paths, 0)
    for (i, j), length in zip(edges, lengths, strict=True):
        paths[i, j] = paths[j, i] = length
    for via in range(n_units):
        paths = np.minimum(paths, paths[:, [via]] + paths[via])
    return paths


def neighborhood(grid, kind, radius):
    g = grid_distances(grid)
    if radius == 0:
        return (g == 0) * 1.0
    return {
        "gaussian": np.exp(-(g**2) / (2 * radius**2)),
        "cut_gaussian": np.exp(-(g**2) / (2 * radius**2)) * (g <= radius),
        "bubble": (g <= radius) * 1.0,
        "epanechnikov": np.maximum(0, 1 - g**2 / radius**2),
    }[kind]


def feature_weights(som):
    return np.ones(som.n_features) if som.feature_weights is None else som.feature_weights


def squared_differences(som, X):
    """(samples, units, features), 0 where missing."""
    X = np.ascontiguousarray(X, float)
    return np.nan_to_num(feature_weights(som) * (X[:, None] - som.codebook) ** 2)


def as_seen(som, X):
    """The rows as the metric takes them: under the cosine, of length 1 or else unobserved."""
    X = np.ascontiguousarray(X, float)
    if som.metric != "cosine":
        return X
    lengths = np.sqrt(np.nansum(feature_weights(som) * X**2, axis=1, keepdims=True))
    return X / np.where(lengths > 0, lengths, np.nan)


def metric_sums(som, differences):
    """What orders the distances: their squares for the Euclidean metric, else themselves."""
    differences, weights = np.nan_to_num(differences), feature_weights(som)
    if som.metric in ("euclidean", "cosine"):
        return (weights * differences**2).sum(axis=-1) / (2 if som.metric == "cosine" else 1)
    lengths = np.sqrt(weights) * np.abs(differences)
    return lengths.sum(axis=-1) if som.metric == "manhattan" else lengths.max(axis=-1)


def between(som, A, B):
    sums = metric_sums(som, A[:, None] - B)
    return np.sqrt(sums) if som.metric == "euclidean" else sums


def nearest(som, X, k):
    X = as_seen(som, X)
    sums = np.array([metric_sums(som, x - som.codebook) for x in X])
    units = np.argsort(sums, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(sums, units, axis=1) ** (0.5 if som.metric == "euclidean" else 1)
    unobserved = np.isnan(X[:, feature_weights(som) > 0]).all(axis=1)
    units[unobserved], distances[unobserved] = -1, np.nan
    return units, distances


def counted(som, X, weights):
    """The rows that have a winner, their winners and their weights."""
    X = as_seen(som, X)
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    winners = nearest(som, X, 1)[0][:, 0]
    keep = (winners >= 0) & (weights > 0)
    return X[keep], winners[keep], weights[keep]


def batch_step(som, X, radius, weights=None):
    """Eq. 3, as the sum over samples."""
    X, winners, weights = counted(som, X, weights)
    pull = neighborhood(som.grid, som.neighborhood, radius)[winners] * weights[:, None]
    numerator, denominator = pull.T @ np.nan_to_num(X), pull.T @ ~np.isnan(X)
    return as_seen(
        som, np.divide(numerator, denominator, out=som.codebook.copy(), where=denominator > 0)
    )


def distortion(som, X, weights=None, normalize=False):
    """Eq. 4, per winner and feature."""
    X, winners, weights = counted(som, X, weights)
    h = neighborhood(som.grid, som.neighborhood, som.radius)
    h = h / h.sum(axis=1, keepdims=True) if normalize else h
    result = np.zeros(som.codebook.shape)
    for x, winner, weight in zip(X, winners, weights, strict=True):
        result[winner] += weight * h[winner] @ squared_differences(som, x[None])[0]
    return result


def terms(som, X, weights=None):
    """Eq. 6: (3, units, features)."""
    X, winners, weights = counted(som, X, weights)
    h = neighborhood(som.grid, som.neighborhood, som.radius)
    result = np.zeros((3, *som.codebook.shape))
    for j, f in np.ndindex(som.codebook.shape):
        members = (winners == j) & ~np.isnan(X[:, f])
        if members.any():
            x, w, m = X[members, f], weights[members], som.codebook[:, f]
            centroid, mean = np.average(x, weights=w), np.average(m, weights=h[j])
            parts = (
                np.average((x - centroid) ** 2, weights=w),
                (centroid - mean) ** 2,
                np.average((m - mean) ** 2, weights=h[j]),
            )
            result[:, j, f] = w.sum() * h[j].sum() * feature_weights(som)[f] * np.array(parts)
    return result


def prototype_distances(som):
    return between(som, som.codebook, som.codebook)


def summary(som, X, weights=None):
    """Quantization, topographic and combined error, explained variance and map error."""
    X, _, weights = counted(som, X, weights)
    units, distances = nearest(som, X, 2)
    first, second = units[:, 0], units[:, -1]
    g = grid_distances(som.grid)
    edges = np.argwhere(g == 1)
    paths = shortest_paths(len(g), edges, prototype_distances(som)[tuple(edges.T)])
    mean = np.ma.average(np.ma.masked_invalid(X), axis=0, weights=weights).filled(0)
    variance = weights @ np.nansum(feature_weights(som) * (X - mean) ** 2, axis=1)
    return (
        np.average(distances[:, 0], weights=weights),
        np.average(g[first, second] > 1, weights=weights),
        np.average(distances[:, 0] + paths[first, second], weights=weights),
        1
        - weights
        @ np.nansum(feature_weights(som) * (X - som.codebook[first]) ** 2, axis=1)
        / variance,
        map_error(som, X, weights, first, second, mean),
    )


def map_error(som, X, weights, first, second, mean):
    def lengths(A, B):
        distances = between(som, A, B)
        return np.sqrt(2 * distances) if som.metric == "cosine" else distances

    edges, direct = np.argwhere(grid_distances(som.grid) == 1), lengths(som.codebook, som.codebook)
    paths = shortest_paths(len(direct), edges, direct[tuple(edges.T)])
    errors = lengths(X, som.codebook)[np.arange(len(X)), first] + (paths - direct)[first, second]
    return weights @ errors / (weights @ lengths(X, as_seen(som, mean[None]))[:, 0])


def online(som, rows, radii, rates):
    """Eq. 1, one step per row."""
    codebook, weights = som.codebook.copy(), feature_weights(som)
    h = {radius: neighborhood(som.grid, som.neighborhood, radius) for radius in set(radii)}
    for x, radius, rate in zip(as_seen(som, rows), radii, rates, strict=True):
        if not np.isnan(x[weights > 0]).all():
            winner = metric_sums(som, x - codebook).argmin()
            codebook += rate * h[radius][winner][:, None] * np.nan_to_num(x - codebook)
            codebook = as_seen(som, codebook)
    return codebook


def grid_steps(grid):
    edges = np.argwhere(grid_distances(grid) == 1)
    return shortest_paths(grid.n_units, edges, np.ones(len(edges)))


def sample_distances(som, X):
    """The rows that have a winner: their distances from each other, and their winners."""
    X, winners, _ = counted(som, X, None)
    return between(som, X, X), winners


def rank_measure(near, far, k):
    """Venna and Kaski's measure, as the mean over every order of the ties in both spaces."""
    n, total = len(near), 0.0

    def possible_ranks(distances, i, j):
        others = np.delete(distances[i], i)
        return np.arange((others < distances[i, j]).sum(), (others <= distances[i, j]).sum()) + 1

    for i, j in itertools.permutations(range(n), 2):
        is_near = np.mean(possible_ranks(near, i, j) <= k)
        total += is_near and is_near * np.mean(np.maximum(possible_ranks(far, i, j) - k, 0))
    return 1 - 2 * total / (n * k * (2 * n - 3 * k - 1))


def topographic_product(som):
    g, d, m = grid_distances(som.grid), prototype_distances(som), som.grid.n_units
    total = 0.0
    for j in range(m):
        on_grid = sorted(set(range(m)) - {j}, key=lambda unit, j=j: (g[j, unit], d[j, unit]))
        in_data = sorted(set(range(m)) - {j}, key=lambda unit, j=j: (d[j, unit], g[j, unit]))
        ratios = d[j, on_grid] / d[j, in_data] * g[j, on_grid] / g[j, in_data]
        total += sum(np.log(np.prod(ratios[:k])) / (2 * k) for k in range(1, m))
    return total / max(m * (m - 1), 1)


def topographic_counts(som, X, k):
    """Villmann's function at k, before it is divided."""
    if k == 0:
        return topographic_counts(som, X, 1) + topographic_counts(som, X, -1)
    pairs = nearest(som, counted(som, X, None)[0], 2)[0][:, [0, -1]]
    links, steps = (
        shortest_paths(som.grid.n_units, pairs, np.ones(len(pairs))),
        grid_steps(som.grid),
    )
    return np.sum((links == 1) & (steps > k) if k > 0 else (steps == 1) & (links > -k))


def local_planes(som):
    """Weighted least squares around each unit of a sheet: (residual, stretch, bend) by feature."""
    h, points = (
        neighborhood(som.grid, "epanechnikov", 2.5),
        som.codebook * feature_weights(som) ** 0.5,
    )
    result = np.zeros((3, *points.shape))
    for j, weights in enumerate(h - np.eye(len(h))):
        design = np.column_stack([np.ones(len(h)), som.grid.positions - som.grid.positions[j]])
        root = np.sqrt(weights)[:, None]
        plane = design @ np.linalg.lstsq(design * root, points * root)[0]
        mean = np.average(points, axis=0, weights=weights)
        spreads = [
            np.average(v**2, axis=0, weights=weights) for v in (plane - mean, points - plane)
        ]
        result[:, j] = points[j] - plane[j], *spreads
    return result


def links(points, copies, nodes, k, one_sided):
    """Each row's links to itself and its k nearest, summed between the rows' nodes."""
    near = [np.argsort(((points - point) ** 2).sum(axis=1))[: k + 1] for point in points]
    sums = np.zeros((nodes.max() + 1,) * 2)
    for row, others in enumerate(near):
        for other in others:
            strength = 1 if row in near[other] else one_sided
            sums[nodes[row], nodes[other]] += strength * min(copies[row], copies[other])
    return sums + sums.T


def misfits(residuals, covariance):
    """Each row's squared Mahalanobis distance over the features that it has."""
    known = ~np.isnan(residuals)
    return np.array(
        [
            row[has] @ np.linalg.solve(covariance[np.ix_(has, has)], row[has])
            for row, has in zip(residuals, known, strict=True)
        ]
    )
