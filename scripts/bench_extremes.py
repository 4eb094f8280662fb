"""Time the extreme-value estimators against Isolation Forest, and the search for abnormal sessions.

Everything runs on one core, after a small run that compiles the kernels.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import IsolationForest
from threadpoolctl import threadpool_limits

from gia_dist.extremes import AngularMVSet, Damex, ExtremeDetector
from gia_dist.games import play
from scripts.measuring import cpu_seconds, print_table
from scripts.study_extremes import comparison

# Spins in each run, and in a session.
WORKLOADS = ((10_000, 100), (5_000_000, (1, 1000)), (5_000_000, 1))


def estimators(rows: int, columns: int, repeats: int) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    data = random.pareto(2, (rows, 1)) * random.lognormal(size=(rows, columns))
    peer = None
    for kind in (IsolationForest, AngularMVSet, Damex, ExtremeDetector):
        kind().fit(data[:500])
        spent = cpu_seconds(lambda kind=kind: kind().fit(data).score_samples(data), repeats)
        peer = peer or spent
        yield [f"`{kind.__name__}`", f"{spent:.2f}", f"{peer / spent:.1f}x as fast"]


def sessions(repeats: int) -> Iterator[list[str]]:
    comparison(*(play("slot", 1000, seed, session_spins=10) for seed in (0, 1)))()
    for spins, length in WORKLOADS:
        runs = [play("slot", spins, seed, session_spins=length) for seed in (0, 1)]
        spent = cpu_seconds(comparison(*runs), repeats)
        shown = str(length) if isinstance(length, int) else "{:,} to {:,}".format(*length)
        yield [f"2 x {spins:,}", shown, f"{spent:.3f}", f"{spent / spins / 2e-9:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=2, help="the fastest is reported")
    options = parser.parse_args()
    with threadpool_limits(1):
        heads = [
            f"fit and score {options.rows:,} x {options.columns}",
            "CPU seconds",
            "against Isolation Forest",
        ]
        print_table(heads, estimators(options.rows, options.columns, options.repeats))
        heads = ["abnormal sessions: spins", "spins a session", "CPU seconds", "ns a spin"]
        print_table(heads, sessions(options.repeats))


if __name__ == "__main__":
    main()
