"""The features of many series of any lengths."""

import math
from collections.abc import Sequence
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.arrays import ranges
from gia_dist.errors import InputError, SettingError
from gia_dist.features.kernels import FAMILIES
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.names import CALCULATORS, FEATURE_NAMES, ROW

# A batch is large enough to hide the cost of calling its kernels, and stays in the cache.
BATCH_POINTS = 50_000
# What a series costs beyond its points, in points.
SERIES_OVERHEAD = 20


def feature_matrix(values: ArrayLike, offsets: ArrayLike, method: str = "kernels") -> np.ndarray:
    """Compute tsfresh's comprehensive features of many series that lie end to end.

    Parameters
    ----------
    values : array-like of float
        The points of all the series. They must be finite.
    offsets : array-like of int
        Series `i` is ``values[offsets[i]:offsets[i + 1]]``.
    method : {"kernels", "tsfresh"}, default="kernels"
        What computes the features: our compiled kernels, or tsfresh itself.

    Returns
    -------
    numpy.ndarray
        A row for each series and a column for each of `FEATURE_NAMES`. A row depends on its own
        series alone, and an empty series gives a row of NaN.

    Examples
    --------
    >>> matrix = feature_matrix([1, 2, 3, 10, 20], [0, 3, 5])
    >>> matrix[:, FEATURE_NAMES.index("mean")]
    array([ 2., 15.])
    """
    if method not in ("kernels", "tsfresh"):
        raise SettingError(f"--features must be one of kernels, tsfresh; got {method!r}.")
    values, offsets = np.asarray(values, np.float64), np.asarray(offsets, np.int64)
    if not np.isfinite(values).all():
        raise InputError("A series must not hold NaN or infinity.")
    if (np.diff(offsets, prepend=0, append=len(values)) < 0).any():
        raise InputError("The offsets must never fall, and must lie within the values.")
    matrix = np.empty((len(offsets) - 1, len(FEATURE_NAMES)))
    matrix[offsets[1:] == offsets[:-1]] = np.nan
    compute = compute_by_kernels if method == "kernels" else _compute_by_tsfresh
    for rows in split_batches(offsets):
        matrix[rows] = compute(values, offsets, rows)
    return matrix


def split_batches(offsets: np.ndarray, threads: int = 1) -> list[np.ndarray]:
    """The numbers of the non-empty series, in batches of like length that threads share evenly."""
    lengths = np.diff(offsets)
    order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
    if order.size == 0:
        return []
    work = np.cumsum(lengths[order] + SERIES_OVERHEAD)
    count = threads * math.ceil(work[-1] / (threads * BATCH_POINTS))
    return np.split(order, np.flatnonzero(np.diff((work - 1) * count // work[-1])) + 1)


@np.errstate(all="ignore")
def compute_by_kernels(
    values: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    families: Sequence[ModuleType] = FAMILIES,
) -> np.ndarray:
    """The features of one batch."""
    starts, lengths = offsets[rows], offsets[rows + 1] - offsets[rows]
    batch = SeriesBatch(values[ranges(starts, lengths)], lengths)
    matrix = np.full((len(rows), len(FEATURE_NAMES)), np.nan)
    for family in families:
        family.compute(batch, matrix.view(ROW)[:, 0])
    return matrix


def _compute_by_tsfresh(values: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    from gia_dist.features.tsfresh_backend import run_tsfresh

    starts, lengths = offsets[rows], offsets[rows + 1] - offsets[rows]
    found = run_tsfresh(values[ranges(starts, lengths)], lengths, CALCULATORS)
    return np.array([[features[name] for name in FEATURE_NAMES] for features in found])
