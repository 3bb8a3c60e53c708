import threading

import pytest

from fastsom.runtime import pool


def test_the_caller_and_the_helpers_work_at_once():
    everyone = threading.Barrier(3, timeout=30)
    threads = pool.run(lambda _: (everyone.wait(), threading.get_ident())[1], range(3), 3)
    assert len(set(threads)) == 3
    assert threading.get_ident() in threads


def test_the_earliest_error_is_raised():
    def task(item):
        if item >= 5:
            raise ValueError(item)

    with pytest.raises(ValueError, match=r"^5$"):
        pool.run(task, range(100), 4)


@pytest.mark.parametrize("count", [0, 1, 17, 100_003])
@pytest.mark.parametrize("threads", [1, 3, 64])
def test_spans_cover_the_range_once(count, threads):
    spans = pool.split(count, 1e4, threads, step=16)
    assert [i for span in spans for i in range(span.start, span.stop)] == list(range(count))


def test_the_default_thread_count_follows_the_environment(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(pool, "_default_threads", pool._default_threads.__wrapped__)
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert [pool.thread_count(n) for n in (None, -1, -2, -9, 3)] == [5, 5, 4, 1, 3]


def test_a_container_quota_limits_the_threads(tmp_path):
    (tmp_path / "cpu.max").write_text("250000 100000\n")
    assert pool._cgroup_cpus(tmp_path) == 3
