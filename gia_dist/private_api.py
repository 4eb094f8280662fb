"""Every use of another library's private API, each with its reason.

tests/test_private_api.py fails when one of them moves. Each function imports its own library, so
that a kernel does not wait for Dask.
"""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# numba. Its own cache misses edits to other files, fails a job when the disk is full, and will not
# read a folder that it cannot write. It has no public way to store a kernel by other means.


def set_kernel_cache(dispatcher: Any, cache: Any) -> None:
    """numba will call the cache's `load_overload` and `save_overload` around each compilation."""
    dispatcher._cache = cache


def describe_processor(context: Any) -> tuple[str, ...]:
    """The platform, processor and instruction sets that numba compiles for."""
    return context.codegen().magic_tuple()


def dump_kernel(compiled: Any) -> bytes | None:
    """The machine code, unless it holds addresses that only this process can use."""
    from numba.core.serialize import dumps

    return None if compiled.library.has_dynamic_globals else dumps(compiled._reduce())


def load_kernel(data: bytes, context: Any) -> Any:
    from numba.core.compiler import CompileResult

    context.refresh()
    return CompileResult._rebuild(context, *pickle.loads(data))


# Options that numba does not document. Without reference counts a kernel cannot allocate, but its
# views cost nothing. Leaving out unused wrappers shortens compilation.
UNCOUNTED_KERNEL = {"_nrt": False, "no_cfunc_wrapper": True}
INNER_KERNEL = {**UNCOUNTED_KERNEL, "no_cpython_wrapper": True}


# Dask, as it runs inside the caller's process.


def import_thread_pool() -> type:
    """The pool that a worker makes for itself. Unlike Python's, it never holds up an exit."""
    from distributed.threadpoolexecutor import ThreadPoolExecutor

    return ThreadPoolExecutor


def name_in_process_host(host: str) -> None:
    """Dask would name its in-process addresses by looking up the route to a public host."""
    from distributed.comm.inproc import global_manager

    global_manager._ip = global_manager._ip or host


def send_without_delay(client: Any, scheduler: Any, worker: Any) -> None:
    """Dask holds messages back for up to 10 ms to batch them: no gain within a process."""
    streams = [*scheduler.client_comms.values(), *scheduler.stream_comms.values()]
    for stream in (client.scheduler_comm, worker.batched_stream, *streams):
        stream.interval = 0


@contextmanager
def pause_gc_reports() -> Iterator[None]:
    """Each running server logs the whole process's garbage collections to standard error."""
    from distributed.gc import disable_gc_diagnosis, enable_gc_diagnosis

    disable_gc_diagnosis()
    try:
        yield
    finally:
        enable_gc_diagnosis()  # Dask counts these calls, and the server disables it as it closes.


def forget_closed_servers() -> None:
    """Two caches of bound methods would keep every closed cluster in memory."""
    from distributed.core import _expects_comm, has_keyword

    _expects_comm.cache_clear()
    has_keyword.cache_clear()


def renew_offload_thread_after_fork() -> None:
    """A child inherits this pool without its thread, and would wait on it for ever."""
    from concurrent.futures import ThreadPoolExecutor

    from distributed import utils

    def renew() -> None:
        utils._offload_executor = ThreadPoolExecutor(1, thread_name_prefix="Dask-Offload")

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew)


def list_spawn_variables(nanny: Any) -> list[str]:
    """A nanny leaves these set in its own process, and not all of them are in Dask's settings."""
    return [*nanny.pre_spawn_env, "__DASK_PARENT_PID"]


def start_resource_tracker() -> None:
    """The first spawn would start it, and clear the signal mask that workers are to inherit."""
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()


# A Dask worker, from inside a task.


def watch_cancellation() -> Callable[[], bool]:
    """Whether the calling task is no longer wanted. Dask cannot stop one, and does not tell it."""
    from distributed import get_worker

    try:
        worker = get_worker()
    except ValueError:
        return lambda: False
    task = worker.state.tasks[worker.get_current_task()]
    return lambda: task.state == "cancelled" or worker.status.name in ("closing", "closed")


# joblib. Its Dask backend has a public name, but only a subclass can mend how it waits.


def import_joblib_backend() -> type:
    from joblib._dask import DaskDistributedBackend

    return DaskDistributedBackend


def list_joblib_calls(batch: Any) -> list[tuple[Callable[..., Any], tuple]]:
    """Dask replaces a future by its value only among a task's own arguments."""
    return [(function, args) for function, args, _ in batch.items]


# A Dask scheduler, wherever it runs. The client has no public call for these questions, and
# `run_on_scheduler` would need our package there before we have checked that it is.


async def ask_running_threads(client: Any) -> dict[str, int]:
    """By worker. `Client.nthreads` also counts workers that are paused or closing."""
    return await client.scheduler.ncores_running()


async def ask_total_memory(client: Any) -> int:
    """`Client.scheduler_info` answers from a cache when it is called on the event loop."""
    return (await client.scheduler.identity(n_workers=0))["total_memory"]


async def ask_task_states(client: Any, keys: list[Any]) -> list[str | None]:
    """For progress: a future tells only of a graph's last task."""
    return list((await client.scheduler.get_task_status(keys=keys)).values())


def serves_dashboard(dask_scheduler: Any) -> bool:
    """Every scheduler states a dashboard port, even one that has no Bokeh to draw it with."""
    return bool(dask_scheduler.http_application.applications)
