"""How well `gia catalogue` fills the cores, how fast it resumes, and how its memory grows.

Prints a Markdown table. Run it on a quiet machine.
"""

import argparse
import itertools
import json
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from dask.system import CPU_COUNT

import gia_dist
from gia_dist.games.names import GAMES
from scripts.measuring import print_table
from tests.processes import GIA, Cluster, environment

Pair = tuple[Path, Path]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # Of the command and of its worker processes.
    peaks: list[int]  # Resident bytes of the command, then of the other processes watched.


def gia(*arguments: object, watching: list[int] | None = None) -> Cost:
    start, cpu_before = time.perf_counter(), _children_cpu()
    with tempfile.TemporaryFile("w+") as log:
        command = [*GIA, *map(str, arguments)]
        process = subprocess.Popen(command, env=environment(), stdout=log, stderr=log)
        peaks = [] if watching is None else _peaks(process, watching)
        if process.wait() not in (0, 1, 3):
            log.seek(0)
            raise SystemExit(log.read())
    return Cost(time.perf_counter() - start, _children_cpu() - cpu_before, peaks)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peaks(process: subprocess.Popen, others: list[int]) -> list[int]:
    watched = [psutil.Process(pid) for pid in (process.pid, *others)]
    peaks = [0] * len(watched)
    while process.poll() is None:
        peaks = [max(peak, p.memory_info().rss) for peak, p in zip(peaks, watched, strict=True)]
        time.sleep(0.05)
    return peaks


def simulated_pairs(folder: Path, count: int, spins: int) -> list[Pair]:
    """Unchanged games, every run with a seed of its own."""
    paths = [folder / f"run-{seed}.parquet" for seed in range(2 * count)]
    for seed, path in enumerate(paths):
        gia_dist.simulate(list(GAMES)[seed // 2 % len(GAMES)], path, spins=spins, seed=seed)
    return list(zip(paths[::2], paths[1::2], strict=True))


def manifest(folder: Path, pairs: list[Pair], count: int) -> Path:
    path = folder / f"{count}.toml"
    tables = [
        f'[games.game-{index}]\nbaseline = "{baseline.name}"\ncandidate = "{candidate.name}"\n'
        for index, (baseline, candidate) in zip(range(count), itertools.cycle(pairs))
    ]
    path.write_text("".join(tables))
    return path


def speed_rows(folder: Path, pairs: list[Pair], calls: int, cores: int) -> list[tuple[str, ...]]:
    options = ("--workers", cores, "--out")
    gia("catalogue", manifest(folder, pairs, len(GAMES)), *options, folder / "warm-up")
    command = ("catalogue", manifest(folder, pairs, len(pairs)), *options, folder / "out")
    first, second = gia(*command), gia(*command)
    result = json.loads((folder / "out" / "result.json").read_text())
    singles = [gia("verify", *pair, *options, folder / "single").wall for pair in pairs[:calls]]
    one_by_one = sum(singles) / len(singles) * len(pairs)
    return [
        ("first run", f"{first.wall:.1f} s", ""),
        ("its CPU use", f"{first.cpu / first.wall / cores:.0%}", "85% or more"),
        (f"`gia verify` for each, from {len(singles)} calls", f"{one_by_one:.0f} s", ""),
        ("speed-up", f"{one_by_one / first.wall:.1f}x", "3x or more"),
        ("second run", f"{second.wall:.2f} s, {second.wall / first.wall:.1%}", "under 5%"),
        ("changed; suspects", f"{result['counts']['changed']}; {len(result['suspects'])}", ""),
    ]


def memory_row(folder: Path, pairs: list[Pair], count: int, cores: int) -> tuple[str, ...]:
    scratch = folder / f"cluster-{count}"
    scratch.mkdir()
    with Cluster(scratch, workers=cores) as cluster:
        command = ("catalogue", manifest(folder, pairs, count), "--out", scratch / "out")
        cost = gia(*command, "--scheduler", cluster.address, watching=[cluster.scheduler.pid])
    client, scheduler = (f"{peak / 1e6:.0f} MB" for peak in cost.peaks)
    return f"peak memory at {count} games: client; scheduler", f"{client}; {scheduler}", "flat"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--spins", type=int, default=200_000, help="in each run")
    parser.add_argument("--calls", type=int, default=20, help="of `gia verify`, to scale up from")
    parser.add_argument("--memory-at", type=int, nargs="*", default=[10, 300], metavar="GAMES")
    parser.add_argument("--cores", type=int, default=CPU_COUNT)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pairs = simulated_pairs(folder, options.games, options.spins)
        rows = speed_rows(folder, pairs, options.calls, options.cores)
        rows += [memory_row(folder, pairs, count, options.cores) for count in options.memory_at]
    title = f"{options.games} unchanged games of 2 x {options.spins:,} spins, {options.cores} cores"
    print_table([title, "measured", "target"], rows)


if __name__ == "__main__":
    main()
