"""Estimates with standard errors by cluster, and their intervals."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, ndtri, stdtrit

from gia_dist.arrays import Floats

Z95 = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # Infinite where one cluster is all there is.
    clusters: float = math.inf

    def half_width(self, confidence: float = 0.95) -> float:
        return self.error * float(stdtrit(max(self.clusters - 1, 1), 0.5 + confidence / 2))

    def interval(self, shift: float = 0.0) -> tuple[float, float] | None:
        centre, half = self.value + shift, self.half_width()
        return (centre - half, centre + half) if self.clusters > 1 else None

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate."""
        error = math.hypot(self.error, other.error)
        return Estimate(self.value - other.value, error, min(self.clusters, other.clusters))


def from_residuals(value: float, residuals: Floats) -> Estimate:
    """An estimate whose error is the sum of these independent parts, one a cluster."""
    clusters = len(residuals)
    if clusters < 2:
        return Estimate(float(value), math.inf, clusters)
    error = math.sqrt(residuals @ residuals * clusters / (clusters - 1))
    return Estimate(float(value), error, clusters)


def ratio(values: Floats, exposure: Floats) -> Estimate:
    """A ratio of sums over clusters. Those with no exposure do not count."""
    values, exposure = values[exposure > 0], exposure[exposure > 0]
    rate = values.sum() / exposure.sum()
    return from_residuals(rate, (values - rate * exposure) / exposure.sum())


def proportion_interval(share: Estimate, trials: float) -> tuple[float, float] | None:
    """Korn and Graubard's 95% interval: Clopper and Pearson's, on the effective sample size."""
    if share.clusters < 2:
        return None
    variance = share.value * (1 - share.value)
    if share.error and variance:
        trials = min(trials, variance * (Z95 / share.half_width()) ** 2)
    hits, misses = trials * share.value, trials * (1 - share.value)
    low = float(betaincinv(hits, misses + 1, 0.025)) if hits > 0 else 0.0
    return low, float(betaincinv(hits + 1, misses, 0.975)) if misses > 0 else 1.0


def binomial_test(counts: Floats, trials: Floats | float, low: Floats, high: Floats) -> Floats:
    """Two-sided exact p-values that each chance lies between `low` and `high`."""
    misses = trials - counts
    at_least = betainc(np.maximum(counts, 1e-300), misses + 1, np.clip(high, 0, 1))
    at_most = betainc(np.maximum(misses, 1e-300), counts + 1, 1 - np.clip(low, 0, 1))
    return 2 * np.minimum(np.where(counts > 0, at_least, 1), np.where(misses > 0, at_most, 1))
