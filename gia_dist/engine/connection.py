"""Finding or starting the cluster that a job runs on."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress

import dask
from distributed import Client

from gia_dist.engine.cluster import ClusterEngine
from gia_dist.engine.compiling import compile_notice
from gia_dist.engine.embedded import embedded_client
from gia_dist.engine.loop import on_loop
from gia_dist.engine.processes import process_client
from gia_dist.engine.progress import Progress, progress_display
from gia_dist.engine.watch import Watch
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
        progress = progress_display() if settings.progress else Progress()
        stack.enter_context(closing(progress))
        if client is None:
            client = stack.enter_context(_client(settings, processes, progress))
        watch = Watch(client, settings.timeout)
        engine = stack.enter_context(closing(ClusterEngine(watch, progress)))
        if not watch.in_process:
            # A task, since a cluster that scales itself starts no worker until it has one.
            with engine.stage("waiting for workers"):
                engine.gather([engine.submit(int)])
            engine.timings.clear()
        if settings.progress:
            stack.enter_context(compile_notice(progress, client))
            if link := watch.dashboard_link():
                progress.say(f"Dashboard: {link}")
        yield engine


def _client(
    settings: Settings, processes: int, progress: Progress
) -> AbstractContextManager[Client]:
    address = (
        settings.scheduler
        or os.environ.get("DASK_SCHEDULER_ADDRESS")
        or dask.config.get("scheduler-address", None)
    )
    if address:
        progress.say(f"Connecting to the Dask scheduler at {address}")
        return _remote_client(address, settings.timeout)
    return process_client(settings, processes) if processes else embedded_client(settings)


@contextmanager
def _remote_client(address: str, timeout: float) -> Iterator[Client]:
    try:
        client = on_loop(_connected(address, timeout))
    except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
        reason = str(error.__cause__ or "") or str(error) or "it did not answer"
        raise ClusterError(
            f"Could not connect to a Dask scheduler at {address} ({reason}). Check the address, "
            "or wait longer with --timeout."
        ) from error
    try:
        yield client
    finally:
        # A scheduler that has stopped answering will not say goodbye either.
        with suppress(OSError):
            client.close(timeout=GRACE_SECONDS)


async def _connected(address: str, timeout: float) -> Client:
    # It finds its TLS certificates in Dask's configuration.
    client = Client(address, timeout=timeout, set_as_default=False, asynchronous=True)
    try:
        # Dask limits the wait for a connection, but not the wait for a greeting on it.
        return await asyncio.wait_for(client, timeout + GRACE_SECONDS)
    except Exception:
        await client.close()
        raise
