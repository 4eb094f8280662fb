"""What can still be said when a layout hides the stakes, rounds the wins or drops spins."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks import significance
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.evidence import Evidence
from gia_dist.checks.pair import Pair
from gia_dist.checks.wording import moved
from gia_dist.runs.block import Block

# The worst losses are set by the stake, and a change in the game hardly moves them.
WORST_SHARE = 0.005
OTHER_SCALE = 1.12
LOOKED_AT = 20_000
ROUNDING = 10
OTHER_FLOW = 1.2
STEADY_SESSIONS = 0.25


@dataclass(frozen=True)
class Hidden:
    """What the runs may differ in, although their files do not say so."""

    stakes: bool
    rounding: bool


def find_hidden(samples: list[Block], in_stakes: bool) -> Hidden:
    return Hidden(not in_stakes and _stakes_may_differ(samples), _rounding_differs(samples))


def _stakes_may_differ(samples: list[Block]) -> bool:
    """For runs in money: whether the size of their losses points to another mix of stakes."""
    share = min(max(WORST_SHARE, 40 / min(len(sample.net) for sample in samples)), 1.0)
    worst = [_worst_losses(sample.net, share) for sample in samples]
    if min(worst) <= 0:
        return False
    if max(worst) > OTHER_SCALE * min(worst):
        return True
    if max(worst) < 1.5 * ROUNDING:
        # Rounding hides the size of such small losses; a stake then scales gains and losses alike.
        flows = [[np.maximum(sign * run.net, 0).mean() for sign in (1, -1)] for run in samples]
        before, after = np.array(flows)
        if (after > OTHER_FLOW * before).all() or (before > OTHER_FLOW * after).all():
            return True
    # The top stake is the same, but the sessions may be spread over the stakes in another way.
    halves = [_losses_by_half(sample) for sample in samples]
    arrays = [part.sum(axis=1)[None] for run in halves for part in run]
    return any(map(_stakes_vary, halves)) and bool(significance.unpaired(*arrays)[0] < 0.02)


def _rounding_differs(samples: list[Block]) -> bool:
    """Whether one run's prizes could not be paid in whole coins at the other's lowest stake."""
    for own, other in (samples, samples[::-1]):
        if own.stake is None:
            continue
        paid = (own.net[:LOOKED_AT] + 1) * own.stake[:LOOKED_AT]
        coin = next((coin for coin in (1, 0.01) if _whole(paid / coin)), None)
        if coin and not _whole((other.net[:LOOKED_AT] + 1) * own.stake.min() / coin):
            return True
    return False


def _whole(values: Floats) -> bool:
    return np.allclose(values, values.round(), rtol=1e-6, atol=1e-6)


def _worst_losses(net: Floats, share: float) -> float:
    count = int(len(net) * share)
    return -float(np.partition(net, count - 1)[:count].mean())


def _losses_by_half(sample: Block) -> tuple[Floats, Floats]:
    """The summed log size of the losses, and their count, in each half of each unit."""
    cuts = np.column_stack([sample.offsets[:-1], sample.offsets[:-1] + sample.lengths // 2])
    edges = np.append(cuts, len(sample.net))
    lost = sample.net < 0
    sizes = np.log(np.where(lost, -sample.net, 1.0))
    sums, counts = (np.diff(np.append(0.0, part.cumsum())[edges]) for part in (sizes, lost))
    return sums.reshape(-1, 2), counts.reshape(-1, 2)


def _stakes_vary(halves: tuple[Floats, Floats]) -> bool:
    sums, counts = halves
    full = counts.min(axis=1) >= 2
    sizes = sums[full] / counts[full]
    if full.sum() < 10 or not sizes.std(axis=0).all():
        return False
    return bool(np.corrcoef(sizes.T)[0, 1] > STEADY_SESSIONS)


def gains_moved(pair: Pair, other_stakes: bool, other_stops: bool) -> Evidence:
    """Whether steps gain more or less often than any such difference in set-up could explain.

    A stake changes only which steps round to zero, and a stop hides at most one step a session.
    """
    zero, outcomes = np.array(0.0), pair.plan.outcomes
    gain, doubtful = outcomes.class_above(zero), outcomes.class_from(zero)
    bounds = []
    for run in pair.runs:
        counts = run.by_group[:, : -kernels.AMOUNTS]
        hidden = run.context(pair.plan, kernels.ENDING)[:, 0, kernels.COUNT] * other_stops
        most = counts[:, doubtful if other_stakes else gain :].sum(axis=1) + hidden
        bounds.append((counts[:, gain:].sum(axis=1), most, run.steps + hidden))
    p_value = 1.0
    for (_, most, steps), (least, _, other_steps) in (bounds, bounds[::-1]):
        if least.sum() / other_steps.sum() > most.sum() / steps.sum():
            arrays = (part[None] for part in (most, steps, least, other_steps))
            p_value = float(significance.unpaired(*arrays)[0])
    rates = [
        least.sum() / run.steps.sum() for (least, _, _), run in zip(bounds, pair.runs, strict=True)
    ]
    message = (
        f"the share of steps in which the balance rises {moved(*rates)}, "
        "by more than the set-up can explain"
    )
    return Evidence("return", p_value, message, robust=True)
