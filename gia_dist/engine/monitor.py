"""Waiting on a cluster without ever hanging. Coroutines here run on the client's event loop."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from gia_dist import private_api
from gia_dist.engine.versions import VersionCheck
from gia_dist.errors import ClusterError

Value = TypeVar("Value")

BEAT_SECONDS, CLEANING_SECONDS = 0.5, 10
ASSUMED_MEMORY = 2_000_000_000  # A thread, where workers state no limit.


class KilledWorkerError(ClusterError):
    """A task took its workers down with it. The cluster may still be fit for other jobs."""


class ClusterMonitor:
    """Fails a wait when the cluster has been unfit for `timeout` seconds, or runs other code."""

    def __init__(self, client: Client, timeout: float) -> None:
        self.client = client
        self.timeout = timeout
        self.address = client.scheduler.address if client.scheduler else ""
        self.in_process = self.address.startswith("inproc://")
        self._versions = VersionCheck(client)
        self._threads = self._workers = 0

    def threads(self) -> int:
        if not self._threads:
            self.run(self._find_fault())
        return max(1, self._threads)

    def workers(self) -> int:
        self.threads()
        return max(1, self._workers)

    def memory(self) -> int:
        return self.run(self._ask(private_api.ask_total_memory)) or self.threads() * ASSUMED_MEMORY

    def dashboard_link(self) -> str | None:
        return self.client.dashboard_link if self.run(self._has_dashboard()) else None

    def call_on_workers(self, function: Callable[[], None]) -> None:
        """On those that answer soon. It serves a job that is ending, so it never fails."""

        async def call() -> None:
            async with asyncio.timeout(CLEANING_SECONDS):
                await self.client.run(function, on_error="ignore")

        if self.in_process:
            function()
        elif self.client.status == "running":
            with suppress(Exception):
                self.run(call())

    def require_client(self) -> None:
        if self.client.status in ("closing", "closed"):
            raise ClusterError("The connection to the Dask scheduler is closed.")

    def require_loop(self) -> None:
        """Every other time limit is kept by the client's event loop, so it must be turning."""
        self.require_client()
        turned = threading.Event()
        self.client.loop.add_callback(turned.set)
        if not turned.wait(self.timeout):
            raise ClusterError(
                f"The Dask client has not answered for {self.timeout:g} seconds. A client cannot "
                "be used in a forked process, or from its own event loop: make a new one."
            )

    def run(self, coroutine: Coroutine[Any, Any, Value]) -> Value:
        outcome = asyncio.run_coroutine_threadsafe(coroutine, self.client.loop.asyncio_loop)
        try:
            # Closing a client stops its loop, and with it everything that could end this wait.
            while not concurrent.futures.wait([outcome], BEAT_SECONDS).done:
                self.require_client()
            return outcome.result()
        finally:
            outcome.cancel()

    async def gather(self, futures: list[Future]) -> list[Any]:
        # Never cancelled: Dask shares one fetch between all the threads that are gathering.
        fetching = asyncio.create_task(self._fetch(futures))
        fetching.add_done_callback(lambda task: task.cancelled() or task.exception())
        guarding = asyncio.create_task(self._guard())
        try:
            await asyncio.wait([fetching, guarding], return_when=asyncio.FIRST_COMPLETED)
            if guarding.done():
                guarding.result()
        finally:
            guarding.cancel()
        if not self.in_process:
            # A worker that joined since the last beat may have had a hand in these results.
            await self._find_fault()
        return fetching.result()

    async def task_states(self, keys: list[Any]) -> list[str | None]:
        return await self._ask(private_api.ask_task_states, keys) or []

    async def _has_dashboard(self) -> bool:
        with suppress(OSError):
            async with asyncio.timeout(self.timeout):
                return await self.client.run_on_scheduler(private_api.serves_dashboard)
        return False

    async def _ask(self, question: Callable[..., Awaitable[Value]], *details: Any) -> Value | None:
        """The scheduler's answer, if it gives one in time."""
        if self.client.status == "running":
            with suppress(OSError):
                async with asyncio.timeout(self.timeout):
                    return await question(self.client, *details)
        return None

    async def _fetch(self, futures: list[Future]) -> list[Any]:
        try:
            return await self.client.gather(futures, asynchronous=True)
        except KilledWorker as error:
            raise KilledWorkerError(
                f"A task was running on {error.allowed_failures + 1} workers in turn as each of "
                f"them died ({error.task}). Most often they ran out of memory: give them more, "
                "or lower --block-spins or --sample-spins."
            ) from error
        except Exception as error:
            if any(future.status == "error" for future in futures):
                raise
            raise ClusterError(
                f"The Dask scheduler at {self.address} went away, or dropped the job's tasks. "
                "Run the job again."
            ) from error

    async def _guard(self) -> None:
        fit_at = time.monotonic()
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            fault = await self._find_fault()
            if fault is None:
                fit_at = time.monotonic()
            elif time.monotonic() - fit_at >= self.timeout:
                raise ClusterError(
                    f"The Dask scheduler at {self.address} {fault} for {self.timeout:g} seconds. "
                    "Mend the cluster, or wait longer with --timeout."
                )

    async def _find_fault(self) -> str | None:
        """What keeps the cluster from working just now, if anything."""
        running = await self._ask(private_api.ask_running_threads)
        if running is None:
            return "has not answered"
        self._threads, self._workers = sum(running.values()), len(running)
        if not self.in_process:
            await self._versions.compare(list(running), self.timeout)
        return None if running else "has had no running worker"
