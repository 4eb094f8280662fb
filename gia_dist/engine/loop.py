"""The one background thread that runs our own schedulers, workers and clients."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

from tornado.ioloop import IOLoop

Value = TypeVar("Value")

THREAD_NAME = "gia-dist event loop"

_lock = threading.Lock()


def event_loop() -> IOLoop:
    with _lock:
        return _started(os.getpid())


def on_loop(coroutine: Coroutine[Any, Any, Value]) -> Value:
    return asyncio.run_coroutine_threadsafe(coroutine, event_loop().asyncio_loop).result()  # type: ignore[attr-defined]


@cache
def _started(pid: int) -> IOLoop:
    """A forked child has none of its parent's threads, so each process starts its own."""

    async def current() -> IOLoop:
        return IOLoop.current()

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=THREAD_NAME, daemon=True).start()
    # Every fault that matters is raised to the job. The caller's own clusters keep their logs.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).addFilter(lambda record: record.threadName != THREAD_NAME)
    return asyncio.run_coroutine_threadsafe(current(), loop).result()
