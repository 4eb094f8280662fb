"""Real `dask scheduler` and `dask worker` processes, all on 127.0.0.1.

with Cluster(tmp_path, workers=2) as cluster:
    verify(a, b, scheduler=cluster.address)
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
GIA = [sys.executable, "-m", "gia_dist"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition}"
        time.sleep(0.02)
    return value


def environment(**extra):
    """Lets another process import the tests' functions, and keeps it off anyone's cluster."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DASK_")}
    return kept | {"PYTHONPATH": str(ROOT)} | extra


def listening_hosts(process):
    sockets = [
        socket
        for member in (process, *process.children(recursive=True))
        for socket in member.net_connections()
    ]
    return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}


class Cluster:
    def __init__(self, folder, workers=0, protocol="tcp", env=None):
        self.folder = Path(folder)
        self.workers = []
        self._env = {"DASK_TEMPORARY_DIRECTORY": str(folder), **(env or {})}
        self._processes = []
        self._first_workers = workers
        self._protocol = protocol

    def __enter__(self):
        contact = self.folder / "scheduler.json"
        options = ["--port", "0", "--protocol", self._protocol, "--scheduler-file", str(contact)]
        self.scheduler = self._start(["scheduler", *options], {})
        try:
            wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(contact.read_text())["address"]
        for _ in range(self._first_workers):
            self.add_worker()
        return self

    def __exit__(self, *_):
        for process in self._processes:
            self.kill(process)

    def add_worker(self, *options, nanny=False, env=None):
        """Start a worker of one thread. A nanny restarts it whenever it dies."""
        options = ["--nthreads", "1", "--nanny" if nanny else "--no-nanny", *options]
        self.workers.append(self._start(["worker", self.address, *options], env or {}))
        return self.workers[-1]

    def kill(self, process):
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _start(self, arguments, env):
        with open(self.folder / f"{arguments[0]}-{len(self._processes)}.log", "w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                env=environment(**self._env | env),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process
