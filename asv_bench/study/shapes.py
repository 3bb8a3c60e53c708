"""Does `tune` name the form of noisy shapes that are placed in more dimensions?"""

import numpy as np

import fastsom
from asv_bench.race.timing import print_table


def circle(turns, radius=1.0):
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def shapes(rng, n):
    """Yield a name, the right form, the columns, and any side ratio."""
    u, v, w = rng.random((3, n))
    ratio, tube = rng.uniform(1, 4), rng.uniform(0.3, 0.5)
    yield "arc", "chain", circle(0.7 * u), None
    yield "helix", "chain", (*circle(2 * u), 3 * u), None
    yield "ring", "ring", circle(u), None
    yield "wavy ring", "ring", (*circle(u), circle(3 * u, 0.4)[0]), None
    yield "sheet", "sheet", (ratio * u, v), ratio
    yield "bent sheet", "sheet", (*circle(0.5 * u), np.pi * v / ratio), ratio
    yield "cylinder", "cylinder", (*circle(u), rng.uniform(2, 7) * v), None
    yield "flat torus", "torus", (*circle(u), *circle(v, rng.uniform(0.5, 1))), None
    yield "doughnut", "torus", (*circle(u, 1 + circle(v, tube)[0]), circle(v, tube)[1]), None
    yield "box", "box", (u, v * rng.uniform(1, 2), w * rng.uniform(1, 2)), None


def placed(rng, columns, noise):
    points, d = np.column_stack(columns), rng.integers(5, 13)
    axes = np.linalg.qr(rng.normal(size=(d, d)))[0][: points.shape[1]]
    return points @ axes + noise * points.std(axis=0).max() * rng.normal(size=(len(points), d))


def main(is_calibration):
    rng, results = np.random.default_rng(int(is_calibration)), {}
    for repeat in range(6 if is_calibration else 12):
        noise = (0.01, 0.03, 0.06)[repeat % 3]
        for name, form, columns, ratio in shapes(rng, rng.choice([1500, 3000, 6000])):
            tuning = fastsom.tune(placed(rng, columns, noise))
            shape = tuning.best.grid.shape
            is_close = not ratio or 1 / 1.5 < max(shape) / min(shape) / ratio < 1.5
            results.setdefault(name, []).append((tuning.chosen.form == form, is_close))
            if is_calibration and not all(results[name][-1]):
                errors = [f"{t.form} {t.map_error:.3f}" for t in tuning.trials if t.stage == "form"]
                print(name, noise, len(columns[0]), ratio, tuning.best.grid, *errors)
    rows = [
        (name, len(found), *(f"{share:.0%}" for share in np.mean(found, axis=0)))
        for name, found in results.items()
    ]
    print_table(["shape", "cases", "form", "side ratio"], rows)
