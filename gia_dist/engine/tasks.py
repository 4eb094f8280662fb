"""Running one job's tasks on a cluster."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask
from dask.delayed import Delayed
from distributed import Client, Future

MERGE_WIDTH = 8


class Engine:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.timings: dict[str, float] = {}

    @property
    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage of the job, and show its progress."""
        start = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - start

    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        """Start one task. Futures among the arguments arrive as their values."""
        return self.client.submit(function, *args, pure=False)

    def start(self, graphs: Sequence[Delayed]) -> list[Future]:
        return self.client.compute(list(graphs))

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        """Wait for results. This is the only place where a job waits."""
        return self.client.gather(list(futures))

    def fan_out(self, function: Callable[..., Any], items: Iterable[Any], *shared: Any) -> list:
        """`function(item, *shared)` for each item, through joblib's dask backend."""
        return self.gather([self.submit(function, item, *shared) for item in items])


def merged(parts: Sequence[Delayed], merge: Callable[[list[Any]], Any]) -> Delayed:
    """Merge the parts in a tree, in their order, so that few are held at once."""
    parts = list(parts)
    while len(parts) > 1:
        parts = [
            dask.delayed(merge)(parts[start : start + MERGE_WIDTH])
            for start in range(0, len(parts), MERGE_WIDTH)
        ]
    return parts[0]
