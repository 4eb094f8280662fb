"""P-values for sums over independent groups of sessions.

If the game is the same, each group's residual could as well have fallen in the other run. The
p-value is the tail of the sum under such random labels, so a jackpot counts as one coin toss
however large it is, and a rare prize gets the exact binomial test.
"""

import math

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.jit import kernel

# Nearer the centre than this many deviations no test rejects, and the normal curve will do.
CENTRE = 1.5


def unpaired_test(
    baseline: Floats,
    baseline_exposure: Floats,
    candidate: Floats,
    candidate_exposure: Floats,
    *,
    alike: bool = False,
    least_variance: Floats | None = None,
) -> Floats:
    """Two-sided p-values that sum / exposure is the same in both runs.

    Each argument has a row for each statistic and a column for each group. Unless the runs were
    played `alike`, one may be noisier for its exposure; allowing for that costs power.
    `least_variance` is a floor under each statistic's variance for a unit of exposure.
    """
    sums = np.ascontiguousarray(np.hstack([baseline, candidate]))
    exposures = np.ascontiguousarray(np.hstack([baseline_exposure, candidate_exposure]))
    floors = np.zeros(len(sums)) if least_variance is None else least_variance
    return _run_unpaired(sums, exposures, baseline.shape[1], alike, floors)


def paired_test(differences: Floats) -> Floats:
    """Two-sided p-values that each row's differences between twins are as often up as down."""
    return np.array(
        [_two_sided(row, 0.5, row.sum() / 2) for row in np.array(differences, order="C")]
    )


@kernel
def _run_unpaired(
    sums: Floats, exposures: Floats, split: int, alike: bool, floors: Floats
) -> Floats:
    p_values = np.ones(len(sums))
    residuals = np.empty(sums.shape[1])
    for row in range(len(sums)):
        values, exposure = sums[row], exposures[row]
        before, after = _total(exposure[:split]), _total(exposure[split:])
        if min(before, after) <= 1e-9 * (before + after):
            continue
        share = after / (before + after)
        rate_before, rate_after = _total(values[:split]) / before, _total(values[split:]) / after
        if abs(rate_after - rate_before) <= 1e-10 * (abs(rate_after) + abs(rate_before)) + 1e-13:
            continue  # Rounding noise, which may all lean one way.
        rate = rate_before + share * (rate_after - rate_before)
        pooled = apart = 0.0
        for group in range(len(values)):
            # A group that weighs much in the pooled rate has too small a residual.
            leverage = min(exposure[group] / (before + after), 0.99)
            residuals[group] = (values[group] - rate * exposure[group]) / math.sqrt(1 - leverage)
            pooled += share * (1 - share) * residuals[group] ** 2
            if group < split:
                apart += (share * (values[group] - rate_before * exposure[group])) ** 2
            else:
                apart += ((1 - share) * (values[group] - rate_after * exposure[group])) ** 2
        excess = (rate_after - rate) * after
        floor = floors[row] * share * before
        inflation = max(pooled, 0.0 if alike else apart, floor) / pooled
        p_values[row] = _two_sided(residuals, share, excess / math.sqrt(inflation))
    return p_values


@kernel
def _total(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@kernel
def _two_sided(residuals: Floats, share: float, excess: float) -> float:
    """Twice the tail beyond `excess` of sum((label - share) * residual), labels ~ Bernoulli."""
    squares = cubes = 0.0
    for residual in residuals:
        squares += residual**2
        cubes += abs(residual) ** 3
    if squares == 0:
        return 1.0
    deviation = math.sqrt(share * (1 - share) * squares)
    # Half a typical step is the continuity correction; a dominant group makes it large.
    distance = (abs(excess) - cubes / squares / 2) / deviation
    if distance < CENTRE:
        return min(1.0, math.erfc(distance / math.sqrt(2)))
    scale = math.copysign(1 / deviation, excess)
    return min(1.0, 2 * _saddlepoint_tail(residuals, scale, share, distance))


@kernel
def _saddlepoint_tail(residuals: Floats, scale: float, share: float, distance: float) -> float:
    """Lugannani and Rice's formula, by Newton steps that stay inside a bracket."""
    low, high, tilt = 0.0, math.inf, min(distance, 1.0)
    odds = math.log(share / (1 - share))
    curvature = 1.0
    for _ in range(100):
        mean = curvature = 0.0
        for residual in residuals:
            step = residual * scale
            chance = 1 / (1 + math.exp(-odds - tilt * step))
            mean += (chance - share) * step
            curvature += chance * (1 - chance) * step**2
        if abs(mean - distance) < 1e-6:
            break
        if mean < distance:
            low = tilt
        else:
            high = tilt
        tilt = min(tilt + (distance - mean) / curvature, 4 * tilt)
        if not low < tilt < high:
            tilt = (low + high) / 2
    cumulant = 0.0
    for residual in residuals:
        logit = odds + tilt * residual * scale
        softplus = max(logit, 0.0) + math.log1p(math.exp(-abs(logit)))
        cumulant += softplus + math.log1p(-share) - share * (logit - odds)
    root = math.sqrt(2 * max(tilt * distance - cumulant, 1e-12))
    chernoff = math.exp(-(root**2) / 2)
    normal = math.erfc(root / math.sqrt(2)) / 2
    tail = normal + chernoff / math.sqrt(2 * math.pi) * (
        1 / (tilt * math.sqrt(curvature)) - 1 / root
    )
    # Chernoff's bound always holds, so it stands in where the formula breaks down.
    return tail if 0 < tail < chernoff else chernoff
