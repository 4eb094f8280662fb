"""Time the extreme-value estimators against Isolation Forest, and the search for abnormal sessions.

Everything runs on one core, after a small run that compiles the kernels. `--release` adds the
estimators of an earlier release, from its checkout.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from gia_dist.extremes import AngularMVSet, Damex, ExtremeDetector, MinimumVolumeSet
from scripts.measuring import cpu_seconds, print_table, timed

# Spins in each run, and in a session.
WORKLOADS = ((10_000, 100), (5_000_000, (1, 1000)), (5_000_000, 1))


def time_estimators(rows: int, columns: int, repeats: int) -> Iterator[list[str]]:
    """One row in 200 is abnormal: each of its values is taken from another row."""
    random = np.random.default_rng(0)
    data = random.pareto(2, (rows, 1)) * random.lognormal(size=(rows, columns))
    abnormal = np.arange(rows) % 200 == 0
    data[abnormal] = random.permuted(data[abnormal], axis=0)
    peer = None
    for kind in (IsolationForest, AngularMVSet, Damex, ExtremeDetector, MinimumVolumeSet):
        kind().fit(data[:5000])

        def score(kind: type = kind) -> np.ndarray:
            return kind().fit(data).score_samples(data)

        spent, scores = timed(score, repeats, time.process_time)
        peer = peer or spent
        auc = roc_auc_score(abnormal, -scores)
        yield [f"`{kind.__name__}`", f"{spent:.2f}", f"{spent / peer:.2f}", f"{auc:.4f}"]


def sessions(repeats: int) -> Iterator[list[str]]:
    # Imported here, since an earlier release runs the rest of this file too.
    from gia_dist.games import play
    from scripts.study_extremes import comparison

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
    parser.add_argument("--release", type=Path, help="a checkout whose estimators to time too")
    parser.add_argument("--no-sessions", action="store_true", help="time only the estimators")
    options = parser.parse_args()
    if options.release:
        print("The earlier release:\n", flush=True)
        sizes = [f"--{name}={getattr(options, name)}" for name in ("rows", "columns", "repeats")]
        environment = os.environ | {"PYTHONPATH": str(options.release)}
        words = [sys.executable, __file__, "--no-sessions", *sizes]
        subprocess.run(words, check=True, env=environment)
        print("This checkout:\n")
    with threadpool_limits(1):
        heads = [
            f"fit and score {options.rows:,} x {options.columns}",
            "CPU seconds",
            "times Isolation Forest's",
            "AUC",
        ]
        print_table(heads, time_estimators(options.rows, options.columns, options.repeats))
        if options.no_sessions:
            return
        heads = ["abnormal sessions: spins", "spins a session", "CPU seconds", "ns a spin"]
        print_table(heads, sessions(options.repeats))


if __name__ == "__main__":
    main()
