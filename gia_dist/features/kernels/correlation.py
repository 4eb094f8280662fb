"""Autocorrelations, their aggregates, and partial autocorrelations."""

import numpy as np

from gia_dist.array_kernels import inlined, summing
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.names import CORRELATION_LAGS

# Below these variances tsfresh takes a series to be constant.
FLAT = 1e-8
FLAT_FOR_AGGREGATES = 1e-10


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    correlations = np.full((len(table), CORRELATION_LAGS + 1), np.inf)
    _correlate(batch.centred, batch.offsets, np.empty((2, CORRELATION_LAGS)), correlations, table)
    _aggregate_lags(correlations[:, 1:], batch, table["agg_autocorrelation"])


@summing
def _correlate(
    centred: np.ndarray,
    offsets: np.ndarray,
    scratch: np.ndarray,
    correlations: np.ndarray,
    table: np.ndarray,
) -> None:
    for i in range(len(table)):
        x, row = centred[offsets[i] : offsets[i + 1]], table[i]
        correlations[i, 0] = 1.0
        for lag in range(1, min(len(x), CORRELATION_LAGS + 1)):
            later = x[lag:]
            total = 0.0
            for t in range(len(later)):
                total += x[t] * later[t]
            correlations[i, lag] = total / (len(later) * row.variance)
        if row.variance > FLAT:
            for lag in range(min(len(x), len(row.autocorrelation))):
                row.autocorrelation[lag] = correlations[i, lag]
        _solve_partial(correlations[i], len(x), scratch, row.partial_autocorrelation)


@inlined
def _solve_partial(
    correlations: np.ndarray, length: int, scratch: np.ndarray, partial: np.ndarray
) -> None:
    """By the Levinson-Durbin recursion, for lags under half the length."""
    lags = min(length // 2, len(partial))
    if lags > 1:
        partial[0] = 1.0
    unexplained = 1.0
    for lag in range(1, lags):
        old, new = scratch[lag % 2], scratch[1 - lag % 2]
        surprise = correlations[lag]
        for j in range(1, lag):
            surprise -= old[j] * correlations[lag - j]
        reflection = surprise / unexplained
        for j in range(1, lag):
            new[j] = old[j] - reflection * old[lag - j]
        partial[lag] = new[lag] = reflection
        unexplained *= 1 - reflection * reflection


def _aggregate_lags(correlations: np.ndarray, batch: SeriesBatch, found: np.ndarray) -> None:
    """Mean, median and variance. Lags past the end are infinite, and so sort last."""
    ordered, rows = np.sort(correlations), np.arange(len(found))
    lags = np.minimum(batch.lengths - 1, CORRELATION_LAGS)
    defined = np.arange(CORRELATION_LAGS) < lags[:, None]
    found[:, 0] = np.where(defined, ordered, 0).sum(axis=1) / lags
    found[:, 1] = (ordered[rows, (lags - 1) // 2] + ordered[rows, lags // 2]) / 2
    found[:, 2] = np.where(defined, (ordered - found[:, :1]) ** 2, 0).sum(axis=1) / lags
    found[batch.variances < FLAT_FOR_AGGREGATES] = 0.0
