"""Finding or starting the cluster that a job runs on."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    suppress,
)

import dask
from distributed import Client

from gia_dist.engine.cluster import ClusterEngine
from gia_dist.engine.compiling import announce_compiling
from gia_dist.engine.embedded import serve_threads
from gia_dist.engine.loop import enter_on_new_loop
from gia_dist.engine.monitor import ClusterMonitor
from gia_dist.engine.processes import serve_processes
from gia_dist.engine.progress import Progress, open_display
from gia_dist.errors import ClusterError
from gia_dist.settings import Settings

GRACE_SECONDS = 1


@contextmanager
def connect(
    settings: Settings, client: Client | None = None, *, processes: int = 0
) -> Iterator[ClusterEngine]:
    """An engine on the given client, else on the named scheduler, else on a cluster of our own.

    Ours is made of threads, unless the caller allows it up to so many `processes`.
    """
    with ExitStack() as stack:
        progress = open_display() if settings.progress else Progress()
        stack.enter_context(closing(progress))
        if client is None:
            client = stack.enter_context(
                enter_on_new_loop(_choose_cluster(settings, processes, progress))
            )
        monitor = ClusterMonitor(client, settings.timeout)
        monitor.require_loop()
        engine = stack.enter_context(closing(ClusterEngine(monitor, progress)))
        if not monitor.in_process:
            # A task, since a cluster that scales itself starts no worker until it has one.
            with engine.stage("waiting for workers"):
                engine.gather([engine.submit(int)])
            engine.timings.clear()
        if settings.progress:
            stack.enter_context(announce_compiling(progress, client))
            if link := monitor.dashboard_link():
                progress.say(f"Dashboard: {link}")
        yield engine


def _choose_cluster(
    settings: Settings, processes: int, progress: Progress
) -> AbstractAsyncContextManager[Client]:
    address = (
        settings.scheduler
        or os.environ.get("DASK_SCHEDULER_ADDRESS")
        or dask.config.get("scheduler-address", None)
    )
    if address:
        progress.say(f"Connecting to the Dask scheduler at {address}")
        return _connect_remote(address, settings.timeout)
    return serve_processes(settings, processes) if processes else serve_threads(settings)


@asynccontextmanager
async def _connect_remote(address: str, timeout: float) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        try:
            # It finds its TLS certificates in Dask's configuration.
            client = Client(address, timeout=timeout, set_as_default=False, asynchronous=True)
            stack.push_async_callback(_hang_up, client)
            # Dask limits the wait for a connection, but not the wait for a greeting on it.
            await asyncio.wait_for(client, timeout + GRACE_SECONDS)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            reason = str(error.__cause__ or "") or str(error) or "it did not answer"
            raise ClusterError(
                f"Could not connect to a Dask scheduler at {address} ({reason}). Check the "
                "address, or wait longer with --timeout."
            ) from error
        yield client


async def _hang_up(client: Client) -> None:
    # A scheduler that has stopped answering will not say goodbye either.
    with suppress(OSError):
        await client.close(timeout=GRACE_SECONDS)
