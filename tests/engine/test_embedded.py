"""The embedded cluster, seen from a fresh process."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from gia_dist.engine import connect
from gia_dist.errors import SettingError
from gia_dist.settings import Settings
from tests.processes import environment, listening_hosts, wait_until

# No `__main__` guard, on purpose.
UNGUARDED = """
import json, sys, time
import dask, distributed, numpy, psutil, pyarrow, threadpoolctl
from gia_dist.engine import connect
from gia_dist.settings import Settings
from tests.processes import listening_hosts

def pools():
    blas = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
    return sorted({pyarrow.cpu_count(), *(pool["num_threads"] for pool in blas)})

def state():
    config = [dask.config.get("distributed"), dask.config.get("scheduler", None)]
    return [pools(), sys.path[:], repr(config)]

pyarrow.set_cpu_count(2)
before = state()
with connect(Settings(workers=1, memory="1GB")) as engine:
    first = engine.client
    import scipy.linalg
    seen = {"pools": engine.fan_out(lambda _: pools(), [0])[0], "memory": engine.memory}
    seen["threads"] = engine.threads
    seen["hosts"] = sorted(listening_hosts(psutil.Process()))
    seen["children"] = len(psutil.Process().children())
    try:
        engine.gather([engine.submit(int, "x")])
    except ValueError:
        pass
after = state()
with connect(Settings(workers=1, memory="1GB")) as engine:
    seen["reused"] = engine.client is first
    engine.submit(time.sleep, 600)
seen["states"] = [before, after]
try:
    seen["default"] = str(distributed.default_client())
except ValueError:
    seen["default"] = None
print(json.dumps(seen))
"""

ENDLESS_KERNEL = """
import numba
from gia_dist.engine import connect
from gia_dist.settings import Settings

@numba.njit(nogil=True)
def spin(state):
    while state != -1.0:
        state = (state * 1.5) % 7
    return state

def task():
    spin(-1.0)
    print("running", flush=True)
    spin(1.0)

try:
    with connect(Settings(workers=1)) as engine:
        engine.together(lambda: engine.gather([engine.submit(task)]))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(scope="module")
def finished():
    env = environment(OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2")
    return subprocess.run(
        [sys.executable, "-c", UNGUARDED], env=env, capture_output=True, text=True, timeout=120
    )


@pytest.fixture(scope="module")
def seen(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_it_is_silent_and_exits_while_a_task_runs(finished):
    assert (finished.returncode, finished.stderr) == (0, "")


def test_it_listens_on_loopback_alone_and_starts_no_process(seen):
    assert (seen["hosts"], seen["children"]) == (["127.0.0.1"], 0)


def test_one_worker_means_one_core_even_for_libraries_loaded_late(seen):
    assert (seen["threads"], seen["pools"], seen["memory"]) == (1, [1], 10**9)


def test_the_caller_s_process_is_left_as_it_was(seen):
    before, after = seen["states"]
    assert before == after
    assert seen["default"] is None


def test_a_later_job_reuses_it(seen):
    assert seen["reused"]


def test_an_interrupt_ends_the_process_while_a_kernel_runs():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_KERNEL],
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("interrupted\n", "")
        finally:
            process.kill()
    assert process.returncode == 0


def test_with_one_worker_fan_out_still_runs_on_it():
    with connect(Settings(workers=1)) as engine:
        threads = engine.fan_out(lambda _: threading.current_thread().name, range(3))
    assert all(name.startswith("gia-dist worker") for name in threads)


def test_past_its_memory_it_spills_goes_on_and_leaves_nothing_on_disk():
    with connect(Settings(workers=1, memory="100MB")) as engine:
        blocks = [engine.submit(np.ones, 4_000_000) for _ in range(3)]
        assert engine.gather([engine.submit(np.sum, block) for block in blocks]) == [4e6] * 3
        [scratch] = engine.client.run(lambda dask_worker: dask_worker.local_directory).values()
        assert list(Path(scratch).glob("storage/*"))
    wait_until(lambda: not list(Path(scratch).glob("storage/*")))


@pytest.mark.parametrize("size", ["lots", "8", "-1GB", "nanGB", "infGB", ""])
def test_a_senseless_memory_size_is_refused(size):
    with pytest.raises(SettingError, match="--memory"), connect(Settings(memory=size)):
        pass


def test_worker_processes_listen_on_loopback_alone_and_end_with_the_job():
    before, variables = set(psutil.Process().children()), dict(os.environ)
    with connect(Settings(workers=2), processes=5) as engine:
        assert engine.threads == len(engine.client.nthreads()) == 2
        workers = [
            psutil.Process(pid) for pid in engine.client.run(lambda: psutil.Process().pid).values()
        ]
        assert not before.intersection(workers)
        assert all(listening_hosts(worker) == {"127.0.0.1"} for worker in workers)
        own = psutil.Process().net_connections()
        assert {s.laddr.ip for s in own if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert not any(worker.is_running() for worker in workers)
    assert dict(os.environ) == variables
