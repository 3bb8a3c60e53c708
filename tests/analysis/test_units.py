import numpy as np
import pandas as pd
import pytest
from minisom import MiniSom
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import fastsom
from fastsom import Grid, Map
from tests.cases import clusters, two_component_graph

SOM = Map([[0, 0], [5, 5], [10, 20]], 3, feature_names=["a", "b"])
X = [[0, np.nan], [1, 0], [np.nan, np.nan], [np.nan, 19]]


def test_means_skip_gaps_and_rows_without_a_unit():
    values = [[1, np.nan], [3, 8], [99, 99], [5, np.nan]]
    means = fastsom.unit_means(SOM, X, values, sample_weight=[3, 1, 1, 1])
    assert_array_equal(means, [[1.5, 8], [np.nan, np.nan], [5, np.nan]])
    column = pd.Series([1, None, 99, 5], dtype="Int64")
    assert_array_equal(fastsom.unit_means(SOM, X, column), [1, np.nan, 5])
    with pytest.raises(ValueError, match="2 rows, but X has 4"):
        fastsom.unit_means(SOM, X, [1, 2])


def test_labels_are_counted_by_unit():
    labels, counts = fastsom.label_counts(SOM, X, ["y", "x", "x", "y"], sample_weight=[1, 2, 3, 4])
    assert labels.tolist() == ["x", "y"]
    assert_array_equal(counts, [[2, 1], [0, 0], [0, 4]])


def test_imputing_touches_only_gaps_and_keeps_the_order_of_columns():
    expected = np.array([[0, 0], [1, 0], [np.nan, np.nan], [10, 19]])
    assert_array_equal(fastsom.impute(SOM, X), expected)
    assert_array_equal(
        fastsom.impute(SOM, pd.DataFrame(X, columns=["a", "b"])[["b", "a"]]), expected[:, ::-1]
    )
    assert_allclose(fastsom.impute(Map([[3, 4]], 1, metric="cosine"), [[30, np.nan]]), [[30, 40]])


@pytest.mark.parametrize("connected", [False, True])
@pytest.mark.parametrize("n_clusters", [1, 4, 17, 42])
def test_clusters_are_wards(connected, n_clusters):
    som = Map(clusters(42, 3), Grid((6, 7), "hex"))
    connectivity = som.grid.distances() == 1 if connected else None
    expected = AgglomerativeClustering(n_clusters, connectivity=connectivity).fit_predict(
        som.codebook
    )
    found = fastsom.cluster_units(som, n_clusters, method="ward", connected=connected)
    assert adjusted_rand_score(found, expected) == 1


def test_hits_count_as_copies_of_a_unit():
    codebook, hits = clusters(30, 3), np.random.default_rng(0).integers(1, 30, 30)
    rows = np.repeat(codebook, hits, axis=0)
    found = fastsom.cluster_units(Map(codebook, 30), 5, rows, method="ward")
    assert (
        adjusted_rand_score(np.repeat(found, hits), AgglomerativeClustering(5).fit_predict(rows))
        == 1
    )


def test_an_empty_unit_gets_no_cluster_of_its_own():
    assert_array_equal(fastsom.cluster_units(Map([[0], [1], [50]], 3), 2, [[0], [1]]), [0, 1, 1])


def test_connected_clusters_cannot_span_components():
    with pytest.raises(ValueError, match="3 parts"):
        fastsom.cluster_units(Map(clusters(9, 2), two_component_graph()), 2, connected=True)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("shape", [(5, 4), (4, 7)])
def test_the_docs_recipe_keeps_minisoms_units_and_neighbors(topology, shape):
    data, theirs = clusters(50, 3), MiniSom(*shape, 3, topology=topology, random_seed=0)
    theirs.train(data, 200)

    def convert(values):
        return values.transpose(1, 0, 2)[::-1]

    som = Map(convert(theirs.get_weights()), Grid(shape[::-1], topology[:3].replace("rec", "rect")))
    winners = [theirs.get_weights()[theirs.winner(x)] for x in data]
    assert_array_equal(som.codebook[som.bmus(data)], winners)
    places = convert(np.dstack(theirs.get_euclidean_coordinates())).reshape(-1, 2)
    apart = np.linalg.norm(places[:, None] - places, axis=-1)
    assert_array_equal((apart > 0) & (apart < 1.2), som.grid.distances() == 1)


def test_weights_without_rows_are_refused():
    with pytest.raises(ValueError, match="needs X"):
        fastsom.cluster_units(SOM, 2, sample_weight=[1, 2, 3])


def test_labels_move_with_their_prototypes():
    som = Map([[0], [1], [2]], 3, unit_labels=["a", "b", "c"])
    assert fastsom.faults.swap(som, 0, 2).unit_labels == (("c",), ("b",), ("a",))
