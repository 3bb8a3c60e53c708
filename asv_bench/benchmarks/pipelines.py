import pandas as pd
from scipy import sparse

import fastsom

from .base import OnTrainedMap, with_peak_memory


@with_peak_memory
class Inputs(OnTrainedMap):
    def prepare(self):
        self.frame = pd.DataFrame(self.X).add_prefix("x")
        self.sparse = sparse.random_array((len(self.X), 2000), density=0.005, rng=0, format="csr")

    def time_frame(self, _):
        fastsom.train(self.frame, self.som.grid, epochs=4)

    def time_sparse(self, _):
        fastsom.train(self.sparse, (10, 10), epochs=2)

    def time_estimator(self, _):
        fastsom.SOM(self.som.grid, epochs=4).fit(self.X)

    def time_classifier(self, _):
        fastsom.SOMClassifier(self.som.grid, epochs=4).fit(self.X, self.X[:, 0] > 0).predict(self.X)

    def time_regressor(self, _):
        fastsom.SOMRegressor(self.som.grid, epochs=4).fit(self.X, self.X[:, 0]).predict(self.X)

    def time_cosine(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="cosine").bmus(self.X)

    def time_manhattan(self, _):
        fastsom.Map(self.som.codebook, self.som.grid, metric="manhattan").bmus(self.X)


class Units(OnTrainedMap):
    def time_unit_means(self, _):
        fastsom.unit_means(self.som, self.X, self.X[:, 0])

    def time_label_counts(self, _):
        fastsom.label_counts(self.som, self.X, self.X[:, 0] > 0)

    def time_impute(self, _):
        fastsom.impute(self.som, self.X)

    def time_cluster_units(self, _):
        fastsom.cluster_units(self.som, 8, self.X)

    def time_cluster_connected_units(self, _):
        fastsom.cluster_units(self.som, 8, self.X, connected=True)
