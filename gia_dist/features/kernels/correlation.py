"""Autocorrelations, their aggregates, and partial autocorrelations."""

import numpy as np

from gia_dist.array_kernels import summing
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.names import CORRELATION_LAGS

# Below these variances tsfresh takes a series to be constant.
FLAT = 1e-8
FLAT_FOR_AGGREGATES = 1e-10


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    correlations = np.full((len(table), CORRELATION_LAGS + 1), np.inf)
    _autocorrelations(batch.centred, batch.offsets, correlations, table)
    _partial(correlations, np.empty((2, CORRELATION_LAGS)), table)
    _aggregates(np.sort(correlations[:, 1:]), table)


@summing
def _autocorrelations(
    centred: np.ndarray, offsets: np.ndarray, correlations: np.ndarray, table: np.ndarray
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


@summing
def _partial(correlations: np.ndarray, scratch: np.ndarray, table: np.ndarray) -> None:
    """By the Levinson-Durbin recursion, for lags under half the length."""
    for i in range(len(table)):
        partial = table[i].partial_autocorrelation
        lags = min(int(table[i].length) // 2, len(partial))
        if lags > 1:
            partial[0] = 1.0
        unexplained = 1.0
        for lag in range(1, lags):
            old, new = scratch[lag % 2], scratch[1 - lag % 2]
            surprise = correlations[i, lag]
            for j in range(1, lag):
                surprise -= old[j] * correlations[i, lag - j]
            reflection = surprise / unexplained
            for j in range(1, lag):
                new[j] = old[j] - reflection * old[lag - j]
            partial[lag] = new[lag] = reflection
            unexplained *= 1 - reflection * reflection


@summing
def _aggregates(ordered: np.ndarray, table: np.ndarray) -> None:
    """Mean, median and variance of the sorted correlations; lags past the end sort last."""
    for i in range(len(table)):
        found = table[i].agg_autocorrelation
        if table[i].variance < FLAT_FOR_AGGREGATES:
            found[0] = found[1] = found[2] = 0.0
            continue
        lags = min(int(table[i].length) - 1, CORRELATION_LAGS)
        mean = spread = 0.0
        for lag in range(lags):
            mean += ordered[i, lag]
        mean /= lags
        for lag in range(lags):
            spread += (ordered[i, lag] - mean) * (ordered[i, lag] - mean)
        found[0] = mean
        found[1] = (ordered[i, (lags - 1) // 2] + ordered[i, lags // 2]) / 2
        found[2] = spread / lags
