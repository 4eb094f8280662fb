"""What the benchmarks and studies share: stopwatches, and Markdown tables."""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

Value = TypeVar("Value")
Mapper = Callable[..., Iterable[Any]]


def timed(
    work: Callable[[], Value], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Value]:
    """The shortest time, and the last result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Of all this process's threads."""
    return timed(work, repeats, time.process_time)[0]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # Resident, of the process and all its children together.


def run_gia(
    *words: object, tree: Path | None = None, environment: dict[str, str] | None = None
) -> Usage:
    """One whole process, from this checkout or another. It must not fail."""
    home = str((tree or Path(__file__).parents[1]).resolve())
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-P", "-m", "gia_dist", *map(str, words), "--no-progress"],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": home} | (environment or {}),
    )
    # Looking more often would take time from the workers.
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(own.memory_info().rss for own in family))
            process.wait(0.1)
    seconds = time.perf_counter() - start
    if process.returncode not in (0, 1, 3):
        raise RuntimeError(f"gia {words[0]} exited with {process.returncode}")
    return Usage(seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, peak)


def print_table(heads: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """Each row appears as soon as it is measured."""
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def run_studies(description: str, *functions: Callable[[float, Mapper], None]) -> None:
    """Those that the command line names, or else all."""
    studies = {study.__name__.replace("_", "-"): study for study in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies", nargs="*", help=", ".join(studies))
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual number of pairs")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes) as pool:
        for name in options.studies or studies:
            studies[name](options.scale, pool.map if options.processes > 1 else map)
