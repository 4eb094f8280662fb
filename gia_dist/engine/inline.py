"""Running a job's tasks one by one in the calling thread."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import dask.core
from dask.delayed import Delayed
from dask.optimization import cull
from dask.task_spec import Task
from distributed.system import MEMORY_LIMIT

from gia_dist.engine.progress import Progress
from gia_dist.engine.tasks import Engine, join_tasks


class InlineEngine(Engine):
    """For a job so small that scheduling its tasks would cost more than running them.

    Each task runs, and raises, as it is started. Its future is a graph of one known value.
    """

    def __init__(self, memory: int = MEMORY_LIMIT) -> None:
        super().__init__(Progress())
        self._memory = memory

    @property
    def memory(self) -> int:
        return self._memory

    @property
    def threads(self) -> int:
        return 1

    def submit(self, function: Callable[..., Any], *args: Any) -> Delayed:
        return _Finished(function(*_resolve(args)))

    def start(self, graphs: Sequence[Delayed]) -> list[Delayed]:
        keys = [graph.key for graph in graphs]
        if not keys:
            return []
        tasks, _ = cull(join_tasks(graphs), keys)
        return [_Finished(value) for value in dask.core.get(tasks, keys)]

    def gather(self, futures: Sequence[Delayed]) -> list[Any]:
        return _resolve(list(futures))

    def together(self, *branches: Callable[[], Any]) -> list[Any]:
        return [branch() for branch in branches]


class _Finished(Delayed):
    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        key = f"known-{uuid4().hex}"
        # A closure, so that Dask never looks inside the value for keys or tasks.
        super().__init__(key, {key: Task(key, lambda: value)})
        self._value = value

    def __dask_tokenize__(self) -> str:
        return self.key


def _resolve(argument: Any) -> Any:
    if isinstance(argument, _Finished):
        return argument._value
    if type(argument) in (list, tuple):
        return type(argument)(_resolve(item) for item in argument)
    if type(argument) is dict:
        return {name: _resolve(item) for name, item in argument.items()}
    return argument
