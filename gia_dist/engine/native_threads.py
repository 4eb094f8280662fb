"""Keeping BLAS, OpenMP and Arrow within a worker's cores."""

import os
import platform
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pyarrow as pa
from distributed import Worker
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from gia_dist import private_api

VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def identify_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


def limit_like_a_nanny(client_process: tuple[str, int], dask_worker: Worker) -> None:
    """For a worker process that has no nanny, unless its owner has set limits."""
    if identify_process() == client_process or any(name in os.environ for name in VARIABLES):
        return
    os.environ.update(dict.fromkeys(VARIABLES, "1"))
    pa.set_cpu_count(dask_worker.state.nthreads)
    for library in _find_libraries("blas"):
        _set_threads(library, 1)


class NativeLimits:
    """The embedded cluster's. They hold for the whole process, so the last job puts them back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = 0
        self._arrow_threads = 0
        self._blas_threads: dict[str, tuple[LibController, int]] = {}

    @contextmanager
    def hold(self, cores: int) -> Iterator[None]:
        with self._lock:
            self._jobs += 1
            if self._jobs == 1:
                self._arrow_threads = pa.cpu_count()
                # A task sleeps while Arrow's pool works for it, so the pool may have every core.
                pa.set_cpu_count(cores)
        try:
            self.limit_blas()
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if not self._jobs:
                    self._restore()

    def limit_blas(self) -> None:
        with self._lock:
            for library in _find_libraries("blas") if self._jobs else []:
                if library.filepath not in self._blas_threads:
                    self._blas_threads[library.filepath] = library, library.num_threads
                    _set_threads(library, 1)

    def _restore(self) -> None:
        pa.set_cpu_count(self._arrow_threads)
        for library, threads in self._blas_threads.values():
            _set_threads(library, threads)
        self._blas_threads.clear()


limits = NativeLimits()


class LimitedThreadPoolExecutor(private_api.import_thread_pool()):  # type: ignore[misc]
    """Sets the limits before each task, since SciPy and scikit-learn are imported late.

    Dask tells a pool of threads by the end of its class's name.
    """

    def submit(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Future:
        return super().submit(_run_limited, function, *args, **kwargs)


def _run_limited(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    limits.limit_blas()
    # OpenMP's limit belongs to the thread that sets it, and these threads are our own.
    for library in _find_libraries("openmp"):
        library.set_num_threads(1)
    return function(*args, **kwargs)


def _set_threads(library: LibController, threads: int) -> None:
    library.set_num_threads(threads)
    # threadpoolctl would otherwise ignore, in silence, every later call from another thread.
    OpenBLASController.clear_controlling_thread()


def _find_libraries(api: str) -> list[LibController]:
    return [library for library in _scan(len(sys.modules)) if library.user_api == api]


@lru_cache(maxsize=1)
def _scan(modules: int) -> list[LibController]:
    """Takes milliseconds, and only an import can change the answer."""
    return ThreadpoolController().lib_controllers
