"""What the benchmarks and studies share: a stopwatch, and Markdown tables."""

import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Value = TypeVar("Value")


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


def print_table(heads: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """Each row appears as soon as it is measured."""
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
