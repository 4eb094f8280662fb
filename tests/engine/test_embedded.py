"""The embedded cluster, seen from a fresh process."""

import copy
import gc
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
import weakref
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import get_worker

import gia_dist
from gia_dist.engine import connect
from gia_dist.engine.cluster import start_in_background
from gia_dist.errors import ClusterError, SettingError
from gia_dist.settings import Settings
from tests.processes import environment, listening_hosts, wait_until

# No `__main__` guard, on purpose.
UNGUARDED = """
import json, multiprocessing, sys, time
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
    engine.submit(time.sleep, 600)
seen["states"] = [before, after]

def add_up():
    # Large enough for Dask to hand the graph to a thread of its own.
    with connect(Settings(workers=1)) as engine:
        return engine.gather([engine.submit(numpy.sum, numpy.ones(3_000_000))])[0]

def use_parents_client():
    try:
        with connect(Settings(timeout=0.1), parents.client):
            pass
    except Exception as error:
        return str(error)

add_up()
with connect(Settings(workers=1)) as parents, multiprocessing.get_context("fork").Pool(1) as pool:
    seen["forked"] = [pool.apply_async(call).get(60) for call in (add_up, use_parents_client)]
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


WORKERS = []


def note_worker():
    WORKERS.append(weakref.ref(get_worker()))


def hold_on(blocks, marker):
    Path(marker).touch()
    time.sleep(3)


@pytest.fixture(scope="module")
def finished():
    env = environment(OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2")
    return subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", "-c", UNGUARDED],
        env=env,
        capture_output=True,
        text=True,
        timeout=120,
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


def test_a_forked_child_runs_its_own_jobs_and_refuses_its_parent_s_client(seen):
    total, complaint = seen["forked"]
    assert total == 3_000_000
    assert "forked process" in complaint


def test_no_cluster_outlives_its_job():
    def resources():
        sockets = psutil.Process().net_connections()
        listening = {s.laddr for s in sockets if s.status == psutil.CONN_LISTEN}
        return listening | {t for t in threading.enumerate() if t.name.startswith("gia-dist")}

    before = resources()
    for memory in ("1GB", "2GB", "3GB"):
        with connect(Settings(workers=1, memory=memory)) as engine:
            assert resources() - before
            engine.gather([engine.submit(note_worker)])
    del engine
    wait_until(lambda: resources() <= before, 10)
    gc.collect()
    assert [worker() for worker in WORKERS] == [None] * 3


def test_jobs_side_by_side_leave_dask_s_settings_as_they_were():
    def job():
        with connect(Settings(workers=1)) as engine:
            for _ in range(10):
                engine.gather(engine.start([dask.delayed(len)(np.ones(2_000_000))]))

    before = copy.deepcopy(dask.config.config)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Sending large graph")
        for running in [start_in_background(job) for _ in range(4)]:
            running.result()
    assert dask.config.config == before


def test_a_frame_on_the_caller_s_cluster_asks_for_its_client(client):
    rows = dd.from_pandas(pd.DataFrame({"stake": 1, "win": [0, 2] * 50}), npartitions=2)
    frame = client.persist(rows)
    assert gia_dist.summary(frame, client=client).run.rtp == 1
    with pytest.raises(ClusterError, match="client="):
        gia_dist.summary(frame)
    with pytest.raises(ClusterError, match="client="):
        gia_dist.summary(frame.assign(win=frame["win"] * 2))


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


def test_past_its_memory_it_spills_goes_on_and_leaves_nothing_on_disk(tmp_path):
    with connect(Settings(workers=1, memory="100MB")) as engine:
        blocks = [engine.submit(np.ones, 4_000_000) for _ in range(3)]
        assert engine.gather([engine.submit(np.sum, block) for block in blocks]) == [4e6] * 3
        [scratch] = engine.client.run(lambda dask_worker: dask_worker.local_directory).values()
        assert list(Path(scratch).glob("storage/*"))
        # A running task keeps what it needs, spilled or not, after the job has let go of it.
        engine.submit(hold_on, blocks, str(tmp_path / "busy"))
        wait_until((tmp_path / "busy").exists)
    assert not Path(scratch).exists()


@pytest.mark.parametrize("size", ["lots", "8", "-1GB", "nanGB", "infGB", ""])
def test_a_senseless_memory_size_is_refused(size):
    with pytest.raises(SettingError, match="--memory"), connect(Settings(memory=size)):
        pass


def test_worker_processes_listen_on_loopback_alone_and_end_with_the_job():
    before, variables = set(psutil.Process().children()), dict(os.environ)
    settings, handlers = (
        copy.deepcopy(dask.config.config),
        logging.getLogger("distributed").handlers,
    )
    levels = [handler.level for handler in handlers]
    with connect(Settings(workers=2), processes=5) as engine:
        assert (dask.config.config, [handler.level for handler in handlers]) == (settings, levels)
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
