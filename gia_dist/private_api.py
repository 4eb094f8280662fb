"""Every use of another library's private API, each with its reason.

tests/test_private_api.py fails when one of them moves. Each function imports its own library, so
that a kernel does not wait for Dask.
"""

import pickle
from typing import Any

# numba. Its own cache misses edits to other files, fails a job when the disk is full, and will not
# read a folder that it cannot write. It has no public way to store a kernel by other means.


def set_kernel_cache(dispatcher: Any, cache: Any) -> None:
    """numba will call the cache's `load_overload` and `save_overload` around each compilation."""
    dispatcher._cache = cache


def describe_processor(context: Any) -> tuple[str, ...]:
    """The platform, processor and instruction sets that numba compiles for."""
    return context.codegen().magic_tuple()


def dump_kernel(compiled: Any) -> bytes | None:
    """The machine code, unless it holds addresses that only this process can use."""
    from numba.core.serialize import dumps

    return None if compiled.library.has_dynamic_globals else dumps(compiled._reduce())


def load_kernel(data: bytes, context: Any) -> Any:
    from numba.core.compiler import CompileResult

    context.refresh()
    return CompileResult._rebuild(context, *pickle.loads(data))
