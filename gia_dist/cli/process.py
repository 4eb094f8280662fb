"""The life of the `gia` process: its streams, its signals and its exit."""

import gc
import io
import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from gia_dist.cli.running import ERROR, complain, run
from gia_dist.scratch import remove_scratch

# How long an interrupted job may take to close its cluster.
GRACE_SECONDS = 2.0
SIGNALS = (signal.SIGINT, signal.SIGTERM)
SHOW_CURSOR = b"\x1b[?25h\n"


def main() -> NoReturn:
    code = ERROR
    try:
        _set_up(debug="--debug" in sys.argv)
        code = run(sys.argv[1:])
    finally:
        _exit(code)


def _set_up(debug: bool) -> None:
    # Imports make objects that all stay. Searching them for garbage was an eighth of a small job.
    gc.set_threshold(50_000)
    # Python runs a handler only when the main thread is between calls, and one may never return.
    # It writes to this socket as soon as the signal arrives.
    heard, written = socket.socketpair()
    written.setblocking(False)
    signal.set_wakeup_fd(written.detach())
    threading.Thread(target=_enforce_signal, args=(heard,), daemon=True).start()
    for number in SIGNALS:
        signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not debug:
        # Dask logs a failed task's traceback before the failure reaches us to be explained.
        logging.disable()
        warnings.simplefilter("ignore")


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    # `timeout` signals twice, and the second must not cut the clean-up short.
    for each in SIGNALS:
        signal.signal(each, lambda *_: None)
    raise KeyboardInterrupt


def _enforce_signal(heard: socket.socket) -> NoReturn:
    """End the process soon after a signal, whatever the job is stuck in."""
    while heard.recv(1)[0] not in SIGNALS:
        pass
    time.sleep(GRACE_SECONDS)
    # Either may block too: on a pipe that nobody reads, or on a disk that does not answer.
    for last_step in (_report_interruption, remove_scratch):
        thread = threading.Thread(target=last_step, daemon=True)
        thread.start()
        thread.join(GRACE_SECONDS)
    os._exit(ERROR)


def _report_interruption() -> None:
    if os.isatty(2):
        os.write(2, SHOW_CURSOR)  # The progress bars hid it.
    complain("Interrupted.")


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    # An orderly exit would wait for running kernels, then spend long unloading numba and Dask.
    os._exit(code)
