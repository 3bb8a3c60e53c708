"""A made-up plant: sensors that follow a few hidden states, a constant, a flag and a mode."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import fastsom

SENSORS = [f"s{number}" for number in range(12)]


def plant(n_rows, seed, memory=0.0):
    mixing = np.random.default_rng(0).normal(size=(3, len(SENSORS)))
    rng = np.random.default_rng(seed)
    shocks = rng.normal(size=(n_rows + 200, 3))
    states = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[200:]
    values = np.tanh(states) @ mixing + 0.3 * rng.normal(size=(n_rows, len(SENSORS)))
    table = pd.DataFrame(values * np.geomspace(0.01, 100, len(SENSORS)) + 50, columns=SENSORS)
    mode = np.where(states[:, 0] > 0, "day", "night")
    return table.assign(setpoint=20.0, status="OK", mode=mode)


NORMAL = plant(3000, 1)
FRESH = plant(6000, 2)


@cache
def watcher():
    return fastsom.monitor(NORMAL)


def shifted(table, column, sds):
    return table.assign(**{column: table[column] + sds * NORMAL[column].std()})


def with_gaps(table, share):
    return table.mask(np.random.default_rng(3).random(table.shape) < share)
