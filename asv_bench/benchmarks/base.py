"""What the benchmarks share."""

import os
import tracemalloc

import fastsom

from .workloads import clusters

#: (samples, features, side of the map): a middling job, and each of the three made larger.
SIZES = [(2_000, 16, 10), (50_000, 16, 20), (500_000, 16, 20), (50_000, 256, 20), (50_000, 16, 80)]
if os.environ.get("FASTSOM_BENCH") == "small":
    SIZES = SIZES[:1]


class OnTrainedMap:
    """A benchmark over `SIZES` with `X` and `som`. Its `time_` methods run once beforehand."""

    params = [SIZES]
    param_names = ["samples, features, side"]

    def setup(self, size):
        n, d, side = size
        self.X = clusters(n, d)
        self.som = fastsom.train(self.X, (side, side), epochs=4)
        self.prepare()
        for name in dir(self):
            if name.startswith("time_"):
                getattr(self, name)(size)  # compiles, or loads from the cache

    def prepare(self):
        pass

    def fresh_map(self):
        """The map without the search plans that it has kept."""
        return fastsom.Map(self.som.codebook, self.som.grid)


def with_peak_memory(benchmark):
    """Add a `track_bytes_` twin for each `time_` method: the most memory that the call allocates.

    asv's own `peakmem_` reports the whole process, in which the data and the compiler drown that.
    """
    for name, method in list(vars(benchmark).items()):
        if name.startswith("time_"):

            def track(self, size, method=method):
                tracemalloc.start()
                method(self, size)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                return peak

            track.unit = "bytes"
            track.__name__ = name.replace("time_", "track_bytes_")
            setattr(benchmark, track.__name__, track)
    return benchmark
