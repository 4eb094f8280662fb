"""Samples in the one form that the density kernels are compiled for."""

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.errors import InputError
from gia_dist.jit import read_only

NOT_FINITE = "A sample must not hold NaN or infinity."


def as_sample(values: ArrayLike) -> np.ndarray:
    """A flat, read-only view. Callers check for NaN in a pass that they make anyway."""
    sample = np.ascontiguousarray(values, dtype=np.float64)
    if sample.size == 0 or sample.size != max(sample.shape):
        raise InputError(f"A sample must be one non-empty column; got the shape {sample.shape}.")
    return read_only(sample.reshape(-1))


def sorted_sample(values: ArrayLike) -> np.ndarray:
    ordered = np.sort(as_sample(values))
    if not np.isfinite(ordered[[0, -1]]).all():
        raise InputError(NOT_FINITE)
    return ordered
