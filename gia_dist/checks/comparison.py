"""All the direct checks on two tallied runs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.checks import memory, position, prizes, returns, sessions, stake
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Battery, Evidence
from gia_dist.checks.figures import Estimate, net_rate
from gia_dist.checks.hidden import Hidden, gains_moved
from gia_dist.checks.pair import Pair
from gia_dist.checks.players import CLEAR, Players
from gia_dist.checks.replay import SIGN_BUDGET, Differences
from gia_dist.checks.set_up import SetUp
from gia_dist.checks.verdict import CHECKS
from gia_dist.settings import Settings

# A pattern this clear in both runs, among the hundreds tried, is part of the game.
BY_DESIGN = 3.3
ONE_DIRECTION = 1e-4


def batteries(pair: Pair, by: str | None) -> list[Battery]:
    kinds = (returns, prizes, memory, position, sessions)
    return [found for kind in kinds for found in kind.batteries(pair)] + stake.batteries(pair, by)


@dataclass(frozen=True)
class Comparison:
    pair: Pair
    set_up: SetUp
    batteries: list[Battery]
    evidence: list[Evidence]

    def paired_evidence(self, differences: Differences, sign: Evidence) -> list[Evidence]:
        """The same tests, on the differences between twins."""
        twins = batteries(Pair(self.pair.plan, differences.tallies), self.set_up.settings.by)
        found = [sign]
        for whole, paired in zip(self.batteries, twins, strict=True):
            # Where twins differ in one direction, so does every context that they miss.
            if whole.step_variance is not None and sign.p_value < ONE_DIRECTION:
                continue
            share = (1 - SIGN_BUDGET) * CHECKS[whole.check][0]
            evidence = whole.evidence(paired.paired() / share)
            found += [replace(item, check="replay", shared=False) for item in evidence]
        return found

    def paired_difference(self, differences: Differences) -> Estimate:
        """The same as `difference`, with the smaller error that twins allow."""
        before, after = (run.amount(kernels.MONEY_NET) for run in differences.tallies)
        staked = self.pair.runs[0].amount(kernels.STAKED).sum() * self.pair.plan.step_spins
        return replace(self.difference(), error=float(np.linalg.norm(after - before) / staked))

    def difference(self) -> Estimate:
        """The candidate's return less the baseline's."""
        pair = replace(self.pair, strata=self.set_up.players.confounded(CLEAR))
        if not pair.strata:
            before, after = (net_rate(run, pair.plan) for run in pair.runs)
            return after.less(before)
        # Mantel and Haenszel's weights, which leave out the levels that one run lacks.
        own = [run.cell_steps.sum(axis=0, dtype=float) for run in pair.runs]
        stratum = [pair.by_stratum(steps, pair.strata) for steps in own]
        overlap = own[1] @ (stratum[0] / np.maximum(stratum[0] + stratum[1], 1))
        if not overlap:
            return Estimate(0.0, math.inf, 1)
        residuals = [sums.values[0] for sums in pair.sums(pair.column(kernels.NET)[None])]
        share = own[1].sum() / (own[0].sum() + own[1].sum())
        squares = [((part - part.mean()) ** 2).sum() for part in residuals]
        error = math.sqrt(share**2 * squares[0] + (1 - share) ** 2 * squares[1])
        scale = overlap * pair.plan.step_spins
        return Estimate(residuals[1].sum() / scale, error / scale, min(map(len, residuals)))


def compare(
    pair: Pair, adjusted: Pair, players: Players, hidden: Hidden, settings: Settings
) -> Comparison:
    """`adjusted` is the same pair within strata, where it has any."""
    tests = batteries(pair, settings.by)
    alike = players.alike and not settings.expect_rtp
    p_values = [test.unpaired(alike) for test in tests]
    within = batteries(adjusted, settings.by) if adjusted.strata else tests
    if adjusted.strata:
        # Strata can mislead too: in a game with memory, a stake raised after a loss is no cause
        # but an effect. One of the two comparisons is sound, so both must reject.
        p_values = [
            np.maximum(p, test.unpaired()) for p, test in zip(p_values, within, strict=True)
        ]
    repeats = [sessions.repeats(run) for run in pair.runs]
    memories = _has_memory(pair, within), _has_memory(pair, tests)
    set_up = SetUp(pair, players, settings, hidden, *memories, repeats)

    evidence = [e for test, p in zip(tests, p_values, strict=True) for e in test.evidence(p)]
    evidence.append(sessions.repeated_streams(*repeats))
    if (hidden.stakes or set_up.maybe_hidden_stops) and not set_up.game_follows_play:
        evidence.append(gains_moved(pair, hidden.stakes, set_up.maybe_hidden_stops))
    return Comparison(pair, set_up, tests, evidence)


def _has_memory(pair: Pair, tests: list[Battery]) -> bool:
    # Rounding ties each ten-spin step to its neighbours, which is no memory in the game.
    lasting = ("sessions",) if pair.plan.step_spins > 1 else ("sessions", "memory")
    return any(test.shared_z.max() > BY_DESIGN for test in tests if test.check in lasting)
