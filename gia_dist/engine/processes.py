"""A cluster of worker processes on this machine, for many small jobs that one GIL would hold up."""

import asyncio
import logging
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory

import dask
from distributed import Client, LocalCluster

from gia_dist.engine import embedded
from gia_dist.engine.compiling import CompileReporter
from gia_dist.engine.loop import event_loop, on_loop
from gia_dist.settings import Settings

PROCESS_MEMORY = 1_000_000_000  # The least that one gets. The libraries take a third of it.
CLOSING_SECONDS = 0.2

ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
# Dask has glibc hand back memory at once, so that every temporary array is paged in anew.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": 128_000_000, "MALLOC_MMAP_THRESHOLD_": 32_000_000}


@contextmanager
def process_client(settings: Settings, most_processes: int) -> Iterator[Client]:
    cores, memory = embedded.cores(settings), embedded.memory(settings)
    most = max(1, min(most_processes, cores, memory // PROCESS_MEMORY))
    processes = max(count for count in range(1, most + 1) if cores % count == 0)
    _shield_workers_from_ctrl_c()
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        except OSError as error:
            raise embedded.cannot_start(error) from error
        stack.enter_context(_inherited_config(scratch))
        cluster = LocalCluster(
            n_workers=processes,
            threads_per_worker=cores // processes,
            memory_limit=memory // processes,
            host=embedded.LOOPBACK,
            dashboard_address=f"{embedded.LOOPBACK}:0",
            scheduler_kwargs={"dashboard": embedded.has_dashboard(settings)},
            silence_logs=logging.CRITICAL + 1,
            plugins=[CompileReporter()],
            loop=event_loop(),
        )
        stack.enter_context(cluster)
        stack.callback(lambda: on_loop(_stop_workers(cluster)))
        yield stack.enter_context(Client(cluster, set_as_default=False))


@contextmanager
def _inherited_config(scratch: str) -> Iterator[None]:
    """It stays in force throughout, for the workers that a nanny restarts."""
    variables = dask.config.get(ENVIRONMENT) | ALLOCATOR
    names_before = set(os.environ)
    own = {"temporary-directory": scratch, ENVIRONMENT: variables}
    try:
        with dask.config.set(embedded.CONFIG | own):
            yield
    finally:
        # A nanny passes variables on by setting them in our own process.
        for name in os.environ.keys() - names_before:
            del os.environ[name]


def _shield_workers_from_ctrl_c() -> None:
    """A terminal signals every process of the command, but only the client should answer."""

    async def block() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})

    if hasattr(signal, "pthread_sigmask"):
        # Workers inherit the mask of the loop's thread, and starting the tracker would clear it.
        resource_tracker.ensure_running()
        on_loop(block())


async def _stop_workers(cluster: LocalCluster) -> None:
    """They hold nothing that is wanted, so do not wait for their kernels."""
    closing = [nanny.close(timeout=CLOSING_SECONDS) for nanny in cluster.workers.values()]
    await asyncio.gather(*closing, return_exceptions=True)
