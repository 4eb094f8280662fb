"""Dask's settings, which the whole process shares: we change them for a moment at a time."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import dask

# Read as one of our own clusters starts.
OWN_CLUSTER: dict[str, object] = {
    # It must last through a laptop's sleep.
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

# A pandas frame travels inside the graph, since scattered data would die with its worker.
LARGE_GRAPHS = {"distributed.admin.large-graph-warning-threshold": "1PB"}

_locks: dict[int, threading.Lock] = {}  # By process: a child may be forked while one is held.


@contextmanager
def override_config(values: Mapping[str, object]) -> Iterator[None]:
    """One thread at a time, or the last to leave would put back what another had set."""
    with _locks.setdefault(os.getpid(), threading.Lock()), dask.config.set(values):
        yield
