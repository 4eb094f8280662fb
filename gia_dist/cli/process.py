"""The life of the `gia` process: its streams, its signals and its exit."""

import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from gia_dist.cli.running import ERROR, complain, run

# How long an interrupted job may take to close its cluster.
GRACE_SECONDS = 2.0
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
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not debug:
        # Dask logs a failed task's traceback before the failure reaches us to be explained.
        logging.disable()
        warnings.simplefilter("ignore")


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    def give_up(*_: object) -> NoReturn:
        if os.isatty(2):
            os.write(2, SHOW_CURSOR)  # The progress bars hid it.
        complain("Interrupted.")
        _exit(ERROR)

    # A kernel cannot be stopped, and closing the cluster may wait for it.
    signal.signal(signal.SIGINT, give_up)
    threading.Timer(GRACE_SECONDS, give_up).start()
    raise KeyboardInterrupt


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    # An orderly exit would wait for running kernels, then spend long unloading numba and Dask.
    os._exit(code)
