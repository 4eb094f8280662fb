"""Decorators for kernels that allocate nothing, which both run and compile faster."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gia_dist.jit import kernel_with
from gia_dist.private_api import INNER_KERNEL, UNCOUNTED_KERNEL

_REORDERED = {"reassoc", "contract"}

# `exact` rounds as NumPy does, for results that are compared; `summing` may vectorise its sums.
exact = kernel_with(**UNCOUNTED_KERNEL, fastmath=False)
summing = kernel_with(**UNCOUNTED_KERNEL, fastmath=_REORDERED)

# Only other kernels can call these.
exact_inner = kernel_with(**INNER_KERNEL, fastmath=False)
summing_inner = kernel_with(**INNER_KERNEL, fastmath=_REORDERED)

# For a step with one caller, whose options it takes. Compiled apart, it would be optimised twice.
inlined = kernel_with(**INNER_KERNEL, inline="always")

# numba compiles a callee again for each literal argument, so callers cast those to NumPy's types.
Count = int | np.int64


@intrinsic
def cut(_: Any, array: Any, start: Any, stop: Any) -> tuple[Any, Any] | None:
    """`array[start:stop]` of a flat array, for bounds within it. A slice compiles far slower."""
    if array.ndim != 1 or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, first, last = arguments
        field = context.data_model_manager[array].get_field_position
        start = builder.gep(builder.extract_value(whole, field("data")), [first])
        size = builder.sub(last, first)
        part = builder.insert_value(whole, start, field("data"))
        part = builder.insert_value(part, size, field("nitems"))
        return builder.insert_value(part, size, [field("shape"), 0])

    return array(array, types.intp, types.intp), emit
