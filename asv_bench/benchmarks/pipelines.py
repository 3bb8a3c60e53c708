import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Inputs(OnTrainedMap):
    def prepare(self):
        self.frame = pd.DataFrame(self.X).add_prefix("x")
        self.sparse = sparse.random_array((len(self.X), 2000), density=0.005, rng=0, format="csr")
        self.of_sparse = fastsom.train(self.sparse, (10, 10), epochs=1)
        self.mixed = self.frame.assign(id=self.frame.index, kind=(self.frame.index % 5).map(str))

    def time_frame(self, _):
        fastsom.train(self.frame, self.som.grid, epochs=4)

    def time_sparse(self, _):
        fastsom.train(self.sparse, (10, 10), epochs=2)

    def time_sparse_distances(self, _):
        self.of_sparse.distances(self.sparse[:20_000])

    def time_columns(self, _):
        fastsom.train(self.mixed, self.som.grid, columns="auto")

    def time_assign(self, _):
        self.som.assign(self.frame)

    def time_xarray(self, _):
        self.som.bmus(xr.DataArray(self.X))

    def time_estimator(self, _):
        fastsom.SOM(self.som.grid, epochs=4).fit(self.X)

    def time_classifier(self, _):
        fastsom.SOMClassifier(self.som.grid, epochs=4).fit(self.X, self.X[:, 0] > 0).predict(self.X)

    def time_regressor(self, _):
        fastsom.SOMRegressor(self.som.grid, epochs=4).fit(self.X, self.X[:, 0]).predict(self.X)

    def time_cosine(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="cosine").bmus(self.X)

    def time_correlation(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="correlation").bmus(self.X)

    def time_chebyshev(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="chebyshev").bmus(self.X)

    def time_manhattan(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="manhattan").bmus(self.X)


class Units(OnTrainedMap):
    def time_unit_means(self, _):
        fastsom.unit_means(self.som, self.X, self.X[:, 0])

    def time_label_counts(self, _):
        fastsom.label_counts(self.som, self.X, self.X[:, 0] > 0)

    def time_impute(self, _):
        fastsom.impute(self.som, self.X)

    def time_quantize(self, _):
        self.som.quantize(self.X)

    def time_segment(self, _):
        fastsom.segment(self.X).profile(self.X)

    def time_cluster_star(self, _):
        count = self.som.grid.n_units
        spokes = sparse.coo_array(
            (np.ones(count), (np.zeros(count, int), np.arange(count))), (count, count)
        )
        fastsom.cluster_units(
            fastsom.Map(self.som.codebook, fastsom.Grid.from_graph(spokes)), 8, connected=True
        )

    def time_cluster_units(self, _):
        fastsom.cluster_units(self.som, 8, self.X)

    def time_cluster_connected_units(self, _):
        fastsom.cluster_units(self.som, 8, self.X, connected=True)
