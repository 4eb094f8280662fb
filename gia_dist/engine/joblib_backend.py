"""joblib's Dask backend, with its submitting and waiting handed to an engine.

As it comes, the backend hangs when a task kills its workers, scatters arrays that then die with
their worker, opens a client inside every task, and polls for results.
"""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

from distributed import Client, Future
from joblib import Parallel, delayed

from gia_dist import private_api
from gia_dist.engine.tasks import Engine

Job = tuple[list[Future], Callable[[], None]]


class MonitoredBackend(private_api.import_joblib_backend()):  # type: ignore[misc]
    supports_retrieve_callback = False
    retrieval_context = staticmethod(nullcontext)

    def __init__(self, engine: Engine, client: Client) -> None:
        super().__init__(client=client)
        self._engine = engine

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told that there is one thread, joblib would run the calls here in the client.
        return max(2, self._engine.threads)

    def start_call(self) -> None:
        self._started: list[Future] = []
        self._values: dict[Any, Any] = {}

    def stop_call(self) -> None:
        self._started.clear()
        self._values.clear()

    def submit(self, func: Any, callback: Callable[[], None]) -> Job:
        calls = private_api.list_joblib_calls(func)
        futures = [self._engine.submit(function, *args) for function, args in calls]
        self._started += futures
        return futures, callback

    def retrieve_result(self, job: Job, timeout: Any = None) -> list:
        # One wait for all the calls, so that an error in the last is not held up by the first.
        started, self._started = self._started, []
        values = self._engine.gather(started)
        self._values.update(zip((future.key for future in started), values, strict=True))
        futures, callback = job
        callback()
        return [self._values.pop(future.key) for future in futures]

    def map(self, function: Callable[..., Any], items: Iterable[Any], shared: tuple) -> list:
        parallel = Parallel(backend=self, n_jobs=-1, batch_size=1, pre_dispatch="all")
        return parallel(delayed(function)(item, *shared) for item in items)
