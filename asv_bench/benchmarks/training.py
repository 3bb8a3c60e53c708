import numpy as np
from scipy import sparse

import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Batch(OnTrainedMap):
    def prepare(self):
        self.stats = self.som.voronoi(self.X)

    def time_accumulation(self, _):
        self.fresh_map().voronoi(self.X)

    def time_batch_step(self, _):
        fastsom.batch_step(self.som, self.stats, radius=3)

    def time_pca_start(self, _):
        fastsom.train(self.X, self.som.grid, epochs=0)

    def time_train(self, _):
        fastsom.train(self.X, self.som.grid)

    def time_ten_full_epochs(self, _):
        fastsom.train(self.X, self.som.grid, epochs=10)

    def track_quantization_error(self, _):
        return fastsom.quality.quantization_error(fastsom.train(self.X, self.som.grid), self.X)

    def peakmem_train(self, size):
        self.time_train(size)


@with_peak_memory
class Online(OnTrainedMap):
    def time_train_online(self, _):
        fastsom.train_online(self.X[:10_000], epochs=1, init=self.som)


class Selection(OnTrainedMap):
    def time_radius_sweep(self, _):
        fastsom.radius_sweep(self.X, self.som.grid, radii=[1, 2], repeats=2, epochs=4)

    def time_tune(self, _):
        fastsom.tune(self.X, self.som.grid.n_units)

    def time_history(self, _):
        fastsom.train(self.X, self.som.grid, epochs=4, callback=fastsom.History(self.X))


class Grids(OnTrainedMap):
    def time_hex_torus(self, _):
        fastsom.train(self.X, fastsom.Grid(self.som.grid.shape, "hex", "torus"), epochs=4)

    def time_bubble(self, _):
        fastsom.train(self.X, self.som.grid, epochs=4, neighborhood="bubble")

    def time_graph(self, _):
        edges, n_units = self.som.grid.edges, self.som.grid.n_units
        adjacency = sparse.coo_array((np.ones(len(edges)), edges.T), shape=(n_units, n_units))
        fastsom.train(self.X, fastsom.Grid.from_graph(adjacency), epochs=4)

    def time_chain(self, _):
        fastsom.train(self.X, (self.som.grid.n_units,), epochs=4)

    def time_ring(self, _):
        fastsom.train(self.X, fastsom.Grid(self.som.grid.n_units, topology="cylinder"), epochs=4)
