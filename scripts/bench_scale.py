"""Time and memory of `gia verify` from small runs to a billion spins. Prints a Markdown table.

python -m scripts.bench_scale FOLDER [CASE ...]

The runs are simulated into FOLDER once; all the cases together need about 1.5 GB there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
from dask.utils import key_split
from distributed import Client, get_task_stream

import gia_dist
from scripts.measuring import print_table, timed
from tests.processes import Cluster

Row = tuple[str, int, float, str]


def pair(folder: Path, spins: int) -> list[Path]:
    paths = [folder / f"slot-{spins}-{seed}.parquet" for seed in (1, 2)]
    for seed, path in enumerate(paths, 1):
        if not path.exists():
            gia_dist.simulate("slot", path, spins=spins, seed=seed)
    return paths


def shuffled(path: Path) -> Path:
    target = path.with_name(f"shuffled-{path.name}")
    if not target.exists():
        table = pq.read_table(path)
        pq.write_table(table.take(np.random.default_rng(0).permutation(len(table))), target)
    return target


def command(name: str, paths: list[Path], *options: str, **environment: str) -> Row:
    """One whole process, report included, and its peak memory."""
    with tempfile.TemporaryDirectory() as out:
        words = [sys.executable, "-m", "gia_dist", "verify", *map(str, paths), "--out", out]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*words, "--no-progress", *options],
            stdout=subprocess.DEVNULL,
            env=os.environ | environment,
        )
        # Looking more often would take time from the workers.
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
                process.wait(0.1)
        seconds = time.perf_counter() - start
        result = json.loads(Path(out, "result.json").read_text())
    spins = result["baseline"]["spins"] + result["candidate"]["spins"]
    return name, spins, seconds, f"{peak / 1e9:.2f} GB"


def small(folder: Path) -> Iterator[Row]:
    paths = pair(folder, 10_000)
    with tempfile.TemporaryDirectory() as cache:
        yield command("the very first run", paths, NUMBA_CACHE_DIR=cache)
    command("", paths)
    yield sorted((command("a command", paths) for _ in range(3)), key=lambda row: row[2])[1]
    seconds = [timed(lambda: gia_dist.verify(*paths))[0] for _ in range(6)]
    yield "a later call from Python", 20_000, float(np.median(seconds[1:])), ""


EMBEDDED = ("--workers", "2", "--memory", "8GB")


def growth(folder: Path) -> Iterator[Row]:
    for spins in (5_000_000, 50_000_000):
        yield command("Parquet", pair(folder, spins), *EMBEDDED)


def billion(folder: Path) -> Iterator[Row]:
    yield command("Parquet", pair(folder, 500_000_000), *EMBEDDED)


def shuffle(folder: Path) -> Iterator[Row]:
    paths = [shuffled(path) for path in pair(folder, 50_000_000)]
    yield command("Parquet, rows in random order", paths, *EMBEDDED)


def processes(folder: Path) -> Iterator[Row]:
    """Here the process that is measured is the client alone."""
    warm, paths = pair(folder, 200_000), pair(folder, 500_000_000)
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as logs, Cluster(Path(logs), workers=workers) as cluster:
            command("", warm, "--scheduler", cluster.address)
            name = f"worker processes: {workers}; the client's memory"
            yield command(name, paths, "--scheduler", cluster.address)


def print_tasks(folder: Path) -> None:
    """Where a billion spins' time goes on two worker processes, by kind of task."""
    with tempfile.TemporaryDirectory() as logs, Cluster(Path(logs), workers=2) as cluster:
        command("", pair(folder, 200_000), "--scheduler", cluster.address)
        with Client(cluster.address) as client, get_task_stream(client) as stream:
            scheduler = psutil.Process(cluster.scheduler.pid)
            before = time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])
            result = gia_dist.verify(*pair(folder, 500_000_000), client=client)
            after = time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])
    kinds = defaultdict(list)
    for task in stream.data:
        for span in task["startstops"]:
            kind = key_split(task["key"]) if span["action"] == "compute" else span["action"]
            kinds[kind].append((span["stop"] - span["start"], task["nbytes"]))
    rows = []
    for kind, spans in kinds.items():
        seconds, sizes = np.array(spans).T
        rows.append(
            [
                kind,
                len(spans),
                f"{seconds.sum():.2f}",
                f"{seconds.max():.2f}",
                f"{sizes.sum() / 1e6:,.0f}",
            ]
        )
    print_table(["task", "count", "seconds", "longest", "results, MB"], rows)
    print("Seconds by the clock, and of the client's and the scheduler's CPU:")
    print(np.subtract(after, before).round(1), result.timings)


CASES = {case.__name__: case for case in (small, growth, billion, shuffle, processes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--tasks", action="store_true", help="profile the tasks instead")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.tasks:
        print_tasks(options.folder)
        return
    rows = (
        [name, f"{spins:,}", f"{seconds:.2f}", f"{spins / seconds / 1e6:.3g}", memory]
        for case in options.cases or CASES
        for name, spins, seconds, memory in CASES[case](options.folder)
    )
    print_table(["case", "spins", "seconds", "million spins a second", "peak memory"], rows)


if __name__ == "__main__":
    main()
