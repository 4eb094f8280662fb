"""What every numba kernel shares."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from gia_dist.kernel_cache import KernelCache
from gia_dist.private_api import set_kernel_cache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with further numba options such as `fastmath` or `inline`."""

    def compile_lazily(function: Function) -> Function:
        # Dask's threads give the parallelism: `parallel=True` aborts when two threads call it.
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # The cache goes by the source, which does not hold a closure's values.
        if function.__closure__ is None and os.path.isfile(function.__code__.co_filename):
            set_kernel_cache(compiled, KernelCache(function))
        return cast(Function, compiled)

    return compile_lazily


kernel = kernel_with()


def read_only(array: np.ndarray) -> np.ndarray:
    """Arrays come writable or not, and numba would compile a kernel for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
