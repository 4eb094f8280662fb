"""A cluster of worker processes on this machine, for many small jobs that one GIL would hold up."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster

from gia_dist.engine import embedded
from gia_dist.engine.compiling import CompileReporter
from gia_dist.engine.loop import event_loop
from gia_dist.settings import Settings

CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.gil.enabled": False,
    # A worker past its limit is restarted by its nanny; a paused one would only stall the job.
    "distributed.worker.memory.pause": False,
    "distributed.worker.http.routes": [],
}
PROCESS_MEMORY = 1_000_000_000  # The libraries alone take a third of this.


@contextmanager
def process_client(settings: Settings, most_processes: int) -> Iterator[Client]:
    cores, memory = embedded.cores(settings), embedded.memory(settings)
    most = max(1, min(most_processes, memory // PROCESS_MEMORY))
    processes = max(count for count in range(1, most + 1) if cores % count == 0)
    try:
        tempfile.gettempdir()
    except OSError as error:
        raise embedded.cannot_start(error) from error
    loopback = f"{embedded.LOOPBACK}:0"
    with (
        dask.config.set(CONFIG),
        LocalCluster(
            n_workers=processes,
            threads_per_worker=cores // processes,
            memory_limit=memory // processes,
            host=embedded.LOOPBACK,
            dashboard_address=loopback,
            scheduler_kwargs={"dashboard": embedded.has_dashboard(settings)},
            silence_logs=logging.CRITICAL + 1,
            plugins=[CompileReporter()],
            loop=event_loop(),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
