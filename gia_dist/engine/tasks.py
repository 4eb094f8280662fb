"""What a job may ask of whatever runs its tasks."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from typing import Any

from dask.core import get_dependencies
from dask.delayed import Delayed
from dask.task_spec import Task
from distributed import Future

from gia_dist.engine.progress import Progress

current_stage: ContextVar[str | None] = ContextVar("current_stage", default=None)


class Engine(ABC):
    """Runs one job's tasks. Several threads may use it at once.

    Results may be shared rather than copied, so nothing changes what it is given.
    """

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.timings: dict[str, float] = {}
        self._lock = threading.Lock()
        self._entered: Counter[str] = Counter()
        self._since: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str, counts_tasks: bool = True) -> Iterator[None]:
        """Time a stage of the job, and show its progress. Stages may overlap.

        A stage that starts its tasks a few at a time tells `progress` itself how far it is.
        """
        with self._lock:
            self._entered[name] += 1
            if self._entered[name] == 1:
                self._since[name] = time.perf_counter()
                self.progress.begin(name)
        token = current_stage.set(name if counts_tasks else None)
        try:
            yield
        finally:
            current_stage.reset(token)
            seconds = self._leave(name)
        if seconds is not None:
            self.progress.end(name, seconds)

    def _leave(self, name: str) -> float | None:
        with self._lock:
            self._entered[name] -= 1
            if self._entered[name]:
                return None
            seconds = time.perf_counter() - self._since[name]
            self.timings[name] = self.timings.get(name, 0.0) + seconds
            return seconds

    @property
    @abstractmethod
    def threads(self) -> int:
        """How many tasks can run at once; at least 1."""

    @property
    def fair_threads(self) -> int:
        """This job's part of them, while other jobs share the engine's cluster."""
        return self.threads

    @property
    @abstractmethod
    def memory(self) -> int:
        """How many bytes the workers have for this job, all together."""

    @property
    def worker_memory(self) -> int:
        """How many of them one task can count on."""
        return self.memory

    def scatter(self, value: Any) -> Any:
        """Something that stands for the value in `submit`. Only the workers keep the value."""
        return value

    @abstractmethod
    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        """Start one task. Futures among the arguments arrive as their values."""

    @abstractmethod
    def start(self, graphs: Sequence[Delayed]) -> list[Future]:
        """Start the graphs together, so that the tasks they share run once."""

    @abstractmethod
    def gather(self, futures: Sequence[Future]) -> list[Any]:
        """Wait for results. This is the only place where a job waits."""

    @contextmanager
    def clean_workers_after(self, clean: Callable[[], None]) -> Iterator[None]:
        """Call it in each worker's process once the block ends, or the job is closed."""
        try:
            yield
        finally:
            clean()

    def wait(self, futures: Sequence[Future]) -> None:
        """Wait for results, and leave them on the workers."""
        self.gather([self.submit(len, list(futures))])

    def fan_out(self, function: Callable[..., Any], items: Iterable[Any], *shared: Any) -> list:
        """`function(item, *shared)` for each item, as one task each."""
        return self.gather([self.submit(function, item, *shared) for item in items])

    @abstractmethod
    def together(self, *branches: Callable[[], Any]) -> list[Any]:
        """Run branches of the job side by side. The first error is raised at once."""


def join_tasks(graphs: Sequence[Delayed]) -> dict[Any, Any]:
    """The tasks of all the graphs, by key."""
    return {key: task for graph in graphs for key, task in graph.dask.items()}


def fuse_reads(tasks: dict[Any, Any], wanted: Sequence[Any]) -> dict[Any, Any]:
    """The same graph, with each task that alone needs a fresh read doing that read itself.

    The scheduler then has fewer tasks, and a block is neither held nor moved between the two.
    """
    # Dask's arrays still write some tasks as tuples, whose needs only Dask can tell.
    needs = {key: get_dependencies(tasks, key) & tasks.keys() for key in tasks}
    users = Counter(chain(wanted, *needs.values()))
    tasks = dict(tasks)
    for key, needed in needs.items():
        sources = [source for source in needed if users[source] == 1]
        if len(sources) != 1 or needs[sources[0]]:
            continue
        if isinstance(tasks[sources[0]], Task) and isinstance(tasks[key], Task):
            tasks[key] = Task.fuse(tasks.pop(sources[0]), tasks[key], key=key)
    return tasks
