"""The background thread that runs one job's own scheduler, workers and client."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from functools import cache
from typing import TypeVar

Value = TypeVar("Value")

THREAD_NAME = "gia-dist event loop"
CLOSING_SECONDS = 30  # After this, the thread goes on closing by itself.


@contextmanager
def enter_on_new_loop(manager: AbstractAsyncContextManager[Value]) -> Iterator[Value]:
    """`async with manager`, on an event loop that ends with the block, however the block ends."""
    entered: Future[Value] = Future()
    finished: Future[None] = Future()

    async def hold() -> None:
        try:
            async with manager as value:
                entered.set_result(value)
                await asyncio.Event().wait()
        except Exception as error:
            # A fault in closing must not take the place of the job's result, or of its error.
            if not entered.done():
                entered.set_exception(error)

    async def serve() -> None:
        holding = asyncio.create_task(hold())
        await asyncio.wrap_future(finished)
        holding.cancel()
        with suppress(asyncio.CancelledError):
            await holding

    _silence_own_threads()
    thread = threading.Thread(target=lambda: asyncio.run(serve()), name=THREAD_NAME, daemon=True)
    thread.start()
    try:
        yield entered.result()
    finally:
        finished.set_result(None)
        thread.join(CLOSING_SECONDS)


@cache
def _silence_own_threads() -> None:
    """Every fault that matters is raised to the job. The caller's own clusters keep their logs."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).addFilter(lambda record: record.threadName != THREAD_NAME)
