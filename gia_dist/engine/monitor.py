"""Waiting on a cluster without ever hanging. Coroutines here run on the client's event loop."""

import asyncio
import concurrent.futures
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker, Scheduler

from gia_dist.engine.versions import Versions
from gia_dist.errors import ClusterError

Value = TypeVar("Value")

BEAT_SECONDS = 0.5
ASSUMED_MEMORY = 2_000_000_000  # A thread, where workers state no limit.


class PoisonedTask(ClusterError):
    """A task took its workers down with it. The cluster may still be fit for other jobs."""


class Watch:
    """Fails a wait when the cluster has been unfit for `timeout` seconds, or runs other code."""

    def __init__(self, client: Client, timeout: float) -> None:
        self.client = client
        self.timeout = timeout
        self._address = client.scheduler.address if client.scheduler else ""
        self.in_process = self._address.startswith("inproc://")
        self._versions = Versions(client)
        self._threads = 0

    def threads(self) -> int:
        if not self._threads:
            self.run(self._fault())
        return max(1, self._threads)

    def memory(self) -> int:
        identity = self.run(self._ask("identity", n_workers=0)) or {}
        return identity.get("total_memory") or self.threads() * ASSUMED_MEMORY

    def dashboard_link(self) -> str | None:
        return self.client.dashboard_link if self.run(self._has_dashboard()) else None

    def require_client(self) -> None:
        if self.client.status in ("closing", "closed"):
            raise ClusterError("The connection to the Dask scheduler is closed.")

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
            await self._fault()
        return fetching.result()

    async def task_states(self, keys: list[Any]) -> list[str | None]:
        return list((await self._ask("get_task_status", keys=keys) or {}).values())

    async def _has_dashboard(self) -> bool:
        with suppress(OSError):
            async with asyncio.timeout(self.timeout):
                return await self.client.run_on_scheduler(_serves_dashboard)
        return False

    async def _ask(self, question: str, **details: Any) -> dict[Any, Any] | None:
        """The scheduler's answer, if it gives one in time."""
        if self.client.status == "running":
            with suppress(OSError):
                async with asyncio.timeout(self.timeout):
                    return await getattr(self.client.scheduler, question)(**details)
        return None

    async def _fetch(self, futures: list[Future]) -> list[Any]:
        try:
            return await self.client.gather(futures, asynchronous=True)
        except KilledWorker as error:
            raise PoisonedTask(
                f"A task was running on {error.allowed_failures + 1} workers in turn as each of "
                f"them died ({error.task}). Most often they ran out of memory: give them more, "
                "or lower --block-spins."
            ) from error
        except Exception as error:
            if any(future.status == "error" for future in futures):
                raise
            raise ClusterError(
                f"The Dask scheduler at {self._address} went away, or dropped the job's tasks. "
                "Run the job again."
            ) from error

    async def _guard(self) -> None:
        fit_at = time.monotonic()
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            fault = await self._fault()
            if fault is None:
                fit_at = time.monotonic()
            elif time.monotonic() - fit_at >= self.timeout:
                raise ClusterError(
                    f"The Dask scheduler at {self._address} {fault} for {self.timeout:g} seconds. "
                    "Mend the cluster, or wait longer with --timeout."
                )

    async def _fault(self) -> str | None:
        """What keeps the cluster from working just now, if anything."""
        running = await self._ask("ncores_running")
        if running is None:
            return "has not answered"
        self._threads = sum(running.values())
        if not self.in_process:
            await self._versions.compare(list(running), self.timeout)
        return None if running else "has had no running worker"


def _serves_dashboard(dask_scheduler: Scheduler) -> bool:
    """Every scheduler states a dashboard port, even one that has no Bokeh to draw it with."""
    return bool(dask_scheduler.http_application.applications)
