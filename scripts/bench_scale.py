"""Time and memory of `gia verify` from small runs to a billion spins. Prints Markdown tables.

python -m scripts.bench_scale FOLDER [CASE ...] [--against CHECKOUT]

The runs are simulated into FOLDER once; all the cases together need about 4 GB there. With
`--against`, another checkout of gia-dist runs each command too, in turns with this one.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
from dask.utils import key_split
from distributed import Client, get_task_stream

import gia_dist
from scripts.measuring import Usage, cpu_seconds, print_table, run_gia, timed
from tests.processes import Cluster

EMBEDDED = ("--workers", "2", "--memory", "8GB")
LARGE, BILLION = 50_000_000, 500_000_000  # Spins a run.


def pair(folder: Path, spins: int) -> list[Path]:
    paths = [folder / f"slot-{spins}-{seed}.parquet" for seed in (1, 2)]
    for seed, path in enumerate(paths, 1):
        if not path.exists():
            gia_dist.simulate("slot", path, spins=spins, seed=seed)
    return paths


def shuffle_rows(path: Path) -> Path:
    target = path.with_name(f"shuffled-{path.name}")
    if not target.exists():
        table = pq.read_table(path)
        pq.write_table(table.take(np.random.default_rng(0).permutation(len(table))), target)
    return target


def straddle_groups(path: Path) -> Path:
    """The simulator ends each row group with a session. Other writers cut anywhere."""
    target, source = path.with_name(f"straddling-{path.name}"), pq.ParquetFile(path)
    if not target.exists():
        columns = [source.metadata.row_group(0).column(at) for at in range(len(source.schema))]
        coded = [own.path_in_schema for own in columns if own.has_dictionary_page]
        with pq.ParquetWriter(target, source.schema_arrow, use_dictionary=coded) as writer:
            for batch in source.iter_batches(2**20):
                writer.write_batch(batch)
    return target


def verify(paths: list[Path], *options: str, **others: object) -> Usage:
    with tempfile.TemporaryDirectory() as out:
        return run_gia("verify", *paths, "--out", out, *options, **others)


def verify_first_time(paths: list[Path], **others: object) -> Usage:
    with tempfile.TemporaryDirectory() as cache:
        return verify(paths, environment={"NUMBA_CACHE_DIR": cache}, **others)


def compare(name: str, spins: int, usages: list[Usage]) -> list[str]:
    ours, *others = usages
    cells = [name, f"{2 * spins:,}", f"{ours.seconds:.1f}", f"{ours.peak_bytes / 1e9:.2f} GB"]
    return cells + [f"{other.seconds:.1f}: {ours.seconds / other.seconds:.2f}" for other in others]


def small(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    paths = pair(folder, 10_000)
    yield compare("the very first run", 10_000, [verify_first_time(paths, tree=t) for t in trees])
    usages = [sorted(verify(paths, tree=tree) for _ in range(5))[2] for tree in trees]
    yield compare("a command", 10_000, usages)
    seconds = [timed(lambda: gia_dist.verify(*paths))[0] for _ in range(6)]
    yield ["a later call from Python", "20,000", f"{np.median(seconds[1:]):.2f}"]


def growth(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    for spins in (5_000_000, LARGE):
        paths = pair(folder, spins)
        usages = [min(verify(paths, *EMBEDDED, tree=tree) for _ in range(2)) for tree in trees]
        yield compare("Parquet", spins, usages)


def billion(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    """Also the processor time of each spin past 100 million, beside pyarrow's to read it."""
    for name, rewrite in (("Parquet", Path), ("sessions straddle row groups", straddle_groups)):
        fewer, paths = ([rewrite(path) for path in pair(folder, size)] for size in (LARGE, BILLION))
        fixed = min(verify(fewer, *EMBEDDED).cpu_seconds for _ in range(2))
        usages = [verify(paths, *EMBEDDED, tree=tree) for tree in trees]
        yield compare(name, BILLION, usages)
        ours = 1e9 * (usages[0].cpu_seconds - fixed) / (2 * (BILLION - LARGE))
        theirs = 1e9 * cpu_seconds(lambda path=paths[0]: read_groups(path)) / BILLION
        yield [f"a further spin: {ours:.1f} ns, {ours / theirs:.1f}x pyarrow's {theirs:.1f} ns"]


def read_groups(path: Path) -> None:
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        file.read_row_group(group, use_threads=False)


def profile(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        run, stored = Path(scratch, "run"), Path(scratch, "run.gia")
        run.mkdir()
        for side, path in enumerate(pair(folder, BILLION)):
            (run / f"{side}.parquet").symlink_to(path.resolve())
        usage = run_gia("profile", run, "-o", stored, "--ids", "per-file", *EMBEDDED)
        yield compare(f"`gia profile`: {stored.stat().st_size / 1e6:.1f} MB", BILLION, [usage])


def shuffle(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    paths = [shuffle_rows(path) for path in pair(folder, LARGE)]
    yield compare("rows in random order", LARGE, [verify(paths, *EMBEDDED, tree=t) for t in trees])


def processes(folder: Path, trees: list[Path | None]) -> Iterator[list[str]]:
    """Here the process that is measured is the client alone."""
    warm, paths = pair(folder, 200_000), pair(folder, BILLION)
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as logs, Cluster(Path(logs), workers=workers) as cluster:
            verify(warm, "--scheduler", cluster.address)
            name = f"worker processes: {workers}; the client's memory"
            yield compare(name, BILLION, [verify(paths, "--scheduler", cluster.address)])


def print_tasks(folder: Path) -> None:
    """Where a billion spins' time goes on two worker processes, by kind of task."""
    with tempfile.TemporaryDirectory() as logs, Cluster(Path(logs), workers=2) as cluster:
        verify(pair(folder, 200_000), "--scheduler", cluster.address)
        with Client(cluster.address) as client, get_task_stream(client) as stream:
            scheduler = psutil.Process(cluster.scheduler.pid)
            before = time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])
            result = gia_dist.verify(*pair(folder, BILLION), client=client)
            after = time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])
    kinds = defaultdict(list)
    for task in stream.data:
        for span in task["startstops"]:
            kind = key_split(task["key"]) if span["action"] == "compute" else span["action"]
            kinds[kind].append((span["stop"] - span["start"], task["nbytes"]))
    rows = []
    for kind, spans in kinds.items():
        seconds, sizes = np.array(spans).T
        times = f"{seconds.sum():.2f}", f"{seconds.max():.2f}"
        rows.append([kind, len(spans), *times, f"{sizes.sum() / 1e6:,.0f}"])
    print_table(["task", "count", "seconds", "longest", "results, MB"], rows)
    print("Seconds by the clock, and of the client's and the scheduler's CPU:")
    print(np.subtract(after, before).round(1), result.timings)


CASES = {case.__name__: case for case in (small, growth, billion, profile, shuffle, processes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--against", type=Path, help="another checkout")
    parser.add_argument("--tasks", action="store_true", help="profile the tasks instead")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.tasks:
        print_tasks(options.folder)
        return
    trees = [None, options.against] if options.against else [None]
    heads = ["case", "spins", "seconds", "peak memory", "the other's seconds: our share"]
    rows = (row for case in options.cases or CASES for row in CASES[case](options.folder, trees))
    print_table(heads[: 3 + len(trees)], rows)


if __name__ == "__main__":
    main()
