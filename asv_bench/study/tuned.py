"""The map error of `tune` on fresh rows, over the default map's, for a folder of Parquet tables."""

import pandas as pd

import fastsom
from fastsom.quality import map_error

_MOST_ROWS = 6000
_TRAINED = 0.6
_SPLITS = 3


def ratio(table, seed):
    rows = table.sample(min(len(table), _MOST_ROWS), random_state=seed)
    known, fresh = rows[: int(_TRAINED * len(rows))], rows[int(_TRAINED * len(rows)) :]
    default = fastsom.train(known, columns="auto")
    return map_error(fastsom.tune(known).best, fresh) / map_error(default, fresh)


def main(folder, _):
    ratios = {}
    for path in sorted(folder.glob("tables--*.parquet")):
        table = pd.read_parquet(path)
        table = table.drop(columns=table.filter(regex=r"^truth\d+$").columns)
        ratios[path.stem] = [ratio(table, seed) for seed in range(_SPLITS)]
    found = pd.DataFrame(ratios).T
    print(found.round(3).to_string())
    print(f"\nMean {found.mean(axis=None):.3f}, worst {found.max(axis=None):.3f}")
