"""The one thread pool on which all kernels run.

Numba's ``parallel=True`` is not used: depending on the threading layer, it kills forked children
or aborts when two Python threads call it at once.
"""

import contextlib
import functools
import math
import numbers
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

# More than any machine has, so a larger number is a mistake.
MAX_THREADS = 1024
# Work is measured in rough processor cycles. Less than this does not repay waking a thread.
_MIN_TASK_CYCLES = 4e5
# More than this would delay the answer to Ctrl-C.
MAX_TASK_CYCLES = 5e7
# With several tasks each, threads that finish early take over from the others.
_TASKS_PER_THREAD = 4


class _Helpers:
    """The threads that work beside the caller. They grow to the largest request so far."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._size = 0

    def start(self, work: Callable[[], None], count: int) -> list[Future[None]]:
        executor = self._executor
        if executor is None or count > self._size:
            executor = ThreadPoolExecutor(count, thread_name_prefix="fastsom")
            self._executor = executor
            self._size = count
        started = []
        with contextlib.suppress(
            RuntimeError
        ):  # the interpreter is exiting: the caller does it all
            for _ in range(count):
                started.append(executor.submit(work))  # noqa: PERF401
        return started


_helpers = _Helpers()


def run[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Apply `task` to each item on up to `threads` threads, the caller's included.

    Results come in the order of the items. Of several errors, the earliest item's is raised.
    """
    if threads == 1 or len(items) <= 1:
        return [task(item) for item in items]
    pending = list(enumerate(items))[::-1]
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        while True:
            try:
                index, item = pending.pop()
            except IndexError:
                return
            try:
                results[index] = task(item)
            except Exception as error:
                errors[index] = error
                pending.clear()

    started: list[Future[None]] = []
    try:
        started = _helpers.start(work, min(threads, len(items)) - 1)
        work()
    finally:
        pending.clear()
        wait([future for future in started if not future.cancel()])
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(items))]


def split(
    count: int, cycles_each: float, threads: int, *, step: int = 1, longest: float = math.inf
) -> list[slice]:
    """Cut ``range(count)`` into tasks of a useful size, each a multiple of `step` long."""
    cycles = count * cycles_each
    tasks = min(threads, int(cycles / _MIN_TASK_CYCLES))
    if threads > 1 and cycles > 4 * _TASKS_PER_THREAD * threads * _MIN_TASK_CYCLES:
        tasks *= _TASKS_PER_THREAD  # so that a slow thread holds nobody up
    tasks = math.ceil(max(tasks, cycles / MAX_TASK_CYCLES, count / longest, 1))
    if tasks > threads:
        tasks += -tasks % threads
    length = max(math.ceil(count / tasks / step), 1) * step
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def run_ranges(
    kernel: Callable[..., object], count: int, cycles_each: float, threads: int, *arguments: object
) -> None:
    """Cover ``range(count)`` with parallel calls of ``kernel(start, stop, *arguments)``."""
    if count * cycles_each < 2 * _MIN_TASK_CYCLES:
        kernel(0, count, *arguments)
        return
    spans = split(count, cycles_each, threads)
    run(lambda span: kernel(span.start, span.stop, *arguments), spans, threads)


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. None and -1 mean the default, -2 one thread fewer, and so on."""
    if n_jobs is None:
        return _default_threads()
    if not isinstance(n_jobs, numbers.Integral):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0; use 1 for one thread or None for all cores")
    return min(int(n_jobs), MAX_THREADS) if n_jobs > 0 else max(_default_threads() + 1 + n_jobs, 1)


@functools.cache
def _default_threads() -> int:
    """Read the limits once per process, as BLAS libraries do."""
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        value = os.environ.get(variable, "").partition(",")[0].strip()
        if value.isdecimal() and int(value) > 0:
            return min(int(value), MAX_THREADS)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, _cgroup_cpus())


def _cgroup_cpus(root: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the container's CPU quota, under cgroups version 2 or 1."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join((root / name).read_text() for name in files).split())
            if quota > 0:
                return math.ceil(quota / period)
    return MAX_THREADS


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.forget)
    os.register_at_fork(after_in_child=_default_threads.cache_clear)
