"""An exact test for an excess of abnormal sessions in the candidate.

In a stratum of an unchanged game, sessions are exchangeable between the runs. Reveal their runs
from the oddest session down: each is the candidate's with a known chance, that of a draw from
those left in its stratum. Betting on the candidate is then a fair game, and by Ville's
inequality the bettor's wealth ever reaches 1 / p with probability at most p. So the test needs
no threshold, and no approximation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers

LEVELS = 2048
_LEVELS_A_NAT = 128

# The bettor's money is split over these odds ratios.
_ODDS = np.array([1000, 30, 6, 2, 1.3])
_MONEY = np.array([0.3, 0.3, 0.2, 0.1, 0.1])

# Ordinary sessions are the other checks' business: bets end after this share, or this many.
_TAIL_SHARE = 0.02
_TAIL_SESSIONS = 50


def levels(anomaly_score: Floats) -> Integers:
    """The anomaly score in steps of under 1%, so that counts merge and stay few."""
    return np.minimum(np.log1p(anomaly_score) * _LEVELS_A_NAT, LEVELS - 1).astype(np.int64)


@dataclass(frozen=True)
class Counts:
    """Sessions by stratum and level, where there are any."""

    cells: NDArray[np.uint64]  # The stratum times LEVELS, plus the level. Rising.
    sessions: Integers

    @classmethod
    def of(cls, strata: NDArray[np.uint64], level: Integers) -> "Counts":
        cells = strata * np.uint64(LEVELS) + level.astype(np.uint64)
        cells, sessions = np.unique(cells, return_counts=True)
        return cls(cells, sessions)

    @classmethod
    def merge(cls, parts: list["Counts"]) -> "Counts":
        cells, where = np.unique(np.concatenate([p.cells for p in parts]), return_inverse=True)
        sessions = np.bincount(where, np.concatenate([part.sessions for part in parts]))
        return cls(cells, sessions.astype(np.int64))


@dataclass(frozen=True)
class Excess:
    p_value: float
    level: int  # The evidence is strongest for the sessions from this level up.


def find_excess(baseline: Counts, candidate: Counts) -> Excess | None:
    """None where no stratum holds sessions of both runs."""
    if not np.intersect1d(baseline.cells // LEVELS, candidate.cells // LEVELS).size:
        return None
    pooled = Counts.merge([baseline, candidate])
    candidates = np.zeros_like(pooled.sessions)
    candidates[np.searchsorted(pooled.cells, candidate.cells)] = candidate.sessions
    strata, level = np.divmod(pooled.cells, np.uint64(LEVELS))
    chance = _so_far(strata, candidates) / _so_far(strata, pooled.sessions)

    # Tied sessions are drawn together. Their count is hypergeometric, and its moment generating
    # function is at most the binomial's (Hoeffding 1963), so these payouts are at most fair.
    turn = LEVELS - 1 - level.astype(np.int64)
    payouts = [
        candidates * np.log(odds) - pooled.sessions * np.log1p(chance * (odds - 1))
        for odds in _ODDS
    ]
    wealth = np.cumsum([np.bincount(turn, payout, LEVELS) for payout in payouts], axis=1)
    wealth = np.logaddexp.reduce(wealth + np.log(_MONEY)[:, None])

    revealed = np.cumsum(np.bincount(turn, pooled.sessions, LEVELS))
    last = np.searchsorted(revealed, max(_TAIL_SHARE * revealed[-1], _TAIL_SESSIONS))
    best = int(np.argmax(wealth[: last + 1]))
    p_value = np.clip(np.exp(-wealth[best]), np.finfo(float).tiny, 1)
    return Excess(float(p_value), LEVELS - 1 - best)


def _so_far(strata: NDArray[np.uint64], counts: Integers) -> Integers:
    """Running totals that start again in each stratum: the sessions at or below each level."""
    totals = np.cumsum(counts)
    return totals - (totals - counts)[np.searchsorted(strata, strata)]
