"""How this package's kernels are compiled."""

import numpy as np

from gia_dist.jit import kernel_with

# Scratch arrays are passed in, so slices need no reference counts, which cost more than the
# arithmetic on a short series. Leaving out unused wrappers shortens compilation.
_BATCH = {"_nrt": False, "no_cfunc_wrapper": True}
_INNER = {**_BATCH, "no_cpython_wrapper": True}
_REORDERED = {"reassoc", "contract"}

# `exact` rounds as NumPy does, for results that are compared; `summing` may vectorise its sums.
exact = kernel_with(**_BATCH, fastmath=False)
summing = kernel_with(**_BATCH, fastmath=_REORDERED)

# Only other kernels can call these.
exact_inner = kernel_with(**_INNER, fastmath=False)
summing_inner = kernel_with(**_INNER, fastmath=_REORDERED)

# numba compiles a callee again for each literal argument, so callers cast those to NumPy's types.
Count = int | np.int64
