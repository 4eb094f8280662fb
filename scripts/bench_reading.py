"""Time reading beside pyarrow's own reader for the same columns, each on one core.

Ours is the whole of it: checking every row, grouping by session, and building the blocks. It is
timed twice: in the calling thread, as pyarrow is, and as tasks of the embedded cluster.

    MIMALLOC_PURGE_DELAY=-1 python -m scripts.bench_reading

Without that setting Arrow hands memory back between turns, and page faults flatter our ratios.
"""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, json, parquet

from gia_dist.engine import Engine, InlineEngine, connect
from gia_dist.jobs.budget import MemoryPlan
from gia_dist.runs.opening import plan_run, read_run
from gia_dist.runs.sources import list_files
from gia_dist.settings import Settings
from scripts.crash_logs import write
from scripts.measuring import cpu_seconds, print_table


def rounds_table(lengths: np.ndarray) -> pa.Table:
    random = np.random.default_rng(0)
    session = np.repeat(np.arange(1, len(lengths) + 1), lengths)
    spin = np.arange(len(session)) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 1
    stake = np.repeat(random.choice([0.2, 0.5, 1, 2, 5], len(lengths)), lengths)
    prize = random.geometric(0.05, len(session)) / 5 * (random.random(len(session)) < 0.24)
    win = np.round(stake * prize, 2)
    return pa.table({"session": session, "spin": spin, "stake": stake, "win": win})


def cases(rows: int) -> Iterator[tuple[str, pa.Table, list[str]]]:
    random = np.random.default_rng(0)
    rounds = rounds_table(random.integers(1, 1001, rows // 500))
    yield "rounds", rounds, ["csv", "csv.gz", "csv.zst", "parquet"]
    yield "rounds", rounds[: rows // 4], ["jsonl"]
    points = rounds_table(random.integers(1, 101, rows // 50))
    total = np.cumsum(10 * random.choice([-1, -1, 0, 2], len(points)))
    time_ = points["spin"].to_numpy()
    balance = total - np.append(0, total)[np.arange(len(total)) + 1 - time_]
    thesis = pa.table({"Gip_id": points["session"], "Time": time_, "Win_ratio": balance})
    yield "thesis", thesis, ["csv", "parquet"]
    names = pa.array([f"player-{number:x}" for number in range(rows // 500 + 1)])
    yield "text ids", rounds.set_column(0, "session", names.take(rounds[0])), ["csv", "parquet"]
    uuids = pa.array([random.bytes(16) for _ in names], pa.binary(16))
    yield "UUID ids", rounds.set_column(0, "session", uuids.take(rounds[0])), ["parquet"]
    stake, win = rounds["stake"].to_numpy(), rounds["win"].to_numpy()
    yield "multiplier", rounds.set_column(3, "multiplier", [(win / stake).round(2)]), ["parquet"]
    yield "balance", rounds.set_column(3, "balance", [(win - stake).cumsum().round(2)]), ["parquet"]
    some = rounds[: rows // 10]
    times = pc.strftime(np.datetime64("2026-03-14", "s") + np.arange(len(some)), "%d.%m.%Y %T")
    yield "dotted dates", some.set_column(1, "time", times), ["csv"]
    yield "one session", rounds_table(np.array([rows])), ["parquet"]
    yield "sessions of one spin", rounds_table(np.ones(rows // 2, int)), ["parquet"]
    yield "rows in random order", rounds.take(random.permutation(len(rounds))), ["parquet"]


def read_by_pyarrow(path: Path) -> object:
    if path.suffix == ".parquet":
        return parquet.ParquetFile(path).read(use_threads=False)
    if path.suffix == ".jsonl":
        return json.read_json(path, json.ReadOptions(use_threads=False))
    return csv.read_csv(path, csv.ReadOptions(use_threads=False))


class CountUnits:
    chunk, combine = staticmethod(len), staticmethod(sum)

    def expecting(self, steps: float, longest: int) -> "CountUnits":
        return self


def read_by_us(path: Path, engine: Engine) -> object:
    memory = MemoryPlan.of(engine, Settings())
    plan = plan_run(engine, path, list_files(path), Settings().for_side(None), memory.block_rows)
    return read_run(engine, path, plan, CountUnits(), memory.pace(plan.sure_rows, 1), None)


def rows(count: int, repeats: int, folder: Path, engine: Engine) -> Iterator[list[str]]:
    for name, table, formats in cases(count):
        for suffix in formats:
            write(table, path := folder / f"run.{suffix}")
            readers = [partial(read_by_pyarrow, path)]
            readers += [partial(read_by_us, path, runner) for runner in (InlineEngine(), engine)]
            # In turns, since whoever first touches fresh memory can take three times as long.
            turns = [[cpu_seconds(read, 2) for read in readers] for _ in range(repeats)]
            theirs, *ours = np.min(turns, axis=0)
            cells = [name, suffix, f"{len(table) / 1e6:.1f}", f"{theirs * 1e9 / len(table):.1f}"]
            yield [*cells, *(f"{seconds / theirs:.2f}" for seconds in ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    heads = ["run", "format", "million rows", "pyarrow, ns a row"]
    heads += ["ours, times that", "with Dask's scheduling"]
    with tempfile.TemporaryDirectory() as folder, connect(Settings(workers=1)) as engine:
        print_table(heads, rows(options.rows, options.repeats, Path(folder), engine))


if __name__ == "__main__":
    main()
