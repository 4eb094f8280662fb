"""Running a job's tasks on a Dask cluster."""

import asyncio
import concurrent.futures
import contextvars
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from dask.delayed import Delayed
from distributed import Future

from gia_dist.engine.config import LARGE_GRAPHS, override_config
from gia_dist.engine.monitor import ClusterMonitor
from gia_dist.engine.progress import Progress
from gia_dist.engine.tasks import Engine, current_stage, fuse_reads, join_tasks
from gia_dist.errors import ClusterError

PROGRESS_SECONDS = 0.25
PROGRESS_TASKS = 200  # A stage's progress is read from a sample of its tasks.
UNFINISHED = ("waiting", "queued", "no-worker", "processing")

# Single tasks form the classifier's long chain, which should not wait for a pass over every block.
AHEAD_OF_GRAPHS = 1_000_000


class ClusterEngine(Engine):
    def __init__(self, monitor: ClusterMonitor, progress: Progress, share: float = 1) -> None:
        super().__init__(progress)
        self.client = monitor.client
        self._monitor = monitor
        self._share = share
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._forks: weakref.WeakSet[ClusterEngine] = weakref.WeakSet()
        self._keys: defaultdict[str, list[Any]] = defaultdict(list)
        self._siblings = self._forks
        self._cleaners: list[Callable[[], None]] = []
        self._closed = False
        # A later graph goes first. A second pass's reads keep their priority from the first, so
        # Dask would otherwise read every block before it used any.
        self._turn = 0

    @property
    def threads(self) -> int:
        return self._monitor.threads()

    @property
    def fair_threads(self) -> int:
        return self.threads // max(len(self._siblings), 1)

    @property
    def memory(self) -> int:
        return int(self._monitor.memory() * self._share)

    @property
    def worker_memory(self) -> int:
        return min(self.memory, self._monitor.memory() // self._monitor.workers())

    def scatter(self, value: Any) -> Future:
        self._require_open()
        [future] = self._monitor.run(self._scatter(value))
        self._own([future], [])
        return future

    async def _scatter(self, value: Any) -> list[Future]:
        timeout = self._monitor.timeout
        return await self.client.scatter([value], hash=False, timeout=timeout, asynchronous=True)

    def submit(self, function: Callable[..., Any], *args: Any) -> Future:
        self._require_open()
        with override_config(LARGE_GRAPHS):
            future = self.client.submit(function, *args, pure=False, priority=AHEAD_OF_GRAPHS)
        self._own([future], [future.key])
        return future

    def start(self, graphs: Sequence[Delayed]) -> list[Future]:
        if not graphs:
            return []
        self._require_open()
        keys = [graph.key for graph in graphs]
        tasks = join_tasks(graphs)
        self._require_local_futures(tasks)
        tasks = fuse_reads(tasks, keys)
        self._turn += 1
        # `compute` would first optimise every graph apart, which costs more than small tasks do.
        with override_config(LARGE_GRAPHS):
            futures = self.client.get(tasks, keys, sync=False, priority=self._turn)
        self._own(futures, list(tasks))
        return futures

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        if not futures:
            return []
        self._require_open()
        return self._monitor.run(self._gather(list(futures), current_stage.get()))

    def fan_out(self, function: Callable[..., Any], items: Iterable[Any], *shared: Any) -> list:
        # Jobs with no classifier need not import joblib.
        from gia_dist.engine.joblib_backend import MonitoredBackend

        return MonitoredBackend(self, self.client).map(function, items, shared)

    @contextmanager
    def clean_workers_after(self, clean: Callable[[], None]) -> Iterator[None]:
        self._cleaners.append(clean)
        try:
            yield
        finally:
            self._monitor.call_on_workers(clean)
            self._cleaners.remove(clean)

    def together(self, *branches: Callable[[], Any]) -> list[Any]:
        outcomes = [start_in_background(branch) for branch in branches]
        for outcome in concurrent.futures.as_completed(outcomes):
            outcome.result()
        return [outcome.result() for outcome in outcomes]

    @contextmanager
    def fork(self, share: float) -> Iterator["ClusterEngine"]:
        """An engine for another job, with its own tasks and timings and a share of the memory."""
        self._require_open()
        with closing(ClusterEngine(self._monitor, Progress(), share)) as engine:
            with self._lock:
                self._forks.add(engine)
            engine._siblings = self._forks
            try:
                yield engine
            finally:
                with self._lock:
                    self._forks.discard(engine)

    def close(self) -> None:
        """Drop the job's tasks. Threads that still wait for them get an error."""
        with self._lock:
            self._closed = True
            futures, forks = list(self._futures), list(self._forks)
        for fork in forks:
            fork.close()
        for clean in list(self._cleaners):
            self._monitor.call_on_workers(clean)
        # Cancelling would also take a task from any other job that has the same one.
        for future in futures:
            future.release()

    def _require_open(self) -> None:
        if self._closed:
            raise ClusterError("The job was stopped.")
        self._monitor.require_client()

    def _require_local_futures(self, tasks: dict[Any, Any]) -> None:
        """A persisted frame's graph holds futures, whose values only their own cluster has."""
        for client in {task.client for task in tasks.values() if isinstance(task, Future)}:
            if client is None or client.scheduler is None:
                raise ClusterError(
                    "The Dask frame was persisted on a client that is now closed. Make it again."
                )
            if client.scheduler.address != self._monitor.address:
                raise ClusterError(
                    f"The Dask frame is held by your cluster at {client.scheduler.address}, and "
                    "this job runs on another. Pass that cluster's client as client=."
                )

    def _own(self, futures: list[Future], keys: list[Any]) -> None:
        stage = current_stage.get()
        with self._lock:
            self._futures.update(futures)
            if self.progress.shown and stage:
                self._keys[stage] += keys

    async def _gather(self, futures: list[Future], stage: str | None) -> list[Any]:
        if not (self.progress.shown and stage):
            return await self._monitor.gather(futures)
        following = asyncio.create_task(self._follow(stage, [future.key for future in futures]))
        try:
            return await self._monitor.gather(futures)
        finally:
            following.cancel()

    async def _follow(self, stage: str, awaited: list[Any]) -> None:
        keys = self._keys[stage] or awaited
        sample = keys[:: len(keys) // PROGRESS_TASKS + 1]
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            states = await self._monitor.task_states(sample)
            # The scheduler forgets finished tasks, and has not yet heard of the newest.
            if unfinished := sum(state in UNFINISHED for state in states):
                self.progress.advance(stage, 1 - unfinished / len(sample))


def start_in_background(branch: Callable[[], Any]) -> concurrent.futures.Future:
    """Run a branch in a thread that, unlike an executor's, never delays an interrupt or an exit."""
    outcome: concurrent.futures.Future = concurrent.futures.Future()

    def run() -> None:
        try:
            outcome.set_result(branch())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return outcome
