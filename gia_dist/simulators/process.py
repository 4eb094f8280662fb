"""A simulator's process, under a supervisor, with a limit on how long it may stall."""

import io
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gia_dist.errors import GiaError

SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
POLL_SECONDS, STOP_SECONDS = 0.1, 5
PIPE_BYTES = 1 << 20
# We let the pipe fill between reads, since waking for every line costs more than parsing it.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.0005, 0.03
PROGRESS_BYTES = 1 << 16  # Less output than this does not put off the time limit.
TAIL_LINES = 15

_lock = threading.Lock()
_running: defaultdict[str, set["Process"]] = defaultdict(set)  # By job.
_stopped_jobs: deque[str] = deque(maxlen=1000)


class ShardError(GiaError):
    """What the simulator did wrong, in words that follow its name."""


class CancelledShardError(GiaError):
    """Nobody wants the shard any more."""


class Process:
    def __init__(
        self, job: str, words: Sequence[str], cwd: str, folder: str = "", has_input: bool = False
    ) -> None:
        """A `folder` is the program's to write in, and goes when the process is stopped."""
        self._job, self._ending = job, b""
        self.limit = self._waited = 0.0  # Seconds for which it may keep us waiting.
        self._is_cancelled: Callable[[], bool] = bool
        self._received, self.last_byte = 0, b""
        self._socket, other_end = socket.socketpair()
        with other_end, _lock:
            if job in _stopped_jobs:
                self._socket.close()
                raise CancelledShardError
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", SUPERVISOR, str(other_end.fileno()), folder, *words],
                stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[other_end.fileno()],
                cwd=cwd if os.path.isdir(cwd) else None,
                start_new_session=True,
            )
            _running[job].add(self)
        self.input: Any = self._supervisor.stdin
        self._output: Any = self._supervisor.stdout
        self._capacity, self._pause = _enlarge_pipe(self._output), 0.0

    def allow(self, seconds: float, is_cancelled: Callable[[], bool]) -> None:
        self.limit, self._waited, self._is_cancelled = seconds, 0.0, is_cancelled

    def open_output(self) -> Any:
        """Its end is the end of a run only if the program exits with code 0. If not, it raises."""
        self._pause = 0.0
        return io.BufferedReader(_Output(self), PIPE_BYTES)

    def read_into(self, buffer: Any) -> int:
        start = time.monotonic()
        time.sleep(self._pause)
        self._wait_for(self._output)
        if not (size := os.readv(self._output.fileno(), [buffer])):
            self.require_success()
            return 0
        if size < min(self._capacity, len(buffer)) / 4:
            self._pause = min(max(1.5 * self._pause, SHORTEST_PAUSE), LONGEST_PAUSE)
        elif size > self._capacity / 2:
            self._pause /= 2
        self._received, self.last_byte = self._received + size, bytes(buffer[size - 1 : size])
        self._waited += time.monotonic() - start
        if self._received >= PROGRESS_BYTES:
            self._received, self._waited = 0, 0.0
        return size

    def require_success(self) -> None:
        if not self._ending:
            self._wait_for(self._socket)
            self._ending = self._socket.recv(1 << 16) or b"%d " % -signal.SIGKILL
        if not self._ending.startswith(b"0 "):
            raise ShardError("failed.")

    def _wait_for(self, source: Any) -> None:
        poller, waited = select.poll(), self._waited
        poller.register(source, select.POLLIN)
        while not self._is_cancelled():
            if waited >= self.limit:
                raise ShardError(
                    f"stalled: it kept gia waiting for {self.limit:.3g} seconds. If it only needs "
                    "longer, raise --timeout."
                )
            if poller.poll(1000 * POLL_SECONDS):
                return
            waited += POLL_SECONDS
        raise CancelledShardError

    def stop(self) -> None:
        """End the program and all its children. Any thread may call this, at any time."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(STOP_SECONDS)

    def close(self) -> str:
        """Stop it, and say how it ended."""
        self._socket.setblocking(False)
        with suppress(OSError):
            self._ending = self._ending or self._socket.recv(1 << 16)
        had_ended = bool(self._ending)
        self.stop()
        with suppress(OSError):
            self._ending = self._ending or self._socket.recv(1 << 16)
        for resource in filter(None, (self._socket, self._output, self.input)):
            with suppress(OSError):
                resource.close()
        with _lock:
            _running[self._job].discard(self)
            if not _running[self._job]:
                del _running[self._job]
        return _describe_ending(self._ending.decode(errors="replace"), had_ended)


class _Output(io.RawIOBase):
    def __init__(self, process: Process) -> None:
        self._process = process

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._process.read_into(buffer)


def _enlarge_pipe(pipe: Any) -> int:
    """Its size afterwards."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            return fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return 1 << 16


def stop_processes(job: str) -> None:
    """Those of the job that this process has started, or is yet to."""
    with _lock:
        _stopped_jobs.append(job)
        processes = list(_running.get(job, ()))
    stoppers = [threading.Thread(target=process.stop) for process in processes]
    for stopper in stoppers:
        stopper.start()
    for stopper in stoppers:
        stopper.join()


def _describe_ending(ending: str, had_ended: bool) -> str:
    code, _, errors = ending.partition(" ")
    if code == "none":
        return f"It could not be started: {errors}."
    if not had_ended:
        how = "It was stopped, so it has no exit code."
    elif int(code) < 0:
        how = f"It was killed by signal {-int(code)} ({signal.strsignal(-int(code))})."
    else:
        how = f"Its exit code was {code}."
    if not (lines := errors.rstrip().splitlines()[-TAIL_LINES:]):
        return f"{how} Its standard error was empty."
    return "\n  ".join([f"{how} Its standard error ended with:", *lines])
