"""Time contenders side by side."""

import time

_ROUNDS = 3
_SECONDS_PER_TURN = 0.4
# A job slower than this is timed once.
_SLOW_SECONDS = 8
# Idle BLAS and OpenMP threads keep spinning for a while, and would slow the next contender.
_PAUSE_SECONDS = 0.25


def best_times(jobs):
    """Return each job's best time and its result. Jobs take turns, so that noise hits all alike."""
    best, results = dict.fromkeys(jobs, float("inf")), {}
    for round_number in range(_ROUNDS):
        for name, job in jobs.items():
            if round_number and best[name] > _SLOW_SECONDS:
                continue
            time.sleep(_PAUSE_SECONDS)
            turn_ends = time.perf_counter() + _SECONDS_PER_TURN
            while (start := time.perf_counter()) < turn_ends:
                results[name] = job()
                best[name] = min(best[name], time.perf_counter() - start)
    return best, results


def print_table(header, rows):
    """Print a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
