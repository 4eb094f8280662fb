"""Time the extreme-value estimators against Isolation Forest, and the search for abnormal sessions.

Everything runs on one core, after a small run that compiles the kernels.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import IsolationForest
from study_extremes import comparison
from threadpoolctl import threadpool_limits

from gia_dist.extremes import AngularMVSet, Damex, ExtremeDetector
from gia_dist.games import play

# Spins in each run, and in a session.
WORKLOADS = ((10_000, 100), (5_000_000, (1, 1000)), (500_000, 1), (5_000_000, 1))


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_estimators(rows: int, columns: int, repeats: int) -> None:
    random = np.random.default_rng(0)
    data = random.pareto(2, (rows, 1)) * random.lognormal(size=(rows, columns))
    print(f"| fit and score {rows:,} x {columns} | CPU seconds | against Isolation Forest |")
    print("|---|---|---|")
    peer = None
    for kind in (IsolationForest, AngularMVSet, Damex, ExtremeDetector):
        kind().fit(data[:500])
        spent = seconds(lambda kind=kind: kind().fit(data).score_samples(data), repeats)
        peer = peer or spent
        print(f"| `{kind.__name__}` | {spent:.2f} | {peer / spent:.1f}x as fast |", flush=True)


def time_sessions(repeats: int) -> None:
    print("\n| abnormal sessions: spins | spins a session | CPU seconds | ns a spin |")
    print("|---|---|---|---|")
    comparison(*(play("slot", 1000, seed, session_spins=10) for seed in (0, 1)))()
    for spins, length in WORKLOADS:
        runs = [play("slot", spins, seed, session_spins=length) for seed in (0, 1)]
        spent = seconds(comparison(*runs), repeats)
        shown = length if isinstance(length, int) else "{:,} to {:,}".format(*length)
        print(f"| 2 x {spins:,} | {shown} | {spent:.3f} | {spent / spins / 2e-9:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=2, help="the fastest is reported")
    options = parser.parse_args()
    with threadpool_limits(1):
        time_estimators(options.rows, options.columns, options.repeats)
        time_sessions(options.repeats)


if __name__ == "__main__":
    main()
