"""Faults of real scheduler and worker processes."""

import os
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import pytest
from distributed import Client, Security
from threadpoolctl import threadpool_info

from gia_dist.engine import connect
from gia_dist.engine.cluster import start_in_background
from gia_dist.engine.monitor import KilledWorkerError
from gia_dist.engine.native_threads import VARIABLES
from gia_dist.errors import ClusterError, InputError
from gia_dist.settings import Settings
from tests.processes import Cluster, wait_until

WITHOUT_THE_PACKAGE = "import sys; sys.modules['gia_dist'] = None"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler whose tests bring their own workers."""
    env = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    with Cluster(tmp_path_factory.mktemp("cluster"), env=env) as running:
        yield running


@pytest.fixture(autouse=True)
def no_workers_left(cluster):
    yield
    while cluster.workers:
        cluster.kill(cluster.workers.pop())


@contextmanager
def impatient(cluster):
    """Starting processes may take long on a busy machine; noticing a fault must not."""
    with (
        connect(Settings(scheduler=cluster.address)) as patient,
        connect(Settings(timeout=1), patient.client) as engine,
    ):
        yield engine


def sleep_after_touching(marker):
    Path(marker).touch()
    time.sleep(600)


def die_on(item, fatal):
    if item == fatal:
        os.kill(os.getpid(), signal.SIGKILL)


def refuse():
    raise InputError("Line 7 is short.")


def test_the_address_may_come_from_the_environment(cluster, monkeypatch):
    worker = cluster.add_worker()
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", cluster.address)
    with connect(Settings()) as engine:
        assert engine.gather([engine.submit(os.getpid)]) == [worker.pid]
        with pytest.raises(InputError, match=r"^Line 7 is short\.$"):
            engine.gather([engine.submit(refuse)])
    assert engine.client.status == "closed"


def blas_threads():
    import scipy.linalg  # noqa: F401 - it brings a second BLAS.

    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_worker_with_no_nanny_keeps_to_its_cores(cluster, monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    cluster.add_worker()
    with connect(Settings(scheduler=cluster.address)) as engine:
        assert engine.gather([engine.submit(blas_threads)]) == [{1}]


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "never answered"])
def test_no_scheduler(listening):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listening:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with (
            pytest.raises(ClusterError, match=f"Could not connect .* at {address}"),
            connect(Settings(scheduler=address, timeout=0.3)),
        ):
            pass


@pytest.mark.parametrize("address", ["pigeon://127.0.0.1:1", "127.0.0.1:port"])
def test_a_malformed_address(address):
    with pytest.raises(ClusterError), connect(Settings(scheduler=address, timeout=0.3)):
        pass


def test_no_workers(cluster):
    with (
        pytest.raises(ClusterError, match="no running worker"),
        Client(cluster.address, set_as_default=False) as client,
        connect(Settings(timeout=1), client),
    ):
        pass


def test_the_last_worker_dies_during_fan_out(cluster):
    cluster.add_worker()
    with impatient(cluster) as engine, pytest.raises(ClusterError, match="no running worker"):
        engine.fan_out(die_on, range(3), 1)


def test_a_task_that_always_kills_its_worker_is_an_error(cluster):
    cluster.add_worker(nanny=True)
    with connect(Settings(scheduler=cluster.address)) as engine:
        with pytest.raises(KilledWorkerError, match=r"2 workers .*die_on"):
            engine.fan_out(die_on, [1], 1)
        assert engine.fan_out(abs, [-1]) == [1]


def test_a_job_that_fails_takes_its_tasks_off_the_cluster(cluster, tmp_path):
    cluster.add_worker()
    with Client(cluster.address, set_as_default=False) as client:
        with pytest.raises(KeyboardInterrupt), connect(Settings(), client) as engine:
            futures = [engine.submit(sleep_after_touching, tmp_path / "busy") for _ in range(3)]
            waiting = start_in_background(lambda: engine.gather(futures))
            wait_until((tmp_path / "busy").exists)
            raise KeyboardInterrupt
        assert isinstance(waiting.exception(timeout=60), ClusterError)
        wait_until(
            lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )


@pytest.mark.parametrize(
    ("blow", "message"), [(signal.SIGKILL, "went away"), (signal.SIGSTOP, "has not answered")]
)
def test_the_scheduler_dies_or_freezes(tmp_path, blow, message):
    with Cluster(tmp_path, workers=1) as own, impatient(own) as engine:
        future = engine.submit(sleep_after_touching, tmp_path / "busy")
        wait_until((tmp_path / "busy").exists)
        own.scheduler.send_signal(blow)
        with pytest.raises(ClusterError, match=message):
            engine.gather([future])


def test_a_late_worker_with_another_version_is_refused(cluster):
    first = cluster.add_worker()
    with connect(Settings(scheduler=cluster.address)) as engine:
        cluster.kill(first)
        cluster.add_worker("--preload", "import gia_dist.version as v; v.__version__ = '0.0.0'")
        with pytest.raises(ClusterError, match=r"worker at .* another version: gia-dist 0\.0\.0"):
            engine.gather([engine.submit(int)])


def test_a_worker_without_the_package_is_refused(cluster):
    cluster.add_worker("--preload", WITHOUT_THE_PACKAGE)
    with (
        pytest.raises(ClusterError, match="cannot load gia-dist"),
        connect(Settings(scheduler=cluster.address)),
    ):
        pass


def test_a_scheduler_without_the_package_is_refused(tmp_path):
    env = {"DASK_DISTRIBUTED__SCHEDULER__PRELOAD": repr([WITHOUT_THE_PACKAGE])}
    with (
        Cluster(tmp_path, env=env) as own,
        pytest.raises(ClusterError, match="scheduler cannot load gia-dist"),
        connect(Settings(scheduler=own.address)),
    ):
        pass


def test_tls_through_dask_s_configuration(tmp_path):
    keys = Security.temporary()
    (tmp_path / "key.pem").write_text(keys.tls_client_key)
    (tmp_path / "cert.pem").write_text(keys.tls_client_cert)
    pair = {"key": str(tmp_path / "key.pem"), "cert": str(tmp_path / "cert.pem")}
    tls = {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair}
    config = {"distributed": {"comm": {"require-encryption": True, "tls": tls}}}
    env = {"DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(config)}

    with Cluster(tmp_path, workers=1, protocol="tls", env=env) as secure:
        assert secure.address.startswith("tls://")
        with (
            pytest.raises(ClusterError, match="Could not connect"),
            connect(Settings(scheduler=secure.address, timeout=1)),
        ):
            pass
        client_config = {
            "distributed.comm.tls.ca-file": pair["cert"],
            "distributed.comm.tls.client": pair,
        }
        with dask.config.set(client_config), connect(Settings(scheduler=secure.address)) as engine:
            assert engine.fan_out(abs, [-1, -2]) == [1, 2]
