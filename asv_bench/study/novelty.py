"""How well does `monitor` find anomalies and planted faults in a folder of tables?

A table is a Parquet file named ``battery--name``. Its column ``truth`` is -1 for the rows to fit,
0 for new normal rows and 1 for abnormal ones. The peers' CSV file is as for the segments, with the
measure "auc".
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fastsom
from asv_bench.study.corpus import beside_peers

_FAULTY_ROWS = 300


def planted(monitor, normal, fresh, column):
    sd = normal[column].std()
    checked = monitor.check(fresh[:_FAULTY_ROWS].assign(**{column: fresh[column] + 6 * sd}))
    drift = monitor.drift(fresh.assign(**{column: fresh[column] + 0.3 * sd}))
    return {
        "6 sd named": (checked["alarm"] & (checked["column"] == column)).mean(),
        "0.3 sd named": drift.has_changed and drift.columns[0] == column,
    }


def measured(path):
    table = pd.read_parquet(path)
    truth = table.pop(table.filter(regex="^truth").columns[0])
    normal, fresh = table[truth < 0], table[truth == 0]
    monitor = fastsom.monitor(normal)
    with_gaps = fresh.mask(np.random.default_rng(0).random(fresh.shape) < 0.2)
    varying = [name for name in normal.select_dtypes("number") if normal[name].std()]
    faults = pd.DataFrame([planted(monitor, normal, fresh, name) for name in varying])
    return {
        "auc": roc_auc_score(truth[truth >= 0], monitor.check(table[truth >= 0])["score"]),
        "false alarms": monitor.check(fresh)["alarm"].mean(),
        "with gaps": monitor.check(with_gaps)["alarm"].mean(),
        "false drift": monitor.drift(fresh).has_changed,
        **faults.mean(),
    }


def main(folder, peers):
    rows = {
        tuple(path.stem.split("--")): measured(path) for path in sorted(folder.glob("*.parquet"))
    }
    found = pd.DataFrame(rows).T.astype(float).rename_axis(["battery", "name"])
    print(
        found.round(3).to_string(), found.groupby("battery").mean().round(3).to_string(), sep="\n\n"
    )
    print(beside_peers(found["auc"], peers))
