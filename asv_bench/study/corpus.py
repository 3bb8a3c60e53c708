"""How right and how repeatable is `segment` on a folder of tables?

A table is a Parquet file named ``battery--name``. Any columns ``truth0``, ``truth1``, … hold known
groups, with 0 for a row that is not scored. The peers' CSV file has a row for each measure
("untold" or "told"), battery and name, and then a column for each peer.
"""

import re
import sys

import pandas as pd
from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

import fastsom

_KEPT = 0.8  # of the rows, in the run that the whole is compared with


def accuracy(table, truths, labels):
    """Score the segments against the closest known grouping, untold and told its number."""

    def index(found):
        return max(adjusted_rand_score(each[each > 0], found[each > 0]) for each in truths)

    told = fastsom.segment(table, len(set(truths[0]) - {0})).predict(table)
    return {"untold": index(labels), "told": index(told)}


def repeatability(table, segments, labels):
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    is_kept = pd.Series(range(len(table))).sample(frac=1, random_state=0) < _KEPT * len(table)
    kept, fresh = table[is_kept.to_numpy()], table[~is_kept.to_numpy()]
    fewer = fastsom.segment(kept)
    ours, usual = (
        fastsom.quality.summary(som, fresh).map_error
        for som in (fewer.map, fastsom.train(kept, columns="auto"))
    )
    return {
        "one segment": segments.n_segments == 1,
        "over 20": segments.n_segments > 20,
        "same if shuffled": (fastsom.segment(shuffled).predict(table) == labels).all(),
        "agreement": adjusted_rand_score(labels, fewer.predict(table)),
        "relied on": "Do not rely" not in segments.verdict,
        "map error": ours / usual if usual else float("nan"),
    }


def measured(path):
    table = pd.read_parquet(path)
    names = [name for name in table if re.fullmatch(r"truth\d+", str(name))]
    truths = [table.pop(name).to_numpy() for name in names]
    segments = fastsom.segment(table)
    labels = segments.predict(table)
    scores = accuracy(table, truths, labels) if truths else {}
    return scores | repeatability(table, segments, labels)


def beside_peers(ours, peers):
    """Write the batteries' means of one measure, for us and for any peers."""
    scores = ours.to_frame("fastsom")
    if peers:
        others = pd.read_csv(peers, index_col=[0, 1, 2]).loc[ours.name].dropna(axis=1)
        scores = scores.join(others.rename_axis(scores.index.names))
    means = scores.groupby("battery").mean().T
    return f"\n{ours.name}\n{means.assign(mean=means.mean(axis=1)).round(3).to_string()}"


def main(folder, peers):
    rows = {}
    for path in tqdm(sorted(folder.rglob("*.parquet")), disable=None):
        battery, _, name = path.stem.rpartition("--")
        try:
            rows[battery, name] = measured(path)
        except ValueError as error:
            print(f"{path.name} is left out: {str(error).splitlines()[0]}", file=sys.stderr)
    if not rows:
        sys.exit(f"{folder} has no Parquet file that can be segmented")
    found = pd.DataFrame(rows).T.astype(float).rename_axis(["battery", "name"])
    print(found.round(2).to_string())

    for measure in found.columns.intersection(["untold", "told"]):
        print(beside_peers(found[measure].dropna(), peers))

    shares = found[["one segment", "over 20", "same if shuffled"]].mean()
    print(f"\nShares of {len(found)} tables", shares.round(3).to_string(), sep="\n")
    print("\nMedians", found[["agreement", "map error"]].median().round(3).to_string(), sep="\n")
    shaky = found["relied on"][found["agreement"] < 0.5]
    print(f"\nOf {len(shaky)} results with an agreement under 0.5, {shaky.sum():.0f} are relied on")
