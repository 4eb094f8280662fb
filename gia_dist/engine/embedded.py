"""The default cluster: a scheduler and one worker of threads, inside the calling process."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import Client, Scheduler, Worker
from distributed.comm.inproc import global_manager
from distributed.gc import disable_gc_diagnosis
from distributed.scheduler import DEFAULT_EXTENSIONS as SCHEDULER_EXTENSIONS
from distributed.system import MEMORY_LIMIT
from distributed.worker import DEFAULT_EXTENSIONS as WORKER_EXTENSIONS

from gia_dist.engine.loop import event_loop, on_loop
from gia_dist.engine.native_threads import LimitedThreadPoolExecutor, limits
from gia_dist.errors import ClusterError, SettingError
from gia_dist.settings import Settings

LOOPBACK = "127.0.0.1"
LEAST_MEMORY = 100_000_000
UNSPILL_SECONDS = 1

# For the clusters that we start. That of threads needs it only while it starts.
CONFIG: dict[str, object] = {
    # It lasts as long as the process, through idle hours and a laptop's sleep.
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.contact-address": None,
    "distributed.worker.lifetime.duration": None,
    # The caller's own data counts as the worker's memory: once paused, it might never resume.
    "distributed.worker.memory.pause": False,
    # These wake up many times a second, and take the GIL from the tasks.
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.http.routes": [],
}

_lock = threading.Lock()


@contextmanager
def embedded_client(settings: Settings) -> Iterator[Client]:
    """A client of the embedded cluster, which stays up for the process's later jobs."""
    with _lock:
        client, worker = _cluster(
            os.getpid(), cores(settings), memory(settings), has_dashboard(settings)
        )
    try:
        with limits.held(cores(settings)):
            yield client
    finally:
        # The process may exit at once, and must not leave spins that it spilled on the disk.
        deadline = time.monotonic() + UNSPILL_SECONDS
        while getattr(worker.data, "slow", None) and time.monotonic() < deadline:
            time.sleep(0.01)


def cores(settings: Settings) -> int:
    return settings.workers or CPU_COUNT


def memory(settings: Settings) -> int:
    if settings.memory is None:
        return MEMORY_LIMIT
    try:
        size = parse_bytes(settings.memory)
    except (ValueError, OverflowError):
        size = 0
    if size < LEAST_MEMORY:
        raise SettingError(
            f"--memory must be a size such as 8GB, and 100MB or more; got {settings.memory!r}."
        )
    return min(size, MEMORY_LIMIT)


def has_dashboard(settings: Settings) -> bool:
    return settings.progress and find_spec("bokeh") is not None


def cannot_start(error: Exception) -> ClusterError:
    return ClusterError(
        f"The embedded Dask cluster could not start: {error}. It needs a folder for scratch "
        "files: set TMPDIR to one that can be written."
    )


@cache
def _cluster(pid: int, threads: int, memory_limit: int, dashboard: bool) -> tuple[Client, Worker]:
    # Dask would name its in-process addresses after the route to a public host.
    global_manager._ip = global_manager._ip or LOOPBACK
    routes: dict[str, object] = {} if dashboard else {"distributed.scheduler.http.routes": []}
    try:
        with dask.config.set(CONFIG | routes):
            scheduler, worker = on_loop(_start(threads, memory_limit, dashboard))
    except OSError as error:
        raise cannot_start(error) from error
    client = Client(scheduler.address, loop=event_loop(), set_as_default=False)
    # Dask holds messages back for up to 10 ms to batch them, which gains nothing in one process.
    streams = [*scheduler.client_comms.values(), *scheduler.stream_comms.values()]
    for stream in (client.scheduler_comm, worker.batched_stream, *streams):
        stream.interval = 0
    return client, worker


async def _start(threads: int, memory_limit: int, dashboard: bool) -> tuple[Scheduler, Worker]:
    # Messages pass through queues, so the only sockets are Dask's two web servers.
    shared = {"protocol": "inproc://", "dashboard_address": f"{LOOPBACK}:0"}
    scheduler = await Scheduler(
        dashboard=dashboard, extensions=_needed(SCHEDULER_EXTENSIONS), **shared
    )
    worker = await Worker(
        scheduler.address,
        nthreads=threads,
        memory_limit=memory_limit,
        executor=LimitedThreadPoolExecutor(threads, thread_name_prefix="gia-dist worker"),
        extensions=_needed(WORKER_EXTENSIONS),
        **shared,
    )
    for server in (scheduler, worker):
        # Each puts its scratch folder on the import path, and times every garbage collection.
        sys.path.remove(server.local_directory)
        disable_gc_diagnosis()
    return scheduler, worker


def _needed(extensions: dict[str, type]) -> dict[str, type]:
    """Spans keep a record of every job for ever. With one worker, nothing can be stolen either."""
    return {name: kind for name, kind in extensions.items() if name not in ("spans", "stealing")}
