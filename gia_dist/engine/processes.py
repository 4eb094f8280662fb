"""A cluster of worker processes on this machine, for many small jobs that one GIL would hold up.

It is made of nannies, which replace a worker however often it dies. A `LocalCluster` gives a worker
up for good if it happens to be down 15 seconds after an earlier death.
"""

import asyncio
import copy
import logging
import os
import signal
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any

import dask
from distributed import Client, Nanny, Worker

from gia_dist import private_api
from gia_dist.engine.compiling import CompileReporter
from gia_dist.engine.config import OWN_CLUSTER, override_config
from gia_dist.engine.embedded import (
    LOOPBACK,
    WEB_ADDRESS,
    count_cores,
    parse_memory,
    start_client,
    start_scheduler,
)
from gia_dist.settings import Settings

PROCESS_MEMORY = 1_000_000_000  # The least that one gets. The libraries take a third of it.
CLOSING_SECONDS = 0.2

ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
# Dask has glibc hand back memory at once, so that every temporary array is paged in anew.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": 128_000_000, "MALLOC_MMAP_THRESHOLD_": 32_000_000}

_lock = threading.Lock()
_borrowers: Counter[str] = Counter()  # How many clusters are using each variable of ours.


class SilentWorker(Worker):
    """A nanny's own `silence_logs` would silence the caller's other clusters too."""

    def __init__(self, *args: Any, **options: Any) -> None:
        logging.disable()
        super().__init__(*args, **options)


@asynccontextmanager
async def serve_processes(settings: Settings, most_processes: int) -> AsyncIterator[Client]:
    cores, memory = count_cores(settings), parse_memory(settings)
    most = max(1, min(most_processes, cores, memory // PROCESS_MEMORY))
    processes = max(count for count in range(1, most + 1) if cores % count == 0)
    _shield_workers_from_ctrl_c()
    async with AsyncExitStack() as stack:
        scheduler = await start_scheduler(stack, settings, host=LOOPBACK, port=0)
        variables = dask.config.get(ENVIRONMENT) | ALLOCATOR
        with override_config(OWN_CLUSTER | {ENVIRONMENT: variables}):
            nannies = [
                Nanny(
                    scheduler.address,
                    host=LOOPBACK,
                    dashboard_address=WEB_ADDRESS,
                    nthreads=cores // processes,
                    memory_limit=memory // processes,
                    local_directory=scheduler.local_directory,
                    config=copy.deepcopy(dask.config.config),
                    worker_class=SilentWorker,
                    plugins=[CompileReporter()],
                )
                for _ in range(processes)
            ]
        stack.enter_context(_borrow_variables(private_api.list_spawn_variables(nannies[0])))
        stack.push_async_callback(_stop_workers, nannies)
        await asyncio.gather(*nannies)
        yield await start_client(stack, scheduler.address)


@contextmanager
def _borrow_variables(names: Iterable[str]) -> Iterator[None]:
    """A nanny passes variables on by setting them in our own process, whenever it spawns."""
    with _lock:
        ours = [name for name in names if name not in os.environ or _borrowers[name]]
        _borrowers.update(ours)
    try:
        yield
    finally:
        with _lock:
            _borrowers.subtract(ours)
            for name in ours:
                if not _borrowers[name]:
                    os.environ.pop(name, None)


def _shield_workers_from_ctrl_c() -> None:
    """A terminal signals every process of the command, but only the client should answer."""
    if hasattr(signal, "pthread_sigmask"):
        private_api.start_resource_tracker()
        # Workers inherit the mask of this thread, which is the job's own.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


async def _stop_workers(nannies: list[Nanny]) -> None:
    """They hold nothing that is wanted, so do not wait for their kernels."""
    closing = [nanny.close(timeout=CLOSING_SECONDS) for nanny in nannies]
    await asyncio.gather(*closing, return_exceptions=True)
