"""What is particular to Dask: frames, laziness, the shape of the graph, and real workers."""

import os
import threading
from collections.abc import Mapping

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import fastsom
from tests.cases import clusters

X = clusters(6000, 4)
FRAME = pd.DataFrame(X, columns=list("abcd")).astype({"b": "Float64"})
FRAME.loc[::7, "b"] = pd.NA


@pytest.fixture
def graphs():
    """The graphs that were computed."""
    computed = []

    def scheduler(graph, keys, **options):
        computed.append(dict(graph if isinstance(graph, Mapping) else graph.__dask_graph__()))
        return dask.get(computed[-1], keys, **options)

    with dask.config.set(scheduler=scheduler):
        yield computed


def test_an_epoch_is_one_graph_with_one_codebook_and_one_search_per_chunk(graphs):
    start = fastsom.train(X, (4, 4), 0)
    fastsom.train(da.from_array(X, (600, 4)), init=start, epochs=3)
    assert len(graphs) == 3
    names = [key if isinstance(key, str) else key[0] for key in graphs[0]]
    assert sum(name.startswith("fastsom-job") for name in names) == 1
    assert sum(name.startswith("fastsom-chunk") for name in names) == 10
    assert sum(name.startswith("_merge") for name in names) == 3 + 1


def test_per_row_results_are_lazy_and_the_input_is_left_alone(graphs):
    estimator, frame = fastsom.SOM((4, 4)).fit(FRAME), dd.from_pandas(FRAME, npartitions=3)
    som, array = estimator.map_, frame.astype(float).to_dask_array()
    results = [som.bmus(frame), *som.nearest(array), som.project(frame), som.distances(frame)]
    assert all(isinstance(result, da.Array) for result in results)
    assert not graphs
    fastsom.train(array, (2, 2), 1)
    assert np.isnan(array.shape[0])


def test_a_frame_keeps_its_names_and_its_missing_values():
    frame = dd.from_pandas(FRAME.assign(row=FRAME.index), npartitions=5)
    frame, kept = frame[frame.row >= 2000], FRAME[2000:]
    expected = fastsom.train(kept, (4, 4), 3, sample_weight=kept.index % 3)
    found = fastsom.SOM((4, 4), epochs=3).fit(frame[list("abcd")], sample_weight=frame.row % 3)
    assert found.map_.feature_names == tuple(found.feature_names_in_) == tuple("abcd")
    assert_allclose(found.map_.codebook, expected.codebook, atol=1e-9)
    assert_array_equal(expected.bmus(frame[list("dcba")]).compute(), expected.bmus(kept))


@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: frame.set_index("key"),
        lambda frame: frame.shuffle("key"),
        lambda frame: frame.merge(frame[["key"]].drop_duplicates(), broadcast=False),
    ],
    ids=["set_index", "shuffle", "merge"],
)
def test_shuffled_rows_are_paired_with_other_columns_only_once_persisted(reorder):
    som, names = fastsom.train(FRAME, (3, 3), 2), list("abcd")
    shuffled = reorder(dd.from_pandas(FRAME.assign(key=FRAME.index % 20), npartitions=4))
    assert_allclose(som.voronoi(shuffled[names]).hits, som.voronoi(FRAME).hits)
    for job in [
        lambda frame: som.voronoi(frame[names], frame.a**2).hits,
        lambda frame: fastsom.unit_means(som, frame[names], frame.a),
        lambda frame: fastsom.label_counts(som, frame[names], frame.a > 0).counts,
        lambda frame: (
            fastsom.SOMRegressor((2, 2), epochs=1).fit(frame[names], frame.a).predict(FRAME)
        ),
    ]:
        with pytest.raises(ValueError, match=r"frame\.persist"):
            job(shuffled)
        assert_allclose(job(shuffled.persist()), job(FRAME))


def test_weights_of_unknown_length_go_with_rows_in_memory():
    weights = da.arange(-50, 6000, chunks=1000)
    som = fastsom.train(X, (2, 2), 1)
    assert som.voronoi(X, weights[weights >= 0]).hits.sum() == 5999 * 3000


def test_a_bad_frame_is_refused_by_name():
    som = fastsom.train(FRAME, (2, 2), 1)
    with pytest.raises(TypeError, match="column 'name'"):
        fastsom.train(dd.from_pandas(FRAME.assign(name="x"), npartitions=2))
    frame = dd.from_pandas(FRAME.assign(c=np.where(FRAME.index == 3005, np.inf, 0)), npartitions=2)
    with pytest.raises(ValueError, match=r"^X has inf at row 3005, column 'c'"):
        fastsom.decompose(som, frame)
    with pytest.raises(ValueError, match=r"^in chunk 1, X has inf at row 5, column 'c'"):
        som.bmus(frame).compute()
    with pytest.raises(ValueError, match="X has no rows"):
        som.voronoi(frame[frame.a > 1e9])


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_workers_give_the_map_in_memory_on_one_thread_each(client):
    wide = clusters(16_000, 64)
    expected = fastsom.train(wide, (20, 20), 3)
    chunks = client.persist(da.from_array(wide, (4000, 40)))
    som = fastsom.train(chunks, (20, 20), 3, n_jobs=4)
    total, winners = fastsom.decompose(som, chunks).total, som.bmus(chunks).compute()
    error = fastsom.quality.summary(som, chunks).combined_error
    assert_allclose(som.codebook, expected.codebook, rtol=0, atol=1e-9)
    assert_allclose(total, fastsom.decompose(expected, wide).total, rtol=1e-9)
    assert_allclose(error, fastsom.quality.combined_error(expected, wide), rtol=1e-9)
    assert_array_equal(winners, expected.bmus(wide))
    names = client.run(lambda: [thread.name for thread in threading.enumerate()])
    assert len(names) == 2
    assert not any("fastsom" in name for some in names.values() for name in some)


def test_killing_a_worker_in_mid_epoch_changes_nothing(client, tmp_path):
    fuse = tmp_path / "fuse"

    def read(chunk, block_id):
        if block_id[0] == 6 and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return chunk

    def light(epoch, _):
        if epoch == 1:
            fuse.touch()

    chunks = da.from_array(X, (500, 4)).map_blocks(read, meta=X[:0])
    expected = fastsom.train(chunks, (5, 5), 4)
    before = set(client.nthreads())
    found = fastsom.train(chunks, (5, 5), 4, callback=light)
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.nthreads())) == 1
    assert_array_equal(found.codebook, expected.codebook)
