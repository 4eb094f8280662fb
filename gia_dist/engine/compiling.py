"""Saying so when kernels are compiled, since it makes the first run slow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Worker, WorkerPlugin

from gia_dist.engine.progress import Progress

NOTICE = "Compiling kernels. They are kept, so later runs will start sooner."
EVENT = "numba:compile"  # numba sends none for a kernel that it loads from its cache.
TOPIC = "gia-dist-compiling"


@contextmanager
def announce_compiling(progress: Progress, client: Client) -> Iterator[None]:
    """Say it once, whether this process compiles or a worker with a `CompileReporter` does."""
    from numba.core import event

    first = threading.Lock()

    def say(*_: object) -> None:
        if first.acquire(blocking=False):
            progress.say(NOTICE)

    client.subscribe_topic(TOPIC, say)
    try:
        with event.install_listener(EVENT, _make_listener(say)):
            yield
    finally:
        # The client may have closed, or another job may have taken the topic off it.
        with suppress(Exception):
            client.unsubscribe_topic(TOPIC)


class CompileReporter(WorkerPlugin):
    def setup(self, worker: Worker) -> None:
        from numba.core import event

        event.register(EVENT, _make_listener(lambda: worker.log_event(TOPIC, "started")))


def _make_listener(on_compile: Callable[[], None]) -> Any:
    from numba.core.event import Event, Listener

    class OwnKernels(Listener):
        def on_start(self, event: Event) -> None:
            if str(event.data["dispatcher"].py_func.__module__).startswith("gia_dist."):
                on_compile()

        def on_end(self, event: Event) -> None:
            pass

    return OwnKernels()
