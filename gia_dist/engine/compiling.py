"""Saying so when kernels are compiled, since it makes the first run slow."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gia_dist.engine.progress import Progress

NOTICE = "Compiling kernels. They are kept, so later runs will start sooner."


@contextmanager
def compile_notice(progress: Progress) -> Iterator[None]:
    from numba.core import event

    first = threading.Lock()

    class Listener(event.Listener):
        # numba sends no event for a kernel that it loads from its cache.
        def on_start(self, started: event.Event) -> None:
            module = started.data["dispatcher"].py_func.__module__
            if str(module).startswith("gia_dist.") and first.acquire(blocking=False):
                progress.say(NOTICE)

        def on_end(self, ended: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
