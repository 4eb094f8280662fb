"""The difference in RTP between two runs: as they stand, with common weights, or between pairs."""

from collections.abc import Collection, Sequence

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.pair import GROUP_KEYS, Pair
from gia_dist.profiles.kernels import MONEY_NET, STAKED, STEPS
from gia_dist.profiles.sums import Sums
from gia_dist.stats.estimates import Estimate, from_residuals, ratio


def net_rate(sums: Sums, step_spins: int) -> Estimate:
    """RTP less one where the stake is known; else the net amount a spin."""
    return ratio(sums.by_group[MONEY_NET], sums.by_group[STAKED] * step_spins)


def _by_level(pair: Pair, covariates: Collection[str]) -> Floats:
    """Run x group x level x sum."""
    name = "position amounts" if "position" in covariates else "bet amounts"
    tables = [part.tables[name].on(group=GROUP_KEYS) for part in pair.levels.sums]
    totals = np.array([table.total("group", *covariates, "sum") for table in tables])
    return totals.reshape(2, len(GROUP_KEYS), -1, totals.shape[-1])


def unmatched_share(pair: Pair, covariates: Collection[str]) -> float:
    """The most of either run, in spins or in money, that lies at levels that the other lacks."""
    totals = _by_level(pair, covariates).sum(axis=1)[..., [STEPS, STAKED]]
    return float(((totals * (totals[::-1] == 0)).sum(axis=1) / totals.sum(axis=1)).max())


def _standardize(sums: Floats, keeps_unmatched: bool) -> tuple[Floats, Floats]:
    """Each run's directly standardised rate, and each group's part in its error."""
    staked = sums[..., STAKED].sum(axis=1)
    # Mantel and Haenszel's weights, for the levels that both runs have.
    common = staked.prod(axis=0) / np.maximum(staked.sum(axis=0), 1e-300)
    weights = staked / staked.sum(axis=1, keepdims=True)
    if common.any():
        # A level that one run lacks stays in the other's figure, at its own share.
        own = weights * (common == 0) * keeps_unmatched
        weights = own + (1 - own.sum(axis=1, keepdims=True)) * common / common.sum()
    staked = np.maximum(staked, 1e-300)
    rates = sums[..., MONEY_NET].sum(axis=1) / staked
    residuals = sums[..., MONEY_NET] - rates[:, None] * sums[..., STAKED]
    return (weights * rates).sum(axis=1), np.einsum("rgl,rl->rg", residuals, weights / staked)


def unpaired_difference(pair: Pair, strata: Collection[str] = ()) -> Estimate:
    """The candidate's return less the baseline's, with common weights over the strata."""
    if not strata:
        before, after = (net_rate(part, pair.scoring.step_spins) for part in pair.sums)
        return after.minus(before)
    sums = _by_level(pair, [name for name in strata if name != "position"])
    rates, residuals = _standardize(sums, keeps_unmatched=True)
    if "position" in strata:
        # The effects of the position and of the bet are taken to add up.
        along = _standardize(_by_level(pair, ["position"]), keeps_unmatched=False)
        plain = _standardize(_by_level(pair, []), keeps_unmatched=False)
        rates, residuals = rates + along[0] - plain[0], residuals + along[1] - plain[1]
    scale, occupied = pair.scoring.step_spins, sums[..., STEPS].sum(axis=2) > 0
    before, after = (
        from_residuals(rates[side] / scale, residuals[side, occupied[side]] / scale)
        for side in (0, 1)
    )
    return after.minus(before)


def paired_difference(sums: Sequence[Sums], step_spins: int) -> Estimate:
    """For runs whose groups hold the same units."""
    rates = [net_rate(part, step_spins).value for part in sums]
    before, after = (
        (part.by_group[MONEY_NET] / step_spins - rate * part.by_group[STAKED])
        / part.by_group[STAKED].sum()
        for part, rate in zip(sums, rates, strict=True)
    )
    return from_residuals(rates[1] - rates[0], (after - before)[sums[0].by_group[STEPS] > 0])
