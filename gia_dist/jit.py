"""What every numba kernel shares."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with further numba options such as `fastmath` or `inline`."""

    def compile_lazily(function: Function) -> Function:
        # Dask's threads give the parallelism: `parallel=True` aborts when two threads call it.
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Where nothing is writable, each process compiles for itself.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return cast(Function, compiled)

    return compile_lazily


kernel = kernel_with()


def read_only(array: np.ndarray) -> np.ndarray:
    """Arrays come writable or not, and numba would compile a kernel for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
