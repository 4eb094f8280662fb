"""Each private part of a library is still where we use it, and still does what we use it for."""

import gc
import platform
import re
import subprocess
import sys
import threading
import time
import weakref

import joblib
import numba
import numpy as np
import pytest
from distributed import Nanny, Scheduler, Worker, core, utils

from gia_dist import private_api
from gia_dist.engine.joblib_backend import MonitoredBackend
from gia_dist.engine.monitor import ClusterMonitor
from tests.processes import environment, wait_until


def test_kernels_do_not_wait_for_dask():
    script = "import sys, gia_dist.jit; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], env=environment()).returncode == 0


def test_numba_asks_our_cache_and_runs_what_it_gives():
    class Shelf(dict):
        cache_path = ""

        def load_overload(self, signature, context):
            data = self.get((signature, private_api.describe_processor(context)))
            return data and private_api.load_kernel(data, context)

        def save_overload(self, signature, compiled):
            processor = private_api.describe_processor(compiled.target_context)
            self[signature, processor] = private_api.dump_kernel(compiled)

    shelf, first, second = Shelf(), numba.njit(lambda x: x + 1), numba.njit(lambda x: x + 100)
    for kernel in (first, second):
        private_api.set_kernel_cache(kernel, shelf)
    assert (first(1), second(1), second(1.0)) == (2, 2, 101)


def test_numba_still_leaves_out_reference_counts_and_wrappers():
    inner = numba.njit(**private_api.INNER_KERNEL)(lambda values: values[1:].sum())
    outer = numba.njit(**private_api.UNCOUNTED_KERNEL)(lambda values: inner(values))
    assert outer(np.arange(4.0)) == 6
    code = inner.inspect_llvm(inner.signatures[0])
    assert not re.search("call .*NRT_incref|define .*(cpython|cfunc)", code)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 level")
def test_a_named_instruction_set_leaves_this_processor_out_of_a_kernel_s_key():
    script = (
        "import numba; from gia_dist.private_api import describe_processor; "
        "print(describe_processor(numba.njit(lambda: 0).targetctx)[1:])"
    )
    env = environment(NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES="")
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed == "('x86-64-v3', '')\n"


def test_the_thread_pool_never_holds_up_an_exit():
    with private_api.import_thread_pool()(1) as pool:
        assert pool.submit(threading.current_thread).result().daemon


def test_in_process_addresses_name_the_loopback(client):
    assert client.scheduler.address.startswith("inproc://127.0.0.1/")


def test_every_stream_still_goes_by_the_interval_that_we_clear(client):
    [scheduler] = [s for s in Scheduler._instances if s.address == client.scheduler.address]
    [worker] = [w for w in Worker._instances if w.address in scheduler.workers]
    streams = [client.scheduler_comm, worker.batched_stream, scheduler.client_comms[client.id]]
    for stream in (*streams, scheduler.stream_comms[worker.address]):
        assert stream.interval == 0
        assert "interval" in stream._background_send.__wrapped__.__code__.co_names


def test_no_server_of_ours_reports_on_garbage_collection(client):
    assert not [call for call in gc.callbacks if call.__module__.startswith("distributed")]


def test_the_caches_that_hold_servers_let_go():
    def handler():
        pass

    core.has_keyword(handler, "serializers")
    core._expects_comm(handler)
    reference = weakref.ref(handler)
    del handler
    assert reference()
    private_api.forget_closed_servers()
    assert not reference()


def test_dask_offloads_to_the_pool_that_we_renew(client):
    async def find_thread():
        return await utils.offload(threading.current_thread)

    assert ClusterMonitor(client, 60).run(find_thread()) in utils._offload_executor._threads


def test_a_nanny_names_the_variables_that_it_sets(client):
    async def list_variables():
        nanny = Nanny("tcp://127.0.0.1:1", host="127.0.0.1")  # It is never started.
        await nanny.close()
        return private_api.list_spawn_variables(nanny)

    names = ClusterMonitor(client, 60).run(list_variables())
    assert {"OMP_NUM_THREADS", "PYTHONHASHSEED"} <= set(names)


@pytest.mark.skipif(sys.platform == "win32", reason="only POSIX has the tracker")
def test_the_resource_tracker_starts():
    from multiprocessing import resource_tracker

    private_api.start_resource_tracker()
    assert resource_tracker._resource_tracker._pid


def test_a_task_sees_that_it_was_dropped(client, tmp_path):
    def wait_for_cancellation():
        is_cancelled = private_api.watch_cancellation()
        (tmp_path / f"began-{is_cancelled()}").touch()
        wait_until(is_cancelled)
        (tmp_path / "ended").touch()

    future = client.submit(wait_for_cancellation)
    wait_until((tmp_path / "began-False").exists)
    future.release()
    wait_until((tmp_path / "ended").exists)
    assert not private_api.watch_cancellation()()


def test_fan_out_goes_through_the_backend_that_joblib_calls_dask(engine, monkeypatch):
    with joblib.parallel_config(backend="dask", client=engine.client) as config:
        assert issubclass(MonitoredBackend, type(config["backend"]))
    batches, list_calls = [], private_api.list_joblib_calls
    monkeypatch.setattr(
        private_api, "list_joblib_calls", lambda batch: batches.append(batch) or list_calls(batch)
    )
    assert engine.fan_out(pow, [2, 3], engine.submit(int, 2)) == [4, 9]
    assert len(batches) == 2


def test_the_scheduler_answers_our_questions(client):
    run = ClusterMonitor(client, 60).run
    assert run(private_api.ask_running_threads(client)) == client.nthreads()
    limits = client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit)
    assert run(private_api.ask_total_memory(client)) == sum(limits.values())
    future = client.submit(time.time, pure=False)
    wait_until(future.done)
    assert run(private_api.ask_task_states(client, [future.key, "absent"])) == ["memory", None]
    assert client.run_on_scheduler(private_api.serves_dashboard) is False
