"""The default cluster: a scheduler and one worker of threads, inside the calling process.

It takes some milliseconds to start, so each job has its own and leaves nothing behind.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from importlib.util import find_spec
from typing import Any

from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import Client, Scheduler, Worker
from distributed.system import MEMORY_LIMIT

from gia_dist import private_api
from gia_dist.engine.config import OWN_CLUSTER, override_config
from gia_dist.engine.native_threads import LimitedThreadPoolExecutor, limits
from gia_dist.errors import ClusterError, SettingError
from gia_dist.scratch import track_scratch
from gia_dist.settings import Settings

LOOPBACK = "127.0.0.1"
WEB_ADDRESS = f"{LOOPBACK}:0"  # Each of Dask's servers has a web server, dashboard or none.
LEAST_MEMORY = 100_000_000
THREAD_MEMORY = 250_000_000  # The allocators keep a heap for each thread.

private_api.renew_offload_thread_after_fork()


@asynccontextmanager
async def serve_threads(settings: Settings) -> AsyncIterator[Client]:
    memory = parse_memory(settings)
    threads = min(count_cores(settings), max(memory // THREAD_MEMORY, 2))
    private_api.name_in_process_host(LOOPBACK)
    async with AsyncExitStack() as stack:
        stack.enter_context(limits.hold(threads))
        # Messages pass through queues, so the only sockets are the two web servers.
        scheduler = await start_scheduler(stack, settings, protocol="inproc://")
        with _explain_failure(), override_config(OWN_CLUSTER):
            worker = Worker(
                scheduler.address,
                protocol="inproc://",
                dashboard_address=WEB_ADDRESS,
                nthreads=threads,
                memory_limit=memory,
                local_directory=scheduler.local_directory,
                executor=LimitedThreadPoolExecutor(threads, thread_name_prefix="gia-dist worker"),
            )
            stack.callback(worker.data.clear)
            # A kernel cannot be stopped, so its thread is left to finish alone.
            stack.push_async_callback(worker.close, executor_wait=False)
            await worker
        stack.enter_context(private_api.pause_gc_reports())
        client = await start_client(stack, scheduler.address)
        private_api.send_without_delay(client, scheduler, worker)
        yield client


async def start_scheduler(stack: AsyncExitStack, settings: Settings, **address: Any) -> Scheduler:
    """Its workers should spill inside its own folder, which goes when it closes.

    If the process is killed outright, the next Dask server to start on the machine removes it.
    """
    dashboard = settings.progress and find_spec("bokeh") is not None
    routes = {} if dashboard else {"distributed.scheduler.http.routes": ()}
    with _explain_failure(), override_config({**OWN_CLUSTER, **routes}):
        scheduler = Scheduler(dashboard=dashboard, dashboard_address=WEB_ADDRESS, **address)
        stack.enter_context(track_scratch(scheduler.local_directory))
        stack.callback(private_api.forget_closed_servers)
        stack.push_async_callback(scheduler.close)
        await scheduler
    stack.enter_context(private_api.pause_gc_reports())
    return scheduler


async def start_client(stack: AsyncExitStack, address: str) -> Client:
    client = Client(address, set_as_default=False, asynchronous=True)
    stack.push_async_callback(client.close)
    return await client


def count_cores(settings: Settings) -> int:
    return settings.workers or CPU_COUNT


def parse_memory(settings: Settings) -> int:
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


@contextmanager
def _explain_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClusterError(
            f"The embedded Dask cluster could not start: {error}. It needs a folder for scratch "
            "files: set TMPDIR to one that can be written."
        ) from error
