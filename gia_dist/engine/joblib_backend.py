"""joblib's dask backend, with its submitting and waiting handed to an engine.

As it comes, the backend hangs when a task kills its workers, scatters arrays that then die with
their worker, opens a client inside every task, and polls for results.
"""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from distributed import Future
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

if TYPE_CHECKING:
    from gia_dist.engine.cluster import ClusterEngine


class WatchedBackend(DaskDistributedBackend):
    supports_retrieve_callback = False
    retrieval_context = staticmethod(nullcontext)

    def __init__(self, engine: "ClusterEngine") -> None:
        super().__init__(client=engine.client)
        self.engine = engine

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told that there is one thread, joblib would run the calls here in the client.
        return max(2, self.engine.threads)

    def start_call(self) -> None:
        self.started: list[Future] = []
        self.results: dict[Any, Any] = {}

    def stop_call(self) -> None:
        self.started.clear()
        self.results.clear()

    def submit(self, func: Any, callback: Callable[[], None]) -> tuple[list[Future], Callable]:
        futures = [self.engine.submit(function, *args) for function, args, _ in func.items]
        self.started += futures
        return futures, callback

    def retrieve_result(self, job: tuple[list[Future], Callable], timeout: Any = None) -> list:
        # One wait for all the calls, so that an error in the last is not held up by the first.
        started, self.started = self.started, []
        values = self.engine.gather(started)
        self.results.update(zip((future.key for future in started), values, strict=True))
        futures, callback = job
        callback()
        return [self.results.pop(future.key) for future in futures]


def in_parallel(
    engine: "ClusterEngine", function: Callable[..., Any], items: Iterable[Any], shared: tuple
) -> list[Any]:
    parallel = Parallel(backend=WatchedBackend(engine), n_jobs=-1, batch_size=1, pre_dispatch="all")
    return parallel(delayed(function)(item, *shared) for item in items)
