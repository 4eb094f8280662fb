"""Finding or starting the cluster that a job runs on."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, LocalCluster

from gia_dist.engine.tasks import Engine
from gia_dist.settings import Settings


@contextmanager
def connect(settings: Settings, client: Client | None = None) -> Iterator[Engine]:
    if client is not None:
        yield Engine(client)
    elif settings.scheduler:
        with Client(settings.scheduler, set_as_default=False) as remote:
            yield Engine(remote)
    else:
        with (
            LocalCluster(
                processes=False,
                n_workers=1,
                threads_per_worker=settings.workers,
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
            ) as cluster,
            Client(cluster, set_as_default=False) as local,
        ):
            yield Engine(local)
