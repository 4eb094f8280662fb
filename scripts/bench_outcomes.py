"""What logged columns cost: time against DuckDB, a profile's size, and memory with 500 of them.

    python -m scripts.bench_outcomes FOLDER [--spins 100000000] [--before CHECKOUT]

The runs are written into FOLDER once; 100 million spins take about 1 GB. `--before` is a checkout
to compare a run without such columns against.
"""

import argparse
import os
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gia_dist.games import play_rows
from gia_dist.profiles.columns import COLUMN_GROUPS, WIN_CAP
from scripts.measuring import print_table, run_gia

PLAIN = ["session", "spin", "stake", "win"]
PART_SPINS = 2_000_000
WIDE_COLUMNS, WIDE_SPINS, MEMORY = 500, 500_000, 2_000_000_000


def write_runs(folder: Path, spins: int) -> tuple[Path, Path]:
    """The same spins with 14 logged columns and without. One part repeats, as other sessions."""
    paths = folder / f"logged-{spins}.parquet", folder / f"plain-{spins}.parquet"
    if not paths[1].exists():
        part = play_rows("volatile-slot", PART_SPINS, 1, None, log_outcomes=True)
        wilds = np.random.default_rng(1).poisson(0.5, len(part)).astype(np.int8)
        part = part.append_column("wilds", pa.array(wilds))
        sessions = part["session"].cast(pa.int64()).to_numpy()
        for path, names in zip(paths, (part.column_names, PLAIN), strict=True):
            own = part.select(names).set_column(0, "session", pa.array(sessions))
            with pq.ParquetWriter(path, own.schema) as writer:
                for number in range(spins // PART_SPINS):
                    later = pa.array(sessions + number * (sessions.max() + 1))
                    writer.write_table(own.set_column(0, "session", later))
    return paths


def write_wide(folder: Path, seed: int) -> Path:
    path, random = folder / f"wide-{seed}.parquet", np.random.default_rng(seed)
    if not path.exists():
        table = play_rows("volatile-slot", WIDE_SPINS, seed).select(PLAIN)
        for number in range(WIDE_COLUMNS):
            symbols = random.integers(0, 12, WIDE_SPINS, np.int8)
            table = table.append_column(f"symbol{number}", pa.array(symbols))
        pq.write_table(table, path)
    return path


def count_in_duckdb(path: Path) -> tuple[float, float]:
    """Wall and CPU seconds for each column's spins and capped wins, by value and session group."""
    names = [f'"{name}"' for name in pq.read_schema(path).names if name not in PLAIN]
    sums = f"count(*), sum(least(win / stake, {WIN_CAP}))"
    group, source = f"hash(session) % {COLUMN_GROUPS}", f"read_parquet('{path}')"
    sets = ", ".join(f"(g, {name})" for name in names)
    together = [
        f"SELECT {group} AS g, {', '.join(names)}, {sums} "
        f"FROM {source} GROUP BY GROUPING SETS ({sets})"
    ]
    apart = [f"SELECT {group}, {name}, {sums} FROM {source} GROUP BY ALL" for name in names]
    times = []
    for queries in (together, apart):
        start = time.perf_counter(), time.process_time()
        for query in queries:
            duckdb.sql(query).fetchnumpy()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spins", type=int, default=100_000_000)
    parser.add_argument("--before", type=Path)
    options = parser.parse_args()
    folder = options.folder
    folder.mkdir(exist_ok=True)
    logged, plain = write_runs(folder, options.spins)
    stored = folder / "run.gia"
    for path in write_runs(folder, PART_SPINS):
        run_gia("profile", path, "-o", stored)  # This compiles the kernels.
    without = run_gia("profile", plain, "-o", stored)
    with_columns = run_gia("profile", logged, "-o", stored)
    size, peer = os.path.getsize(stored), count_in_duckdb(logged)
    added = with_columns.seconds - without.seconds, with_columns.cpu_seconds - without.cpu_seconds
    rows = [
        [f"14 columns add, {clock}", f"{ours:.1f} s", f"{theirs:.1f} s", ours / theirs, "1/3"]
        for clock, ours, theirs in zip(("wall", "CPU"), added, peer, strict=True)
    ]
    rows.append(["the profile", f"{size / 1e6:.1f} MB", "64 MB", size / 64e6, 1])
    wide = [write_wide(folder, seed) for seed in (1, 2)]
    peak = run_gia("verify", *wide, "--memory", MEMORY, "--out", folder / "report").peak_bytes
    rows.append(["500 columns, peak", f"{peak / 1e9:.2f} GB", "--memory 2GB", peak / MEMORY, 1])
    if options.before:
        run_gia("profile", plain, "-o", stored, tree=options.before)
        before = run_gia("profile", plain, "-o", stored, tree=options.before).cpu_seconds
        now = without.cpu_seconds
        rows.append(["no columns, CPU", f"{now:.1f} s", f"{before:.1f} s", now / before, 1])
    print_table(
        [f"{options.spins:,} spins", "measured", "against", "ratio", "target"],
        ([*row[:3], f"{row[3]:.2f}", row[4]] for row in rows),
    )


if __name__ == "__main__":
    main()
